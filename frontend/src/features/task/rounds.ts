import type { Submission, Workspace } from "@/lib/api/types";

/** Sorts a task's submissions into the places where the page shows them. */
export function placeSubmissions({ task, submissions }: Pick<Workspace, "task" | "submissions">) {
  const counted = submissions.filter((one) => !one.late);
  const current = counted.findLast((one) => one.round === task.round);
  const sentBack = task.feedback ? counted.findLast((one) => one.round < task.round) : undefined;
  const past = submissions.filter((one) => one !== current && one !== sentBack).reverse();
  return { current, sentBack, past };
}

/** The words with which a submission was sent back, by a reviewer here or by a manager in the company. */
export function feedbackOn(submission: Submission, rounds: Workspace["rounds"]): string {
  return submission.late ? "" : (rounds.find((round) => round.number === submission.round + 1)?.feedback ?? "");
}

/** Rework starts from the work that was sent back. A reason for declining, or for asking for changes, is not work. */
export function startingPoint(workspace: Pick<Workspace, "task" | "submissions">): Submission | undefined {
  const { sentBack } = placeSubmissions(workspace);
  return sentBack?.outcome === "decline" || sentBack?.outcome === "request_changes" ? undefined : sentBack;
}

/** The reviewer whose words opened this round. If the company has opened one since, the feedback is not theirs. */
export function sentBackBy(task: Pick<Workspace["task"], "round">, earlier?: Submission): string | undefined {
  return earlier?.review?.approved === false && earlier.round === task.round - 1 ? earlier.review.reviewer : undefined;
}

/** The newest round first, and each round's submissions in the order that they came. */
export function byRound(submissions: Submission[]): [number, Submission[]][] {
  const rounds = [...new Set(submissions.map((one) => one.round))].sort((a, b) => b - a);
  return rounds.map((round) => [round, submissions.filter((one) => one.round === round)]);
}
