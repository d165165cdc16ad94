"""Markdown written by anyone, shown to staff: no HTML, no images, and only links that are safe to follow."""

from collections.abc import Sequence
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt
from markdown_it.token import Token

# Longer text is shown whole but unformatted, so that the page still opens quickly.
MOST_FORMATTED = 100_000
# Each one that never closes costs the parser a search for its link.
MOST_BRACKETS = 2_000


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    tokens[index].attrs |= {"rel": "noopener noreferrer nofollow", "target": "_blank"}
    return renderer.renderToken(tokens, index, options, env)


def _image(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    image = tokens[index]
    return format_html("[Image: {}]", " ".join(map(str, filter(None, [image.content, *image.attrs.values()]))))


def _fence(renderer: Any, tokens: Sequence[Token], index: int, options: Any, env: Any) -> str:
    label = format_html('<span class="soft">{}</span>\n', tokens[index].info) if tokens[index].info else ""
    return format_html("<pre>{}{}</pre>", label, tokens[index].content)


# Link definitions are off, because they are invisible once rendered, and a reviewer must see all that they approve.
_markdown = _Markdown("js-default", {"html": False, "breaks": True}).disable("reference")
_markdown.add_render_rule("link_open", _link)
_markdown.add_render_rule("fence", _fence)
_markdown.add_render_rule("image", _image)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def render(text: str) -> SafeString:
    if len(text) <= MOST_FORMATTED and text.count("[") <= MOST_BRACKETS:
        env: dict[str, Any] = {}
        tokens = _markdown.parse(text, env)
        # The parser drops a row's surplus cells, and whatever is nested too deeply.
        if _letters("".join(token.content + token.info for token in tokens)) >= _letters(text):
            return mark_safe(_markdown.renderer.render(tokens, _markdown.options, env))
    return format_html("<pre>{}</pre>", text)
