import { expect, test } from "vitest";
import type { Artifact } from "@/lib/api/types";
import { en } from "@/lib/i18n/en";
import { BLANK, fromForm, without } from "./assignments";
import { addFiles, sizeOf } from "./attachments";
import { problemWith, type Reply } from "./submit";

const limits = { files: 3, file_bytes: 10, total_file_bytes: 15, text_bytes: 9 };
const file = (name: string, size: number) => new File(["x".repeat(size)], name, { lastModified: 1 });

test("files that fit the limits exactly are added, and each of the rest is named", () => {
  const offered = [file("a", 10), file("huge", 11), file("over", 6), file("b", 5), file("c", 0), file("fourth", 0)];
  const { files, problems } = addFiles([], offered, limits, en);
  expect(files.map(sizeOf)).toEqual([10, 5, 0]);
  expect(problems).toEqual([
    en.files.tooBig("huge", "10 B"),
    en.files.totalTooBig("over", "15 B"),
    en.files.tooMany("fourth", 3),
  ]);
});

test("a new version replaces a carried file, and only a true repeat replaces a local one", () => {
  const carried = { original_filename: "a", file_size_bytes: 10 } as Artifact;
  expect(addFiles([carried], [file("a", 9), file("a", 9), file("a", 2)], limits, en).files.map(sizeOf)).toEqual([9, 2]);
});

test.each<[Partial<Reply>, string | null]>([
  [{ text: " \n" }, en.answer.needContent],
  [{ files: [file("empty", 0)] }, en.answer.needContent],
  [{ files: [file("a", 1)] }, null],
  [{ text: "四个汉字" }, en.answer.tooLong("9 B")],
  [{ outcome: "approve" }, null],
  [{ outcome: "reject" }, en.answer.needWhy],
  [{ outcome: "request_changes" }, en.answer.needReason],
  [{ outcome: "decline", text: "Old work", startedFrom: "Old work" }, en.answer.needOwnReason],
  [{ text: "Old work", startedFrom: "Old work" }, null],
  [{ outcome: "delegate", delegations: [BLANK] }, en.delegate.incomplete(1)],
])("a reply is checked before it is sent: %j", (reply, problem) => {
  expect(
    problemWith({ round: 1, outcome: "deliver", text: "", files: [], delegations: [], ...reply }, limits, en),
  ).toBe(problem);
});

test("removing an assignment keeps the others waiting for the same work", () => {
  const forms = [[], [0], [], [0, 1, 2]].map((after) => ({ ...BLANK, after }));
  expect(without(forms, 1).map((form) => form.after)).toEqual([[], [], [0, 1]]);
});

test("a list may be typed with bullets and blank lines", () => {
  expect(fromForm({ ...BLANK, deliverables: "- One\r\n\n• Two \n-5% price" }).deliverables).toEqual([
    "One",
    "Two",
    "-5% price",
  ]);
});
