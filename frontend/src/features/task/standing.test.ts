import { expect, test } from "vitest";
import type { Submission, Task } from "@/lib/api/types";
import { en } from "@/lib/i18n/en";
import { describeStanding } from "./describeStanding";
import { previewKind } from "./files/content";
import { placeSubmissions, sentBackBy, startingPoint } from "./rounds";

const allowed = { claim: false, release: false, review: false, outcomes: [], barred: "" };

test.each<[Partial<Task>, string]>([
  [{ status: "submitted", engine_online: true }, en.standing.submitted],
  [{ status: "submitted", engine_online: false }, en.standing.engineOffline],
  [{ status: "resumed" }, en.standing.resumed],
  [{ status: "cancelled", ending: "waived" }, en.standing.waived],
  [{ status: "cancelled", ending: "bypassed" }, en.standing.bypassed],
  [{ status: "rework_requested", holder_name: "Lawyer", reserved_until: "2030" }, en.standing.reserved("Lawyer")],
])("the page says where a task stands: %j", (task, words) => {
  expect(describeStanding({ task: task as Task, allowed }, en)).toBe(words);
});

test("a late answer is never shown as the answer, nor used to start rework", () => {
  const submissions = [{ round: 1 }, { round: 1, late: true }, { round: 2, late: true }] as Submission[];
  const placed = placeSubmissions({ task: { round: 2, feedback: "More." } as Task, submissions });
  expect(placed).toEqual({ current: undefined, sentBack: submissions[0], past: [submissions[2], submissions[1]] });
});

test("a new question, or a round after declining, starts empty", () => {
  const start = (feedback: string, outcome: string) =>
    startingPoint({ task: { round: 2, feedback } as Task, submissions: [{ round: 1, outcome } as Submission] })?.round;
  expect([start("More.", "deliver"), start("", "deliver"), start("Please.", "decline")]).toEqual([
    1,
    undefined,
    undefined,
  ]);
});

test.each([
  ["a.PNG", "image/png", "image"],
  ["a.svg", "image/svg+xml", "text"],
  ["a.html", "text/html", "text"],
  ["a.docx", "application/vnd.openxmlformats-officedocument.wordprocessingml.document", null],
])("%s (%s) is previewed as %s", (original_filename, mime_type, kind) => {
  expect(previewKind({ original_filename, mime_type, file_size_bytes: 1 })).toBe(kind);
});

test("feedback is a reviewer's only in the round that their review opened", () => {
  const earlier = { round: 1, review: { approved: false, reviewer: "Reviewer" } } as Submission;
  expect([2, 3].map((round) => sentBackBy({ round }, earlier))).toEqual(["Reviewer", undefined]);
});
