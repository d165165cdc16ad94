import { memo } from "react";
import { renderMarkdown } from "@/lib/markdown";
import "./markdown.css";

// Laying out more than this as rich text would stall the page.
export const LONGEST_RENDERED = 300_000;

/** The only place where a brief, a deliverable or a message becomes HTML. */
export const Markdown = memo(function Markdown({ text, plain = false }: { text: string; plain?: boolean }) {
  if (plain || text.length > LONGEST_RENDERED) return <pre className="plain-text">{text}</pre>;
  // biome-ignore lint/security/noDangerouslySetInnerHtml: the renderer escapes all HTML in its input.
  return <div className="markdown" dangerouslySetInnerHTML={{ __html: renderMarkdown(text) }} />;
});
