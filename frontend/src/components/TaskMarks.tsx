import {
  Ban,
  ChevronDown,
  ChevronsUp,
  ChevronUp,
  CircleAlert,
  CircleCheck,
  CircleDashed,
  CircleDot,
  Clock,
  Equal,
  Eye,
  RotateCcw,
  Stamp,
} from "lucide-react";
import type { Status, TaskRow } from "@/lib/api/types";
import { isUnanswered, priorityLevel } from "@/lib/format";
import { useWords } from "@/lib/i18n";

export const STATUS_LOOKS = {
  pending: { icon: CircleDashed, tone: "neutral" },
  claimed: { icon: CircleDot, tone: "info" },
  in_review: { icon: Eye, tone: "info" },
  submitted: { icon: Clock, tone: "warning" },
  resumed: { icon: CircleCheck, tone: "good" },
  rework_requested: { icon: RotateCcw, tone: "warning" },
  completed: { icon: CircleCheck, tone: "good" },
  failed: { icon: CircleAlert, tone: "bad" },
  cancelled: { icon: Ban, tone: "neutral" },
} satisfies Record<Status, unknown>;

export function KindBadge({ kind }: Pick<TaskRow, "kind">) {
  const t = useWords();
  if (kind === "work") return null;
  return (
    <span className={kind === "sign_off" ? "badge tone-info" : "badge"}>
      {kind === "sign_off" && <Stamp />}
      {t.kind[kind]}
    </span>
  );
}

/** For the Done list, where an open sign-off is one that the viewer has approved and others have not. */
export function StatusBadge({ status, kind }: Pick<TaskRow, "status" | "kind">) {
  const t = useWords();
  const { icon: Icon, tone } = STATUS_LOOKS[status];
  return (
    <span className={`badge tone-${tone}`}>
      <Icon />
      {kind === "sign_off" && isUnanswered(status) ? t.signOff.othersAwaited : t.status[status]}
    </span>
  );
}

const PRIORITY_ICONS = { urgent: ChevronsUp, high: ChevronUp, normal: Equal, low: ChevronDown };

export function Priority({ priority, named = false }: { priority: number; named?: boolean }) {
  const t = useWords();
  const level = priorityLevel(priority);
  const Icon = PRIORITY_ICONS[level];
  return (
    <span className={`priority ${level}`} title={`${t.task.priority}: ${t.priority[level]}`}>
      <Icon />
      <span className={named ? "" : "visually-hidden"}>{t.priority[level]}</span>
    </span>
  );
}
