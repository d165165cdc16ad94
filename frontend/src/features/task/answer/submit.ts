import { unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import type { Limits, Outcome } from "@/lib/api/types";
import { multipart, upload } from "@/lib/api/upload";
import { fileSize } from "@/lib/format";
import type { Words } from "@/lib/i18n";
import { ofTask } from "../api";
import { fetchFile } from "../files/content";
import { type AssignmentForm, fromForm, isIncomplete } from "./assignments";
import { type Attachment, sizeOf } from "./attachments";

export type Reply = {
  /** The round that its author read, so that an answer can never land on another question. */
  round: number;
  outcome: Outcome;
  text: string;
  files: Attachment[];
  delegations: AssignmentForm[];
  /** With a request for changes, the items that go back. Empty means all that can. */
  sendBack?: string[];
  /** The earlier submission's text, if the form started from it. */
  startedFrom?: string;
};

/** What the server would refuse, said before anything is sent. */
export function problemWith(reply: Reply, limits: Pick<Limits, "text_bytes">, t: Words): string | null {
  const { outcome, text, files, delegations } = reply;
  if (new Blob([text]).size > limits.text_bytes) return t.answer.tooLong(fileSize(limits.text_bytes));
  const incomplete = delegations.findIndex(isIncomplete);
  if (incomplete >= 0) return t.delegate.incomplete(incomplete + 1);
  const refusing = outcome === "reject" || outcome === "decline" || outcome === "request_changes";
  if (text.trim()) return refusing && text === reply.startedFrom ? t.answer.needOwnReason : null;
  if (refusing) return outcome === "request_changes" ? t.answer.needReason : t.answer.needWhy;
  return outcome === "deliver" && !files.some(sizeOf) ? t.answer.needContent : null;
}

async function bytesOf(file: Attachment, t: Words): Promise<File> {
  if (!(file instanceof File)) return fetchFile(file);
  // A browser reports a file that changed on disk as a network error, which would send its owner the wrong way.
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => file,
      () => Promise.reject(new Error(t.files.unreadable(file.name))),
    );
}

export async function submit(taskId: string, reply: Reply, onProgress: (fraction: number) => void, t: Words) {
  const delegations = reply.delegations.map(fromForm);
  const { text, outcome, round, sendBack = [] } = reply;
  const body = { deliverable_text: text, outcome, round, delegations, send_back: sendBack };
  if (reply.files.length === 0) {
    await unwrap(api.POST("/api/v1/tasks/{task_id}/submit", { ...ofTask(taskId), body }));
    return;
  }
  onProgress(0);
  const files = await Promise.all(reply.files.map((file) => bytesOf(file, t)));
  const fields = { ...body, round: String(round), delegations: JSON.stringify(delegations) };
  await upload(`/api/v1/tasks/${taskId}/submit`, multipart(fields, files), onProgress);
}
