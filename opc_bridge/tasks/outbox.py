"""Keeps tasks in step with their work items: waiting, taken, withdrawn, or completed behind the role's back."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from django.db.models import F, Q, QuerySet

from opc_bridge.contract import EngineRef, ItemState, Receipt
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Task
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.tasks import engine as actions
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import OPEN

UNSETTLED = Q(status__in=OPEN) | Q(engine_due=True)

BYPASSED = (
    "OpenOPC completed this work without a submission, so its result is not this role's answer. "
    "Was the engine started without OpenOPC Shadow?"
)
OTHER_ANSWER = (
    "OpenOPC had already taken another answer to this work ({answer}), and has gone on with it. Nothing that was "
    "submitted or decided here has reached it. Was this database restored from an older backup?"
)
GONE = "OpenOPC no longer has this work. Its project or its session was deleted."
NO_ITEM = "This task does not say which work item it belongs to, so no engine can take its answer."

ReadStates = Callable[[Sequence[EngineRef]], Mapping[str, ItemState]]
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Waiting:
    """A parked turn."""

    ref: EngineRef
    turn: str
    task_id: str = ""  # Empty if no open task stands for it.
    problem: str = ""


def due(engine_home: str) -> list[Waiting]:
    """Submissions and decisions by staff that the engine has yet to take, oldest first."""
    return turns_of(Task.objects.filter(engine_due=True, engine_home=engine_home).order_by("updated_at"))


def open_tasks(engine_home: str) -> list[Waiting]:
    return turns_of(Task.objects.filter(status__in=OPEN, engine_home=engine_home))


def turns_of(tasks: QuerySet[Task]) -> list[Waiting]:
    waiting = []
    current = tasks.filter(rounds__number=F("round"))
    for stored, turn, task_id, problem in current.values_list("engine_ref", "rounds__turn", "id", "status_reason"):
        try:
            waiting.append(Waiting(EngineRef.from_json(stored), turn, task_id, problem))
        except TypeError:
            if problem != NO_ITEM and actions.note_resume_problem(task_id=task_id, reason=NO_ITEM):
                logger.error("Task %s: %s", task_id, NO_ITEM)
    return waiting


def check(run_id: str, item_id: str, read_states: ReadStates) -> None:
    """The item's own task, and those of its gates."""
    tasks = Task.objects.filter(run_id=run_id, opc_work_item_id=item_id).exclude(run_id="")
    still_waiting(turns_of(tasks.filter(UNSETTLED)), read_states)


def still_waiting(parked: Sequence[Waiting], read_states: ReadStates) -> list[Waiting]:
    """Close the tasks whose items have moved on, and return the others."""
    states = read_states([one.ref for one in parked]) if parked else {}
    return [one for one in parked if not _close_if_moved_on(one, states.get(one.ref.key))]


def confirm(key: str, receipt: Receipt) -> None:
    """Record that the engine has taken the task's answer, or raise the alarm if what it took was another."""
    task = rows.one(Task, key=key)
    if task is None or not (task.engine_due or task.status in OPEN) or current_round(task).turn != receipt.turn:
        return
    with writing():
        task = rows.where(Task, key=key)[0]
        if current_round(task).turn != receipt.turn:
            return
        submission = actions.answer_for(key=key, turn=receipt.turn)
        if submission and receipt.is_for(receipt.turn, submission.id):
            actions.mark_taken(submission=submission)
        elif task.ending and receipt.is_for(receipt.turn, task.ending):
            actions.mark_told(task_id=task.id)
        else:
            actions.raise_alarm(task_id=task.id, reason=OTHER_ANSWER.format(answer=receipt.answer_id or "unnamed"))


def _close_if_moved_on(parked: Waiting, state: ItemState | None) -> bool:
    if state and state.receipt and state.receipt.turn == parked.turn:
        confirm(parked.ref.key, state.receipt)
        return True
    if state and state.stage in (Stage.WAITING, Stage.ACTIVE, Stage.PARKED):
        return False
    with writing():
        task = rows.one(Task, key=parked.ref.key)
        if task and current_round(task).turn == parked.turn:  # Otherwise the engine has asked again meanwhile.
            if state and state.stage in (Stage.APPROVED, Stage.IN_REVIEW):
                actions.raise_alarm(task_id=task.id, reason=BYPASSED)
            else:
                reason = f"OpenOPC has marked this work as {state.stage.value}. {state.reason}" if state else GONE
                actions.withdraw(task_id=task.id, reason=reason.strip())
                actions.mark_told(task_id=task.id)
    return True
