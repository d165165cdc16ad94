"""Opening a task's next round, for the engine's turns and for a reviewer's rework alike."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from shadow_tasks.accounts import access
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Role, Round, Status, Submission, Task, Upstream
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
    offer: dict[str, Any] = {"holder_id": None}
    alone = changes.get("approvals_needed", 1) == 1 and str(task.holder_id) not in changes.get("recused", "")
    if alone and last_holder and last_holder.is_active and access.holds_role(last_holder, task.role_id, task.project):
        offer = {"reserved_until": now + (RESERVED_FOR_A_MACHINE if last_holder.is_machine else RESERVED_FOR_A_PERSON)}
    if deadline := due_time(task.role, now):
        changes |= {"deadline": deadline, "reminded_at": None, "escalated_at": None}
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
        **offer,
        **changes,
    )


def current_round(task: Task) -> Round:
    return rows.where(Round, task_id=task.id, number=task.round)[0]


def latest_submission(task: Task) -> Submission | None:
    """The newest answer that counted. During rework that is the one sent back."""
    if task.round == 1 and task.submitted_at is None:
        return None
    found = rows.fetch(Submission, "WHERE task_id = %s AND NOT late ORDER BY round DESC, place DESC LIMIT 1", [task.id])
    return found[0] if found else None
