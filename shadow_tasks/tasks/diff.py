"""What changed between two rounds' text: by line, and by word within changed lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from artifacts.models import CorporateArtifact

CONTEXT_LINES = 2
# Matching takes time in proportion to both lengths multiplied. Once this is spent, a changed block is shown as all
# removed and all added: coarser, and still complete.
BUDGET = 4_000_000
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
WORD = re.compile(r"[^\W\u3040-\u9fff]+|\s+|.")

FileChange = tuple[str, Literal["added", "changed", "removed"]]


@dataclass(frozen=True)
class Piece:
    kind: Literal["same", "removed", "added", "skipped"]  # The last stands for a run of unchanged lines.
    text: str


class _Matcher:
    def __init__(self) -> None:
        self.budget = BUDGET

    def blocks(self, old: Sequence[str], new: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str]]]:
        """Both sides, cut into pairs that are either equal or changed."""
        start = _shared_start(old, new)
        end = _shared_start(old[start:][::-1], new[start:][::-1])
        before, after = old[start : len(old) - end], new[start : len(new) - end]
        middle = [(before, after)]
        if (cost := len(before) * len(after)) <= self.budget:
            self.budget -= cost
            middle = [(before[a:b], after[c:d]) for _, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes()]
        pairs = [(old[:start], new[:start]), *middle, (old[len(old) - end :], new[len(new) - end :])]
        return [pair for pair in pairs if any(pair)]


def _shared_start(old: Sequence[str], new: Sequence[str]) -> int:
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _lines(text: str) -> list[str]:
    return [f"{line}\n" for line in text.splitlines()]


def changes(old: str, new: str) -> list[Piece]:
    """Empty if the two differ in nothing but their line ends."""
    old_lines, new_lines = _lines(old), _lines(new)
    if old_lines == new_lines:
        return []
    matcher, pieces = _Matcher(), []
    for before, after in matcher.blocks(old_lines, new_lines):
        if before == after:
            pieces += _context(before)
            continue
        for removed, added in matcher.blocks(WORD.findall("".join(before)), WORD.findall("".join(after))):
            if removed == added:
                pieces.append(Piece("same", "".join(removed)))
            else:
                pieces += [Piece("removed", "".join(removed)), Piece("added", "".join(added))]
    return [piece for piece in pieces if piece.text]


def _context(lines: Sequence[str]) -> list[Piece]:
    skipped = len(lines) - 2 * CONTEXT_LINES
    if skipped < 4:
        return [Piece("same", "".join(lines))]
    return [
        Piece("same", "".join(lines[:CONTEXT_LINES])),
        Piece("skipped", f"{skipped:,} unchanged lines"),
        Piece("same", "".join(lines[-CONTEXT_LINES:])),
    ]


def file_changes(before: list[CorporateArtifact], after: list[CorporateArtifact]) -> list[FileChange]:
    """Each file's name, and what happened to it. Several files of one submission may share a name."""
    old, new = ({(file.original_filename, file.sha256_hash) for file in files} for files in (before, after))
    old_names, new_names = ({name for name, _ in files} for files in (old, new))
    return sorted(
        {
            (name, "changed" if name in old_names & new_names else "added" if name in new_names else "removed")
            for name, _ in old ^ new
        }
    )
