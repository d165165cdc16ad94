"""What someone hands in, and the rules for a complete answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from artifacts.uploads import FilesTooLarge, TooManyFiles, Upload, check_limits
from shadow_tasks import limits
from shadow_tasks.errors import Invalid, TooLarge
from shadow_tasks.models import Kind, Outcome, Round
from shadow_tasks.text import is_blank

OUTCOMES: dict[str, tuple[Outcome, ...]] = {
    Kind.WORK: (Outcome.DELIVER, Outcome.DECLINE),
    Kind.REVIEW: (Outcome.APPROVE, Outcome.REJECT),
    Kind.DELEGATE: (Outcome.DELEGATE, Outcome.DELIVER, Outcome.DECLINE),
    Kind.SYNTHESIZE: (Outcome.DELIVER, Outcome.DELEGATE, Outcome.DECLINE),
}


@dataclass(frozen=True)
class Answer:
    text: str = ""
    outcome: str = Outcome.DELIVER
    files: Sequence[Upload] = ()
    delegations: Sequence[dict[str, Any]] = ()
    provenance: dict[str, Any] = field(default_factory=dict)


def check_content(answer: Answer) -> None:
    limits.check_text(answer.text, "The deliverable")
    try:
        check_limits(answer.files)
    except TooManyFiles as error:
        raise Invalid(str(error), "too_many_files") from None
    except FilesTooLarge as error:
        raise TooLarge(str(error)) from None
    if is_blank(answer.text):
        if answer.outcome in (Outcome.DECLINE, Outcome.REJECT):
            raise Invalid(f"To {answer.outcome}, give the reason in deliverable_text.", "reason_required")
        if answer.outcome == Outcome.DELIVER and not any(file.size for file in answer.files):
            raise Invalid("A submission needs some text, or at least one file that is not empty.", "empty_submission")
    if (answer.outcome == Outcome.DELEGATE) != bool(answer.delegations):
        raise Invalid("The outcome delegate needs delegations, and no other outcome takes them.")


def check_fits(answer: Answer, kind: str) -> None:
    if answer.outcome not in OUTCOMES[kind]:
        raise Invalid(f"The outcome of a {kind} task is one of: {', '.join(OUTCOMES[kind])}.", "wrong_outcome")


def check_delegations(answer: Answer, asked: Round) -> None:
    reports = [report["role"] for report in asked.reports]
    for position, assignment in enumerate(answer.delegations):
        if assignment["role"] not in reports:
            raise Invalid(f"{assignment['role']} does not report to this role. Choose from: {', '.join(reports)}.")
        if any(not 0 <= earlier < position for earlier in assignment.get("after", [])):
            raise Invalid(f"Assignment {position + 1} can wait only for assignments listed before it.")
