"""What a model or a handler made, and whether it is a real answer."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shadow_tasks.text import is_blank
from shadow_tasks.worker.faults import TaskFault

_FENCED = re.compile(r"^ {0,3}(`{3,}|~{3,}).*?(?:^ {0,3}\1|\Z)", re.DOTALL | re.MULTILINE)
_VERDICT = re.compile(
    r"[#*_ ]*(?:final )?verdict[*_ ]*[:：][*_ ]*(?:(approve|reject)(?:d|ed)?|(request[ _]changes))[*_ .。]*",
    re.IGNORECASE,
)
_VERDICT_START = re.compile(r"[#*_ -]*(?:final )?verdict[*_ ]*[:：]", re.IGNORECASE)
_HEADING = re.compile(_VERDICT_START.pattern + r"[*_ ]*", re.IGNORECASE)
_REFUSAL = re.compile(r"verdict(?:\W|_|\bis\b){1,12}(?:reject|request\w*[ _]changes|changes)", re.IGNORECASE)
_INDENTED = re.compile(r"^(?: {4}|\t)(?=.*\S)", re.MULTILINE)

# The outcomes that only an explicit verdict gives, by kind of task.
VERDICTS = {"review": ("approve", "reject"), "sign_off": ("approve", "request_changes", "reject")}


@dataclass(frozen=True)
class Deliverable:
    """What a handler returns when text alone is not enough."""

    text: str
    # Paths of files, or their contents by name.
    files: Sequence[str | os.PathLike[str]] | Mapping[str, bytes | str] = ()
    # Left out, it is `deliver`, or for a review or a sign-off the verdict line of the text.
    outcome: str | None = None
    delegations: Sequence[dict[str, Any]] = ()
    input_tokens: int | None = None
    output_tokens: int | None = None


@dataclass
class Answer:
    """Checked, and whole in memory, so that it can be sent or kept."""

    text: str
    outcome: str
    files: list[tuple[str, bytes]] = field(default_factory=list)
    delegations: list[dict[str, Any]] = field(default_factory=list)
    provenance: dict[str, Any] = field(default_factory=dict)


class UnusableAnswer(TaskFault):
    """Blank, or a review or a sign-off with no clear verdict. A model may do better when asked again."""


def outcome_of(text: str, kind: str) -> str:
    if is_blank(text):
        raise UnusableAnswer("The answer was empty.")
    return read_verdict(text, kind) if kind in VERDICTS else "deliver"


def read_verdict(text: str, kind: str = "review") -> str:
    """Strict, because the work under review may itself hold a verdict line, and the reviewer may quote it."""
    unquoted = _INDENTED.sub("> ", _FENCED.sub("(quoted)", text))
    lines = [line for line in map(str.strip, unquoted.splitlines()) if line and not _HEADING.fullmatch(line)]
    claimed = [line for line in lines if _VERDICT_START.match(line)]
    verdicts = {_verdict_in(line) for line in claimed}
    if "approve" in verdicts and _REFUSAL.search(unquoted):  # Even in the middle of a sentence.
        verdicts.add("reject")
    verdict, name = verdicts.pop() if len(verdicts) == 1 else "", kind.replace("_", "-")
    if verdict not in VERDICTS[kind] or not (lines[-1] in claimed or lines[0] in claimed):
        choices = " or ".join(f"VERDICT: {one.upper()}" for one in VERDICTS[kind])
        raise UnusableAnswer(f"The {name} has no clear verdict: one line, {choices}. It ends: {text[-300:]!r}")
    if verdict != "approve" and len(lines) == len(claimed):
        raise UnusableAnswer(f"The {name} refuses the work, and gives no reason.")
    return verdict


def _verdict_in(line: str) -> str:
    found = _VERDICT.fullmatch(line)
    return (found[1] or found[2]).lower().replace(" ", "_") if found else ""


def without_reasoning(text: str) -> str:
    """Servers without a reasoning parser leave it in the text, and some templates supply the opening tag."""
    if opened := re.match(r"\s*<(think|thinking|reasoning)>", text):
        return without_reasoning(text.partition(f"</{opened[1]}>")[2])
    before, closed, after = text.partition("</think>")
    alone = before.endswith("\n") or after.startswith("\n")
    if closed and alone and "<think>" not in before and before.count("```") % 2 == 0:
        return after.strip()
    return text.strip()
