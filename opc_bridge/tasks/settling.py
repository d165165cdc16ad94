"""After each turn, asks the check again for all that is parked, and does what its waits need in order to end."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from opc_bridge.contract import BRIDGE_VOICE, EngineRecords, EngineRef, WorkItem
from opc_bridge.tasks import outbox, parking, requests, threads
from opc_bridge.tasks.checks import mark_seen
from opc_bridge.tasks.replies import reply_of
from opc_bridge.tasks.runs import RunView, read_run
from shadow_tasks.signoffs.plan import ENDED, Stage
from shadow_tasks.signoffs.runs import RunTask
from shadow_tasks.signoffs.standing import State
from shadow_tasks.signoffs.terms import Rule
from shadow_tasks.tasks import engine as actions

BEING_CHANGED = "The work that this builds on is being changed, so this answer is not used. A new round will follow."


@dataclass
class Steps:
    # For the engine. Finished items get another turn, each with the feedback for its author, if there is any.
    reopen: dict[str, str] = field(default_factory=dict)
    release: list[WorkItem] = field(default_factory=list)
    # For the shadow database.
    ask: list[tuple[WorkItem, Rule]] = field(default_factory=list)
    acted_on: list[RunTask] = field(default_factory=list)


async def settle(records: EngineRecords, ref: EngineRef, act: Callable[[Steps], Awaitable[None]]) -> None:
    """One at a time for each run. Whatever a crash leaves undone is found again by the next."""
    steps = await threads.run(_begin, records, ref)
    if steps.reopen or steps.release:
        await act(steps)
    for entry in steps.acted_on:
        await threads.run(mark_seen, entry)


def is_restless(records: EngineRecords, ref: EngineRef) -> bool:
    """Whether a held item needs its run started."""
    run = read_run(records, ref)
    item = run.plan.items.get(ref.item_id)
    return bool(item and item.is_held and (item.check_failed or not run.situation.check(item).only_waits))


def _begin(records: EngineRecords, ref: EngineRef) -> Steps:
    run, steps = read_run(records, ref), Steps()
    for item in run.plan.items.values():
        # After a failure the sweep tries again, at growing intervals. Trying at once would spin.
        if item.stage == Stage.PARKED and (item.is_held or item.id in run.tasks) and not item.check_failed:
            _steps_for(run, item, steps)
    for key, entry in run.tasks.items():
        if entry.task.engine_due and key != entry.task.opc_work_item_id:
            steps.acted_on.append(entry)
        elif (own := run.plan.items.get(key)) and own.stage not in ENDED and entry not in steps.acted_on:
            _keep_up(run, own, entry)
    for item_id in steps.reopen:
        if receipt := run.plan.items[
            item_id
        ].receipt:  # A new round would hide that the engine took another answer than ours.
            outbox.confirm(item_id, receipt)
    if steps.ask:
        parking.park_requests([(requests.for_gate(run, item, gate), run) for item, gate in steps.ask])
    return steps


def _steps_for(run: RunView, item: WorkItem, steps: Steps) -> None:
    entry = run.tasks.get(item.id)
    if not item.is_held and not (entry and entry.state == State.OPEN and run.is_outdated(item.id)):
        return
    verdict = run.situation.check(item)
    if not verdict.waits:
        steps.release.append(item)
        return
    steps.ask += [(item, gate) for gate in verdict.ask]
    steps.reopen = dict.fromkeys(verdict.reopen, "") | steps.reopen
    for piece, key in verdict.send_back.items():
        reply = reply_of(run.tasks[key], run.stored.workspace)
        feedback = reply.text if reply else f"{BRIDGE_VOICE} Changes were requested."
        steps.reopen[piece] = "\n\n".join(filter(None, [steps.reopen.get(piece), feedback]))
        if piece == item.id:
            steps.release.append(item)
        if key == item.id and run.tasks[key] not in steps.acted_on:
            steps.acted_on.append(run.tasks[key])


def _keep_up(run: RunView, item: WorkItem, entry: RunTask) -> None:
    if entry.state == State.OPEN and (waiting := requests.dependants_of(run, item)).keys() - entry.standing.holds_back:
        actions.note_dependants(task_id=entry.task.id, dependants=waiting)
    # The engine gives the item no turn until its inputs are finished again, and this answer could not be used then.
    if entry.task.engine_due and entry.answers and run.is_outdated(item.id):
        verdict = run.situation.check(item)
        if verdict.waits and not verdict.send_back:
            actions.withdraw(task_id=entry.task.id, reason=BEING_CHANGED)
