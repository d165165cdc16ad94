import { CircleAlert, CircleCheck, Info, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { explain, useWords } from "@/lib/i18n";

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, bad: CircleAlert };

type Props = { tone?: keyof typeof ICONS; children: ReactNode; action?: ReactNode };

export function Notice({ tone = "info", children, action }: Props) {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "good" ? "status" : "alert"}>
      <Icon />
      <div className="notice-text">{children}</div>
      {action}
    </div>
  );
}

export function Problem({ error, action }: { error: unknown; action?: ReactNode }) {
  const t = useWords();
  if (!error) return null;
  return (
    <Notice tone="bad" action={action}>
      {explain(error, t)}
    </Notice>
  );
}
