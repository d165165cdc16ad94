import { expect, test } from "vitest";
import { fileSize, priorityLevel, relativeTime, roleName } from "./format";

test("times read as ages and as due dates, in either language", () => {
  const now = Date.parse("2030-01-10T12:00:00Z");
  expect(relativeTime("2030-01-10T09:00:00Z", now, "en")).toBe("3 hours ago");
  expect(relativeTime("2030-01-12T11:59:00Z", now, "en")).toBe("in 2 days");
  expect(relativeTime("2030-01-10T11:55:00Z", now, "zh-CN")).toBe("5分钟前");
  expect(relativeTime("2030-01-10T11:59:30Z", now, "en")).toBeNull();
});

test("sizes, roles and priorities read as words", () => {
  expect([0, 1536, 50 * 1024 ** 2].map(fileSize)).toEqual(["0 B", "1.5 KB", "50 MB"]);
  expect(["legal_counsel", "CFO", "法务"].map(roleName)).toEqual(["Legal counsel", "CFO", "法务"]);
  expect([0, 3, 5, 9].map(priorityLevel)).toEqual(["urgent", "high", "normal", "low"]);
});
