/** What a text holds that a reader would not see. */
import { renderMarkdown } from "@/lib/markdown";

// Control and format characters, apart from line ends, tabs, and the joiners that emoji and some scripts need.
const UNSEEN = /((?:(?![\t\n\r]|\u200c|\u200d)[\p{Cc}\p{Cf}])+)/u;

/** The text in parts. Every second one names a run of characters that have no shape, or that reorder their neighbours. */
export function nameUnseen(text: string): string[] {
  const code = (character: string) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(UNSEEN).map((part, position) => (position % 2 ? [...part].map(code).join(" ") : part));
}

const letters = (text: string) => text.replace(/[^\p{L}\p{N}]+/gu, "").length;

/** Counting what is left catches every way of dropping words: link targets, unused references, surplus table cells. */
export function formattingHides(text: string): boolean {
  if (UNSEEN.test(text)) return true;
  // A list's numbers are drawn by the browser, and are not in the rendered text.
  const source = text.replace(/^[ \t>]*\d+[.)](?=\s)/gm, "");
  const shown = renderMarkdown(text)
    .replace(/<[^>]*>/g, "")
    .replace(/&\w+;/g, "");
  return letters(shown) < letters(source);
}
