import { CircleCheck, CircleX, RotateCcw, Stamp } from "lucide-react";
import { STATUS_LOOKS } from "@/components/TaskMarks";
import type { Task } from "@/lib/api/types";
import { isUnanswered } from "@/lib/format";
import type { Words } from "@/lib/i18n";
import { OUTCOME_TONES } from "./Marks";

const DECISION_ICONS = { approve: CircleCheck, request_changes: RotateCcw, reject: CircleX };

/** A task's status in a few words. A sign-off leads with its decision, so that a rejection never wears a green tick. */
export function headline({ status, outcome, sign_off }: Task, t: Words) {
  if (sign_off && isUnanswered(status)) return { icon: Stamp, tone: "info", words: t.signOff.open };
  const decided = sign_off && ["submitted", "resumed", "completed"].includes(status);
  if (decided && (outcome === "approve" || outcome === "request_changes" || outcome === "reject")) {
    return { icon: DECISION_ICONS[outcome], tone: OUTCOME_TONES[outcome], words: t.outcome[outcome] };
  }
  return { ...STATUS_LOOKS[status], words: t.status[status] };
}
