"""The one table of legal status changes, and the one function that makes them."""

from typing import Any

from django.utils import timezone

from shadow_tasks.db import rows
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Status, Task

S = Status
TRANSITIONS: dict[str, set[str]] = {
    # A status leads to itself, or back to pending, when the engine changes the work and opens a new round.
    S.PENDING: {S.CLAIMED, S.PENDING, S.REWORK_REQUESTED, S.FAILED, S.CANCELLED},
    S.CLAIMED: {S.PENDING, S.REWORK_REQUESTED, S.IN_REVIEW, S.SUBMITTED, S.COMPLETED, S.FAILED, S.CANCELLED},
    S.IN_REVIEW: {S.SUBMITTED, S.COMPLETED, S.REWORK_REQUESTED, S.PENDING, S.CANCELLED},
    S.SUBMITTED: {S.RESUMED, S.REWORK_REQUESTED, S.PENDING, S.CANCELLED},
    # An answer is offered again to an engine that was restored from before it, or whose deleted project comes back.
    S.RESUMED: {S.REWORK_REQUESTED, S.PENDING, S.SUBMITTED},
    S.REWORK_REQUESTED: {S.CLAIMED, S.PENDING, S.REWORK_REQUESTED, S.FAILED, S.CANCELLED},
    S.COMPLETED: set(),
    S.FAILED: {S.PENDING, S.REWORK_REQUESTED, S.CANCELLED},
    S.CANCELLED: {S.PENDING, S.REWORK_REQUESTED, S.SUBMITTED, S.CANCELLED},
}
CLAIMABLE = (S.PENDING, S.REWORK_REQUESTED)
UNANSWERED = (*CLAIMABLE, S.CLAIMED, S.IN_REVIEW, S.FAILED)
ACCEPTED = (S.SUBMITTED, S.RESUMED, S.COMPLETED)
OPEN = (*UNANSWERED, S.SUBMITTED)


def move(task: Task, to: str, **changes: Any) -> None:
    """Change a task's status, inside `writing()`. What belonged to the old status is cleared."""
    if to not in TRANSITIONS[task.status]:
        raise Conflict(f"This task is {words(task.status)}, so it cannot become {words(to)}.", "wrong_state")
    cleared = {
        "status_reason": "",
        "ending": "",
        "acknowledged_at": None,
        "reserved_until": None,
        "claim_digest": "",
        "lease_expires_at": None,
        "node": "",
        "engine_due": to == S.SUBMITTED,
    }
    fields = {name: value for name, value in (cleared | changes).items() if getattr(task, name) != value}
    rows.update(task, status=str(to), updated_at=timezone.now(), **fields)


def accepted_status(task: Task) -> str:
    return S.SUBMITTED if task.engine_home else S.COMPLETED


def words(status: str) -> str:
    return {"rework_requested": "waiting for rework", "resumed": "taken by the engine"}.get(
        status, status.replace("_", " ")
    )
