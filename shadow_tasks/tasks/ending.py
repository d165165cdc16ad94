"""Staff ending a task that has no accepted answer."""

from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, Ending, Status, Task
from shadow_tasks.tasks.transitions import UNANSWERED, move, words
from shadow_tasks.tasks.triaging import check_reason


def cancel(*, actor: Account, task_id: str, reason: str) -> Task:
    """An engine's work item fails with the reason, and what depends on it does not run."""
    return _end(actor, task_id, reason, Ending.CANCELLED, Action.CANCELLED)


def waive(*, actor: Account, task_id: str, reason: str) -> Task:
    """What depends on the work item runs without it, and is told that nobody signed it off."""
    return _end(actor, task_id, reason, Ending.WAIVED, Action.WAIVED)


def _end(actor: Account, task_id: str, reason: str, ending: Ending, action: Action) -> Task:
    access.require_staff(actor)
    check_reason(reason)
    with writing():
        task = access.get_task(actor, task_id)
        # An accepted submission may be reaching the engine this instant, so it cannot be called back.
        if task.status not in UNANSWERED:
            raise Conflict(f"This task is already {words(task.status)}.", "wrong_state")
        if ending == Ending.WAIVED and not task.engine_home:
            raise Invalid("No engine waits for this task, so there is nothing to waive. Cancel it instead.")
        move(task, Status.CANCELLED, ending=ending.value, status_reason=reason, engine_due=bool(task.engine_home))
        audit.record(action, actor, task, note=reason, holder=task.holder_id)
    return task
