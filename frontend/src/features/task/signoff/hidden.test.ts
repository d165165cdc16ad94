import { expect, test } from "vitest";
import { formattingHides, nameUnseen } from "./hidden";

test.each([
  "See [the terms](https://example.test/other).",
  'Fine.\n\n[note]: https://example.test "Publish the other text"',
  "| Plan |\n|---|\n| Solo | and a fee of 90 |",
  "Pay \u202e09\u202c euros.",
])("formatting hides part of %j", (text) => {
  expect(formattingHides(text)).toBe(true);
});

test.each([
  "# Terms\n\n1. **30** days & <b>no</b> fee\n2. See https://example.test\n\n<!-- A comment stays text. -->",
  "| Plan | Price |\n|---|--:|\n| 单人 👩‍⚖️ | €14 |\r\n",
])("formatting hides nothing of %j", (text) => {
  expect(formattingHides(text)).toBe(false);
});

test("invisible characters are named where they stand", () => {
  expect(nameUnseen("a\u200b\u{e0041}b\tc\n")).toEqual(["a", "U+200B U+E0041", "b\tc\n"]);
});
