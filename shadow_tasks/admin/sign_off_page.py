"""What a task's page adds for a sign-off."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from shadow_tasks.admin import display, policy_words
from shadow_tasks.admin.answers import Answer
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Outcome, Round, Status, Task
from shadow_tasks.signoffs.differences import differences
from shadow_tasks.tasks.ancestors import AncestorOutput


@dataclass(frozen=True)
class Decided:
    number: int
    verdict: str
    answers: list[Answer]


def describe_sign_off(
    task: Task, asked: Round, shown: list[AncestorOutput], answers: Sequence[Answer]
) -> dict[str, Any]:
    by_round: dict[int, list[Answer]] = {number: [] for number in range(task.round, 0, -1)}
    for answer in reversed(answers):
        by_round[answer.submission.round].append(answer)
    named = list(rows.by_id(Account, task.named.split()).values())
    rounds = [
        Decided(number, display.badge(*_verdict(task, number, given)), given) for number, given in by_round.items()
    ]
    return {
        "terms": policy_words.terms(task.approvals_needed, named, task.machines_may_sign and not task.role.people_only),
        "differences": differences(asked, shown),
        "rounds": rounds,
        "verdict": rounds[0].verdict,
    }


def _verdict(task: Task, number: int, answers: Sequence[Answer]) -> tuple[str, str]:
    """Only the present round's approval is shown as good, because a later round has voided any other."""
    counted = [answer for answer in answers if not answer.submission.late]
    last = counted[-1].submission.outcome if counted else None
    if last in (Outcome.REJECT, Outcome.REQUEST_CHANGES):
        return display.DECISIONS[last]
    if number < task.round:
        return "Superseded", "plain"
    if task.status == Status.CANCELLED:
        return "Not signed off", "warn"
    if task.submitted_at:
        return "Signed off", "good"
    return f"{len(counted)} of {task.approvals_needed} approvals", "info"
