import { expect, test } from "vitest";
import { nextCursor, queueUrl, readFilters, viewUrl } from "./filters";

test("filters survive the URL, whatever they hold", () => {
  const filters = { view: "done", role: "R&D", project: "咖啡", q: "100%25 + a=b#c ", cursor: "x_-" } as const;
  expect(readFilters(new URL(queueUrl(filters), "http://127.0.0.1").search)).toEqual(filters);
});

test("an unknown view is the first one, which has the plain address", () => {
  expect(queueUrl(readFilters("?view=nonsense&q="))).toBe("/");
});

test("another view keeps the role, and drops the search and the page", () => {
  expect(viewUrl("mine", { view: "done", role: "legal", q: "terms", cursor: "x" })).toBe("/?view=mine&role=legal");
});

test("the next page comes from the Link header", () => {
  expect(nextCursor('</api/v1/tasks?q=cursor%3D1&cursor=abc>; rel="next"')).toBe("abc");
  expect(nextCursor(null)).toBeNull();
});
