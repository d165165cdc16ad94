"""Compares the tasks with the engine's records, for whatever happened while the bridge was not looking."""

from collections.abc import Sequence

from opc_bridge.contract import EngineRecords, Survey
from opc_bridge.tasks import outbox, settling, watching
from opc_bridge.tasks.outbox import UNSETTLED, Waiting
from shadow_tasks.models import Task
from shadow_tasks.tasks import engine as actions

HELD = "held"  # In place of a turn.


def catch_up(records: EngineRecords, survey: Survey) -> list[Waiting]:
    """Returns the turns that the engine waits for, and that no open task stands for."""
    _follow_moved_runs(records)
    watching.note_roles(records)
    watching.raise_alarms(records, survey.bypassed)
    parked = {(ref.key, turn) for ref, turn in survey.parked}
    ours = outbox.open_tasks(records.home)
    if not survey.problems:
        outbox.still_waiting([one for one in ours if (one.ref.key, one.turn) not in parked], records.states_of)
    asked = {(one.ref.key, one.turn) for one in ours}
    return without_task(records.home, [Waiting(*one) for one in survey.parked if (one[0].key, one[1]) not in asked])


def restless(records: EngineRecords, survey: Survey, at_rest: set[tuple[str, int]]) -> list[Waiting]:
    """The held items whose wait has ended, or cannot end by itself, as after a crash.

    `at_rest` holds those that were found to wait for a task, whose answer will start their run. It is updated.
    """
    at_rest &= {(ref.item_id, attempt) for ref, attempt in survey.held}
    with_tasks = set(Task.objects.filter(UNSETTLED).values_list("run_id", flat=True)) if survey.held else set()
    found = []
    for ref, attempt in survey.held:
        if (ref.item_id, attempt) not in at_rest or ref.run_id not in with_tasks:
            if settling.is_restless(records, ref):
                found.append(Waiting(ref, HELD))
            else:
                at_rest.add((ref.item_id, attempt))
    return found


def still_unasked(records: EngineRecords, found: Sequence[Waiting]) -> list[Waiting]:
    """Of what a sweep found, that which still needs a turn."""
    held = [one for one in found if one.turn == HELD and settling.is_restless(records, one.ref)]
    return held + without_task(records.home, [one for one in found if one.turn != HELD])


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
