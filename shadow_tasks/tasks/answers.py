"""What someone hands in, and the rules for a complete answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from artifacts.uploads import FilesTooLarge, TooManyFiles, Upload, check_limits
from shadow_tasks import limits
from shadow_tasks.db import rows
from shadow_tasks.errors import Invalid, TooLarge
from shadow_tasks.models import Kind, Outcome, Round, Upstream
from shadow_tasks.text import is_blank

OUTCOMES: dict[str, tuple[Outcome, ...]] = {
    Kind.WORK: (Outcome.DELIVER, Outcome.REQUEST_CHANGES, Outcome.DECLINE),
    Kind.SIGN_OFF: (Outcome.APPROVE, Outcome.REQUEST_CHANGES, Outcome.REJECT),
    Kind.REVIEW: (Outcome.APPROVE, Outcome.REJECT),
    Kind.DELEGATE: (Outcome.DELEGATE, Outcome.DELIVER, Outcome.DECLINE),
    Kind.SYNTHESIZE: (Outcome.DELIVER, Outcome.DELEGATE, Outcome.DECLINE),
}
REFUSALS = (Outcome.DECLINE, Outcome.REJECT, Outcome.REQUEST_CHANGES)


@dataclass(frozen=True)
class Answer:
    text: str = ""
    outcome: str = Outcome.DELIVER
    files: Sequence[Upload] = ()
    delegations: Sequence[dict[str, Any]] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    send_back: Sequence[str] = ()  # With a request for changes. Empty means all that can go back.


def check_content(answer: Answer) -> None:
    limits.check_text(answer.text, "The deliverable")
    try:
        check_limits(answer.files)
    except TooManyFiles as error:
        raise Invalid(str(error), "too_many_files") from None
    except FilesTooLarge as error:
        raise TooLarge(str(error)) from None
    if is_blank(answer.text):
        if answer.outcome in REFUSALS:
            what = answer.outcome.replace("_", " ")
            raise Invalid(f"To {what}, give the reason in deliverable_text.", "reason_required")
        if answer.outcome == Outcome.DELIVER and not any(file.size for file in answer.files):
            raise Invalid("A submission needs some text, or at least one file that is not empty.", "empty_submission")
    if (answer.outcome == Outcome.DELEGATE) != bool(answer.delegations):
        raise Invalid("The outcome delegate needs delegations, and no other outcome takes them.")
    if answer.send_back and answer.outcome != Outcome.REQUEST_CHANGES:
        raise Invalid("Only the outcome request_changes sends work back.")


def check_fits(answer: Answer, kind: str) -> None:
    if answer.outcome not in OUTCOMES[kind]:
        raise Invalid(f"The outcome of a {kind} task is one of: {', '.join(OUTCOMES[kind])}.", "wrong_outcome")


def returnable(asked: Round) -> list[Upstream]:
    """The work that this round can send back to its authors."""
    upstream = rows.where(Upstream, task_id=asked.task_id, round=asked.upstream_round)
    return sorted((row for row in upstream if row.returnable), key=lambda row: row.position)


def work_to_send_back(answer: Answer, asked: Round) -> list[str]:
    """A sign-off with nothing to send back passes its request to the manager who wrote the assignment."""
    possible = [row.item_id for row in returnable(asked)]
    if not possible and asked.kind == Kind.WORK:
        raise Invalid("This task builds on no work that could be sent back. Decline it instead.", "wrong_outcome")
    if unknown := set(answer.send_back) - set(possible):
        raise Invalid(f"send_back: {min(unknown)} cannot be sent back. Choose from: {', '.join(possible) or 'none'}.")
    return [item_id for item_id in possible if item_id in (answer.send_back or possible)]


def check_delegations(answer: Answer, asked: Round) -> None:
    reports = [report["role"] for report in asked.reports]
    for position, assignment in enumerate(answer.delegations):
        if assignment["role"] not in reports:
            raise Invalid(f"{assignment['role']} does not report to this role. Choose from: {', '.join(reports)}.")
        if any(not 0 <= earlier < position for earlier in assignment.get("after", [])):
            raise Invalid(f"Assignment {position + 1} can wait only for assignments listed before it.")
