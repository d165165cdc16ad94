import { Bot, CircleSlash, Sparkles, User } from "lucide-react";
import type { Ancestor, Outcome } from "@/lib/api/types";
import { roleName } from "@/lib/format";
import { useWords } from "@/lib/i18n";

const AUTHOR_ICONS = { person: User, machine: Bot, ai: Sparkles, nobody: CircleSlash };
export const OUTCOME_TONES = {
  deliver: "info",
  delegate: "info",
  approve: "good",
  request_changes: "warning",
  reject: "bad",
  decline: "bad",
} satisfies Record<Outcome, string>;

export function Byline({ ancestor }: { ancestor: Ancestor }) {
  const role = roleName(ancestor.role);
  return (
    <span className="byline">
      <span className="muted">{ancestor.outcome ? `${ancestor.author}, ${role}` : role}</span>
      <AuthorKind kind={ancestor.author_kind} />
      <OutcomeBadge outcome={ancestor.outcome} />
    </span>
  );
}

export function AuthorKind({ kind, model }: { kind: Ancestor["author_kind"]; model?: string | null }) {
  const Icon = AUTHOR_ICONS[kind];
  return (
    <span className={kind === "nobody" ? "badge tone-warning" : "badge"}>
      <Icon />
      {useWords().authorKind[kind]}
      {model && ` · ${model}`}
    </span>
  );
}

export function OutcomeBadge({ outcome }: { outcome: Outcome | null }) {
  const t = useWords();
  if (!outcome || outcome === "deliver") return null;
  return <span className={`badge tone-${OUTCOME_TONES[outcome]}`}>{t.outcome[outcome]}</span>;
}
