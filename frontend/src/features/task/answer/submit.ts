import { unwrap } from "@/lib/api/errors";
import { api } from "@/lib/api/session";
import type { Limits, Outcome, Task } from "@/lib/api/types";
import { multipart, upload } from "@/lib/api/upload";
import { fileSize } from "@/lib/format";
import type { Words } from "@/lib/i18n";
import { ofTask } from "../api";
import { fetchFile } from "../files/content";
import { type AssignmentForm, fromForm, isIncomplete } from "./assignments";
import { type Attachment, sizeOf } from "./attachments";

export type Reply = { outcome: Outcome; text: string; files: Attachment[]; delegations: AssignmentForm[] };

/** What the server would refuse, said before anything is sent. */
export function problemWith(reply: Reply, limits: Pick<Limits, "text_bytes">, t: Words): string | null {
  const { outcome, text, files, delegations } = reply;
  if (new Blob([text]).size > limits.text_bytes) return t.answer.tooLong(fileSize(limits.text_bytes));
  const incomplete = delegations.findIndex(isIncomplete);
  if (incomplete >= 0) return t.delegate.incomplete(incomplete + 1);
  if (text.trim()) return null;
  if (outcome === "reject" || outcome === "decline") return t.answer.needReason;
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

/** The round goes with it, so an answer can never land on a question that its author has not read. */
export async function submit(task: Task, reply: Reply, onProgress: (fraction: number) => void, t: Words) {
  const delegations = reply.delegations.map(fromForm);
  const body = { deliverable_text: reply.text, outcome: reply.outcome, round: task.round, delegations };
  if (reply.files.length === 0) {
    await unwrap(api.POST("/api/v1/tasks/{task_id}/submit", { ...ofTask(task.id), body }));
    return;
  }
  onProgress(0);
  const files = await Promise.all(reply.files.map((file) => bytesOf(file, t)));
  const fields = { ...body, round: String(task.round), delegations: JSON.stringify(delegations) };
  await upload(`/api/v1/tasks/${task.id}/submit`, multipart(fields, files), onProgress);
}
