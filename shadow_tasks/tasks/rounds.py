"""Opening a task's next round, for the engine's turns and for a reviewer's rework alike."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from shadow_tasks.accounts import access
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Role, Round, Status, Submission, Task, Upstream
from shadow_tasks.signoffs.signers import why_not_signer
from shadow_tasks.tasks.transitions import move
from shadow_tasks.text import sha256

RESERVED_FOR_A_PERSON = timedelta(hours=24)
RESERVED_FOR_A_MACHINE = timedelta(seconds=30)


def due_time(role: Role, now: datetime) -> datetime | None:
    return now + timedelta(hours=role.due_hours) if role.due_hours else None


def digests(asked: Round) -> dict[str, Any]:
    """What the audit entry records of a round, so that a later edit of the brief shows."""
    texts = {"description": asked.description, "brief": asked.brief, "feedback": asked.feedback}
    return {"kind": asked.kind} | {f"{name}_sha256": sha256(text) for name, text in texts.items()}


def upstream_digest(upstream: Iterable[Upstream]) -> str:
    """One digest for the ancestors' output, taken in order of position."""
    return sha256(" ".join(row.submission_id or sha256(row.text) for row in upstream))


def open_round(task: Task, asked: Round, **changes: Any) -> None:
    """Inside `writing()`. Any claim ends, because its holder has not read this round; they are offered it first."""
    now = timezone.now()
    last_holder = rows.one(Account, id=task.holder_id) if task.holder_id else None
    rows.insert(asked)
    move(
        task,
        Status.REWORK_REQUESTED if asked.feedback else Status.PENDING,
        round=asked.number,
        kind=asked.kind,
        attempts=0,
        claimed_at=None,
        submitted_at=None,
        resumed_at=None,
        holder_id=None,
        **changes,
    )
    # These follow the move, because the new round may have other terms, or another role.
    if last_holder and _may_finish_alone(last_holder, task):
        kept_for = RESERVED_FOR_A_MACHINE if last_holder.is_machine else RESERVED_FOR_A_PERSON
        rows.update(task, holder_id=last_holder.id, reserved_until=now + kept_for)
    if deadline := due_time(task.role, now):
        rows.update(task, deadline=deadline, reminded_at=None, escalated_at=None)


def _may_finish_alone(account: Account, task: Task) -> bool:
    holds_role = account.is_active and access.holds_role(account, task.role_id, task.project)
    barred = why_not_signer(account, task, by_machine=account.is_machine)
    return holds_role and not barred and task.approvals_needed == 1


def current_round(task: Task) -> Round:
    return rows.where(Round, task_id=task.id, number=task.round)[0]


def latest_submission(task: Task) -> Submission | None:
    """The newest answer that counted. During rework that is the one sent back."""
    if task.round == 1 and task.submitted_at is None:
        return None
    found = rows.fetch(Submission, "WHERE task_id = %s AND NOT late ORDER BY round DESC, place DESC LIMIT 1", [task.id])
    return found[0] if found else None
