"""Compares the tasks with the engine's records, for whatever happened while the bridge was not looking."""

from collections.abc import Sequence

from opc_bridge.contract import BypassedItem, EngineRecords, Survey
from opc_bridge.tasks import outbox
from opc_bridge.tasks.outbox import BYPASSED, UNSETTLED, Waiting
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, Task
from shadow_tasks.tasks import engine as actions
from shadow_tasks.tasks.parking import WorkRequest, park


def catch_up(records: EngineRecords, survey: Survey) -> list[Waiting]:
    """Returns the turns that the engine waits for, and that no open task stands for."""
    _follow_moved_runs(records)
    for item in survey.bypassed:
        _alarm_about(item, records.home)
    parked = {(ref.key, turn) for ref, turn in survey.parked}
    ours = outbox.open_tasks(records.home)
    if not survey.problems:
        outbox.still_waiting([one for one in ours if (one.ref.key, one.turn) not in parked], records.states_of)
    asked = {(one.ref.key, one.turn) for one in ours}
    return without_task(records.home, [Waiting(*one) for one in survey.parked if (one[0].key, one[1]) not in asked])


def without_task(engine_home: str, parked: Sequence[Waiting]) -> list[Waiting]:
    """Less those whose task belongs to a copy of this home that is in use."""
    elsewhere = actions.homes_in_use() - {engine_home} if parked else set()

    def has_task(one: Waiting) -> bool:
        task = Task.objects.filter(key=one.ref.key)
        asked = any(open_one.turn == one.turn for open_one in outbox.turns_of(task.filter(UNSETTLED)))
        return asked or task.filter(engine_home__in=elsewhere).exists()

    return [one for one in parked if not has_task(one)]


def _follow_moved_runs(records: EngineRecords) -> None:
    """A task belongs to the home that has its item. Of two copies of a home, the one that is in use keeps it."""
    elsewhere = Task.objects.filter(UNSETTLED).exclude(engine_home__in=["", records.home, *actions.homes_in_use()])
    if strays := outbox.turns_of(elsewhere):
        found = records.states_of([one.ref for one in strays])
        actions.move_to(task_ids=[one.task_id for one in strays if one.ref.key in found], engine_home=records.home)


def _alarm_about(item: BypassedItem, engine_home: str) -> None:
    """The item may have no open task: it had not parked yet, or it went back for rework."""
    task = rows.one(Task, key=item.id)
    if task and task.ending == Ending.BYPASSED:
        return
    turn = f"bypassed in attempt {item.attempt}"
    request = WorkRequest(item.id, turn, item.title, item.role, engine_home, brief=BYPASSED, project=item.project)
    with writing():
        if task is None or not Task.objects.filter(UNSETTLED, id=task.id).exists():
            [task] = park([request])
        actions.raise_alarm(task_id=task.id, reason=BYPASSED)
