import { expect, test } from "vitest";
import { renderMarkdown } from "./markdown";

const render = (text: string) => new DOMParser().parseFromString(renderMarkdown(text), "text/html").body;

test.each(["<script>alert(1)</script>", '<img src=x onerror="alert(1)">', "<!-- a hidden clause -->", "List<String>"])(
  "HTML stays text: %s",
  (text) => {
    expect(render(text).textContent?.trim()).toBe(text);
    expect(render(text).querySelectorAll(":not(p)")).toHaveLength(0);
  },
);

test.each([
  "[a](javascript:alert(1))",
  "[a](JaVa&#83;cript:alert(1))",
  "<javascript:alert(1)>",
  "[a](data:text/html,x)",
  "[a](/admin/logout/)",
  "[a]\n\n[a]: vbscript:x",
  "notes.md and setup.py",
])("no link is made from %s", (text) => {
  expect(render(text).querySelector("a")).toBeNull();
});

test("a web link opens apart from the portal", () => {
  const link = render("See https://example.com/terms").querySelector("a");
  expect([link?.href, link?.target, link?.rel]).toEqual(["https://example.com/terms", "_blank", "noopener noreferrer"]);
});

test("an image is shown as it was written, and not fetched", () => {
  const text = "![<b>chart</b>](https://example.com/a.png)";
  expect(render(text).querySelector("img, b, a")).toBeNull();
  expect(render(text).textContent?.trim()).toBe(text);
});

test("tables align without inline styles, and headings rank below the page's own", () => {
  const body = render("# Prices\n\n| a |\n|--:|\n| 1 |");
  expect(body.querySelector("[style], h1, h2")).toBeNull();
  expect(body.querySelector("td")?.className).toBe("text-align-right");
});

test("Chinese emphasis and single line breaks read as they were meant", () => {
  expect(renderMarkdown("**注意：**必须\n签字")).toBe("<p><strong>注意：</strong>必须<br>\n签字</p>\n");
});

test.each([">", "[", "*a ", "- "])("deep nesting of %s does not throw", (mark) => {
  expect(renderMarkdown(`${mark.repeat(50_000)}x`)).not.toBe("");
});

test("a numbered clause keeps its number, and a list of ones counts up", () => {
  const values = (text: string) => [...renderMarkdown(text).matchAll(/<li value="(\d+)"/g)].map((match) => match[1]);
  expect(values("3. Notice\n7. Prices")).toEqual(["3", "7"]);
  expect(values("1. Notice\n1. Prices\n\n- Term")).toEqual([]);
});
