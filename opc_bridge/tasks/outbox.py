"""Keeps tasks in step with their work items: taken, withdrawn, or completed behind the role's back."""

from collections.abc import Sequence
from pathlib import Path

from django.db.models import F, QuerySet

from opc_bridge.contract import EngineRef, Waiting, item_key
from opc_bridge.openopc import records as engine_database
from opc_bridge.openopc.records import BypassedItem, ItemState
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, Round, Task
from shadow_tasks.tasks import engine as actions
from shadow_tasks.tasks.parking import WorkRequest, park
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import OPEN

BYPASSED = (
    "OpenOPC completed this work without a submission, so its result is not this role's answer. "
    "Was the engine started without OpenOPC Shadow?"
)


def outbox(engine_home: str) -> list[Waiting]:
    """Submissions and decisions by staff that the engine has yet to take, oldest first."""
    return _waiting(Task.objects.filter(engine_due=True, engine_home=engine_home).order_by("updated_at"))


def open_tasks(engine_home: str) -> list[Waiting]:
    return _waiting(Task.objects.filter(status__in=OPEN, engine_home=engine_home))


def check_item(key: str) -> None:
    still_waiting(_waiting(Task.objects.filter(key=key)))


def still_waiting(parked: Sequence[Waiting]) -> list[Waiting]:
    """Close the tasks whose items have moved on, and return the others. All must be in one engine database."""
    if not parked:
        return []
    states = engine_database.states_of(parked[0].ref.database, [one.ref for one in parked])
    return [one for one in parked if not _close_if_moved_on(one, states[one.ref.key])]


def sweep(engine_home: str, database: Path) -> list[Waiting]:
    """Catch up with whatever happened in one engine database. Returns the parks that have no task to show for them."""
    still_waiting([one for one in open_tasks(engine_home) if Path(one.ref.database) == database])
    for item in engine_database.bypassed_items(database):
        _alarm_about(item, engine_home, item_key(database, item.id))
    parked = engine_database.parked_turns(database)
    recorded = set(Round.objects.filter(task__key__in=[ref.key for ref, _ in parked]).values_list("task__key", "turn"))
    return [Waiting(ref, turn) for ref, turn in parked if (ref.key, turn) not in recorded]


def confirm_taken(key: str, turn: str) -> None:
    task = rows.one(Task, key=key)
    if task and task.engine_due and current_round(task).turn == turn:
        if submission := actions.answer_for(key=key, turn=turn):
            actions.mark_taken(submission=submission)
        else:
            actions.mark_told(task_id=task.id)


def _waiting(tasks: QuerySet[Task]) -> list[Waiting]:
    found = tasks.filter(rounds__number=F("round")).values_list("engine_ref", "rounds__turn", "id", "status_reason")
    return [Waiting(ref, *rest) for data, *rest in found if (ref := EngineRef.from_json(data))]


def _close_if_moved_on(parked: Waiting, state: ItemState) -> bool:
    if state.taken_turn == parked.turn:
        confirm_taken(parked.ref.key, parked.turn)
        return True
    if state.phase not in ("approved", "awaiting_manager_review", "failed", "cancelled"):
        return False
    with writing():
        task = rows.one(Task, key=parked.ref.key)
        if task and current_round(task).turn == parked.turn:  # Otherwise the engine has asked again meanwhile.
            if state.phase in ("failed", "cancelled"):
                reason = f"OpenOPC has marked this work as {state.phase}. {state.reason}"
                actions.withdraw(task_id=task.id, reason=reason.strip())
            else:
                actions.raise_alarm(task_id=task.id, reason=BYPASSED)
            actions.mark_told(task_id=task.id)
    return True


def _alarm_about(item: BypassedItem, engine_home: str, key: str) -> None:
    """For an item with no open task: one that had not parked yet, or that went back for rework."""
    turn = f"bypassed in attempt {item.attempt}"
    task = rows.one(Task, key=key)
    if task and task.ending == Ending.BYPASSED:
        return
    request = WorkRequest(key, turn, item.title, item.role, engine_home, brief=BYPASSED, project=item.project)
    with writing():
        actions.raise_alarm(task_id=park([request])[0].id, reason=BYPASSED)
