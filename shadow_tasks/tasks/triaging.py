"""Staff steering a task that has no accepted answer yet. Nothing here answers or approves."""

import datetime as dt

from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, Ending, Status, Task
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED, move, words
from shadow_tasks.text import is_blank

ASSIGNABLE = (*CLAIMABLE, Status.CLAIMED, Status.FAILED)
PRIORITIES = range(1001)
# A worker only works on what it has claimed itself, so work assigned to a machine is kept for it this long.
KEPT_FOR_A_MACHINE = dt.timedelta(hours=1)


def check_reason(reason: str) -> None:
    limits.check_text(reason, "The reason")
    if is_blank(reason):
        raise Invalid("Give a reason.", "reason_required")


def task_in(statuses: tuple[str, ...], actor: Account, task_id: str) -> Task:
    """Inside `writing()`."""
    access.require_staff(actor)
    task = access.get_task(actor, task_id)
    if task.status not in statuses:
        raise Conflict(f"This task is {words(task.status)}.", "wrong_state")
    return task


def is_held(task: Task) -> bool:
    """Claimed by someone, or kept for them."""
    kept = task.reserved_until is not None and task.reserved_until > timezone.now()
    return task.status == Status.CLAIMED or (task.status in CLAIMABLE and kept)


def is_unseen_alarm(task: Task) -> bool:
    return task.ending == Ending.BYPASSED and task.acknowledged_at is None


def assign(*, actor: Account, task_id: str, account_id: str, reason: str = "") -> Task:
    """Hand the task to someone who holds its role. Any other claim ends; that holder's draft is kept."""
    limits.check_text(reason, "The reason")
    with writing():
        task = task_in(ASSIGNABLE, actor, task_id)
        account = Account.objects.get(id=account_id)
        claims.check_may_hold(account, task, by_machine=account.is_machine)
        if task.status == Status.CLAIMED and task.holder_id == account.id:
            return task
        previous = task.holder_id if is_held(task) else None
        claims.return_to_queue(task, attempts=0)
        now = timezone.now()
        if account.is_machine:
            rows.update(task, holder_id=account.id, reserved_until=now + KEPT_FOR_A_MACHINE)
        else:
            move(task, Status.CLAIMED, holder_id=account.id, claimed_at=now)
        audit.record(Action.ASSIGNED, actor, task, note=reason, holder=account.id, previous_holder=previous)
    return task


def free(actor: Account | None, task: Task, reason: str) -> None:
    """Inside `writing()`. End a claim or a reservation, whoever has it."""
    holder = task.holder_id
    claims.return_to_queue(task)
    audit.record(Action.UNCLAIMED, actor, task, note=reason, holder=holder)


def take_back(*, actor: Account, task_id: str, reason: str) -> Task:
    check_reason(reason)
    with writing():
        task = task_in((*CLAIMABLE, Status.CLAIMED), actor, task_id)
        if not is_held(task):
            raise Conflict("Nobody holds this task.", "not_claimed")
        free(actor, task, reason)
    return task


def retry(*, actor: Account, task_id: str, reason: str = "") -> Task:
    """Put a failed task back in the queue, with a full set of attempts."""
    limits.check_text(reason, "The reason")
    with writing():
        task = task_in((Status.FAILED,), actor, task_id)
        claims.return_to_queue(task, attempts=0)
        audit.record(Action.RETRIED, actor, task, note=reason)
    return task


def reprioritise(*, actor: Account, task_id: str, priority: int) -> Task:
    if priority not in PRIORITIES:
        raise Invalid(f"A priority is a whole number from {PRIORITIES[0]} to {PRIORITIES[-1]}.")
    with writing():
        task = task_in(UNANSWERED, actor, task_id)
        if task.priority != priority:
            rows.update(task, priority=priority, updated_at=timezone.now())
            audit.record(Action.REPRIORITISED, actor, task, priority=priority)
    return task


def set_deadline(*, actor: Account, task_id: str, deadline: dt.datetime | None) -> Task:
    """The reminder and the escalation start afresh."""
    if deadline and deadline <= timezone.now():
        raise Invalid("That time has passed. Choose one in the future.")
    deadline = deadline and deadline.astimezone(dt.timezone.utc)
    with writing():
        task = task_in(UNANSWERED, actor, task_id)
        if task.deadline != deadline:
            rows.update(task, deadline=deadline, reminded_at=None, escalated_at=None, updated_at=timezone.now())
            audit.record(Action.DEADLINE_SET, actor, task, deadline=deadline)
    return task


def acknowledge_alarm(*, actor: Account, task_id: str, reason: str) -> Task:
    """Staff have looked into work that was completed without a submission. It still has no answer."""
    access.require_staff(actor)
    check_reason(reason)
    with writing():
        task = access.get_task(actor, task_id)
        if not is_unseen_alarm(task):
            raise Conflict("This task has no alarm to acknowledge.", "wrong_state")
        rows.update(task, acknowledged_at=timezone.now())
        audit.record(Action.ALARM_ACKNOWLEDGED, actor, task, note=reason)
    return task
