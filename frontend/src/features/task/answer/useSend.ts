import { useState } from "react";
import { hasStatus } from "@/lib/api/errors";
import { useServer } from "@/lib/api/server";
import { explain, useWords } from "@/lib/i18n";
import { useTaskChange } from "../api";
import type { Content, Draft } from "./draft";
import { problemWith, type Reply, submit } from "./submit";

/** Called once the server has answered, with its refusal in words if the form may be gone by then. */
export type OnDone = (refusal?: string) => void;

/** Checks a reply and sends it. `shown` is the draft as the form shows it. */
export function useSend(taskId: string, draft: Draft, shown: Content, onDone: OnDone) {
  const t = useWords();
  const { limits } = useServer();
  const [progress, setProgress] = useState<number | null>(null);
  const send = useTaskChange(taskId, async (reply: Reply) => {
    const problem = problemWith(reply, limits, t);
    if (problem) throw new Error(problem);
    if (!(await draft.isLatest(shown))) throw new Error(t.answer.notSent);
    try {
      await submit(taskId, reply, setProgress, t);
    } catch (error) {
      if (hasStatus(error, 403)) return onDone(`${t.answer.notUsed} ${explain(error, t)}`);
      if (hasStatus(error, 409)) return onDone(t.standing.tooLate);
      throw error;
    } finally {
      setProgress(null);
    }
    draft.accepted(reply.text);
    onDone();
  });
  return { send, progress };
}
