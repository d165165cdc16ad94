import { Notice } from "@/components/Notice";
import type { Workspace } from "@/lib/api/types";
import { useWords } from "@/lib/i18n";
import { useTimeline } from "../api";

/** The activity is at the foot of a long page, so this round's latest warning is repeated at its head. */
export function WentAhead({ workspace: { task, rounds } }: { workspace: Workspace }) {
  const t = useWords();
  const entry = useTimeline(task.id).data?.findLast((one) => one.action === "went_ahead");
  if (!entry || Date.parse(entry.created_at) < Date.parse(rounds.at(-1)?.created_at ?? "")) return null;
  return (
    <Notice tone="warning">
      <strong>{t.thread.wentAhead}</strong>
      <p>{entry.note}</p>
    </Notice>
  );
}
