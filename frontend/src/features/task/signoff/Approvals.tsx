import { CircleCheck, CircleDashed } from "lucide-react";
import type { Schemas } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";

/** How far this round has got: who has approved, and who is named and has not. */
export function Approvals({ terms }: { terms: Schemas["SignOff"] }) {
  const t = useWords();
  const { approvals_needed, approved_by, named, machines_may_sign } = terms;
  const awaited = named.filter((one) => !approved_by.some(({ id }) => id === one.id));
  return (
    <div className="approvals">
      <strong role="status">{t.signOff.progress(approved_by.length, approvals_needed)}</strong>
      {approved_by.map(({ id, name }) => (
        <span className="badge tone-good" key={id}>
          <CircleCheck /> {t.task.approvedBy(name)}
        </span>
      ))}
      {awaited.map(({ id, name }) => (
        <span className="badge" key={id}>
          <CircleDashed /> {t.signOff.named(name)}
        </span>
      ))}
      {machines_may_sign && <span className="hint">{t.signOff.machines}</span>}
    </div>
  );
}
