/** Drafts live outside the page, so leaving a task or being signed out costs nothing that was typed or attached. */
import { unwrap } from "@/lib/api/errors";
import { api, requireAccount } from "@/lib/api/session";
import { ofTask } from "../api";
import { Draft, type Remote } from "./draft";

const ROUTE = "/api/v1/tasks/{task_id}/draft";
const drafts = new Map<string, Draft>();

function remoteDraft(accountId: string, taskId: string): Remote {
  return {
    load: () => unwrap(api.GET(ROUTE, ofTask(taskId))),
    async save(content, replaces) {
      requireAccount(accountId); // A retry can come after someone else has signed in.
      return unwrap(api.PUT(ROUTE, { ...ofTask(taskId), body: { ...content, replaces } }));
    },
  };
}

export function openDraft(accountId: string, taskId: string): Draft {
  const key = `draft.${accountId}.${taskId}`;
  const draft = drafts.get(key) ?? new Draft(key, remoteDraft(accountId, taskId));
  drafts.set(key, draft);
  return draft;
}

export const saveDrafts = () => Promise.all([...drafts.values()].map((draft) => draft.flush()));

document.addEventListener("visibilitychange", saveDrafts);
window.addEventListener("beforeunload", (event) => {
  if ([...drafts.values()].some((draft) => draft.atRisk)) event.preventDefault();
});
