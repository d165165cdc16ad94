"""Markdown and the diff. A reviewer must see all that they approve, and nothing in it may act."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shadow_tasks.admin import markdown
from shadow_tasks.tasks import diff


@pytest.mark.parametrize(
    "text",
    [
        "<script>hidden</script>",
        "<!-- hidden -->",
        "[hidden](javascript:alert(1))",
        "[hidden](JAVASCRIPT&#58;alert(1))",
        "[hidden](data:text/html,x)",
        "[hidden](/admin/logout/)",
        "![hidden](https://example.com/pixel.png)",
        "[note]: https://example.com 'hidden'",
        "> " * 200 + "hidden",
        "<b>" + "x" * markdown.MOST_FORMATTED + " hidden",
        "| a |\n|---|\n| b | hidden |",
        "```text hidden\ncode\n```",
    ],
    ids=lambda text: text[:30],
)
def test_markup_is_shown_and_does_nothing(text):
    html = markdown.render(text)
    assert "hidden" in html
    assert not any(tag in html for tag in ["<script", "<!--", "<a ", "<img", "<b>"])


def test_ordinary_markdown_is_formatted():
    html = markdown.render(
        "# Terms\n\n9. one\n10. two\n\n| a |\n|---|\n| b |\n\n```python\nx\n```\n\n[site](https://example.com)"
    )
    assert all(
        part in html for part in ["<h1>Terms", "<li>two", "<td>b</td>", 'href="https://example.com" rel="noopener']
    )


def side(pieces, kind):
    return "".join(piece.text for piece in pieces if piece.kind in ("same", kind))


texts = st.lists(st.text("ab 同意.", max_size=12), max_size=7).map(lambda lines: "".join(f"{one}\n" for one in lines))


@given(texts, texts)
def test_a_diff_holds_both_texts_exactly(old, new):
    pieces = diff.changes(old, new)
    assert (side(pieces, "removed"), side(pieces, "added")) == ((old, new) if old != new else ("", ""))


def test_chinese_is_compared_by_character():
    changed = [
        (piece.kind, piece.text) for piece in diff.changes("我方同意付款", "我方不同意付款") if piece.kind != "same"
    ]
    assert changed == [("added", "不")]


def test_one_change_in_a_long_text_is_found_and_the_rest_folded():
    old = [f"Clause {number}" for number in range(50_000)]
    pieces = diff.changes("\n".join(old), "\r\n".join([*old[:30_000], "Clause void", *old[30_001:]]))
    assert [(piece.kind, piece.text) for piece in pieces if piece.kind != "same"] == [
        ("skipped", "29,996 unchanged lines"),
        ("removed", "30000"),
        ("added", "void"),
        ("skipped", "19,995 unchanged lines"),
    ]


def test_texts_too_large_to_match_are_still_shown_whole():
    old, new = ("".join(f"{word} {number}\n" for number in range(20_000)) for word in ("old", "new"))
    pieces = diff.changes(old, new)
    assert (side(pieces, "removed"), side(pieces, "added")) == (old, new)
