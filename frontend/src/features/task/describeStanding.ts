import type { Workspace } from "@/lib/api/types";
import { isUnanswered } from "@/lib/format";
import type { Words } from "@/lib/i18n";

/** Where a task stands for this viewer. It never says more than the server knows. */
export function describeStanding({ task, allowed }: Pick<Workspace, "task" | "allowed">, t: Words): string {
  const say = t.standing;
  if (isUnanswered(task.status)) {
    const barred: Record<string, string> = say.barred;
    if (allowed.barred) return barred[allowed.barred] ?? say.barredOtherwise;
    if (task.sign_off && allowed.outcomes.length > 0) return say.yourDecision;
  }
  if (task.sign_off && task.status === "resumed") return say.decisionTaken;
  switch (task.status) {
    case "pending":
    case "rework_requested":
      if (allowed.claim) return task.feedback ? say.rework : say.open;
      return task.holder_name && task.reserved_until ? say.reserved(task.holder_name) : say.notYourRole;
    case "claimed":
      return allowed.release ? say.yours : say.heldBy(task.holder_name ?? t.thread.someone);
    case "in_review":
      return allowed.review ? say.yourReview : say.inReview;
    case "submitted":
      return task.engine_online ? say.submitted : say.engineOffline;
    case "cancelled":
      return task.ending === "waived" || task.ending === "bypassed" ? say[task.ending] : say.cancelled;
    default:
      return say[task.status];
  }
}
