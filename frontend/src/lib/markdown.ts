import markdownIt from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";

// With `html` off, the only tags in the output are the renderer's own.
const markdown = markdownIt({ html: false, linkify: true, breaks: true }).use(cjkFriendly);
markdown.linkify.set({ fuzzyLink: false });
markdown.validateLink = (url) => /^(https?:\/\/|mailto:)/i.test(url);

// An image would tell its host who is reading, so it is shown as it was written.
markdown.renderer.rules.image = (tokens, index) => {
  const image = tokens[index];
  return markdown.utils.escapeHtml(`![${image?.content}](${image?.attrGet("src")})`);
};

markdown.core.ruler.push("fit_the_page", ({ tokens }) => {
  for (const token of tokens.flatMap((block) => [block, ...(block.children ?? [])])) {
    if (token.type.startsWith("heading_")) {
      token.tag = `h${Math.min(6, Math.max(3, Number(token.tag[1]) + 1))}`;
    } else if (token.type === "link_open") {
      token.attrSet("target", "_blank");
      token.attrSet("rel", "noopener noreferrer");
    } else if (token.type === "list_item_open" && Number(token.info) > 1) {
      // Clauses 3 and 7 must not be shown as 3 and 4.
      token.attrSet("value", token.info);
    } else if (token.type === "table_open") {
      token.attrSet("tabindex", "0");
    } else if (token.attrGet("style")) {
      // A column's alignment. The Content-Security-Policy allows no inline style.
      token.attrs = [["class", String(token.attrGet("style")).replace(":", "-")]];
    }
  }
});

export const renderMarkdown = (text: string) => markdown.render(text);
