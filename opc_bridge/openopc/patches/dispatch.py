"""Makes waiting free: a parked item holds no seat and no dispatcher, and its run starts again without a checkpoint."""

from __future__ import annotations

import asyncio
import inspect
from dataclasses import replace
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc import items
from opc_bridge.openopc.database import EngineDatabase, Run
from opc_bridge.openopc.moves import release, settle
from opc_bridge.openopc.patches import owner
from opc_bridge.openopc.patches.messages import prepare_for_shadow_roles
from opc_bridge.openopc.patching import ENGINE, EXECUTOR, Need, has_leases, patches
from opc_bridge.openopc.plans import PlanReader
from opc_bridge.openopc.questions import workspace_of
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import (
    LiveRun,
    database_of,
    keeps_its_org,
    live_runs,
    org_id_of,
    plain_runs,
    policy_for,
    read_engine,
    shadow_roles,
    tasks_to_release,
)
from opc_bridge.openopc.runtime_tasks import has_been_parked, is_parking, ref_for, run_id_of
from opc_bridge.openopc.schema import CORPORATE, SEAT_FREE, SEAT_TAKEN, Checkpoint, MessageKey, Phase, TaskKey
from opc_bridge.tasks import threads
from shadow_tasks.signoffs.terms import DELIVERY

patches.calls(
    f"{ENGINE}._load_company_runtime_snapshot",
    f"{ENGINE}._reregister_company_runtime_children",
    f"{ENGINE}._execute_company_mode",
    f"{EXECUTOR}._emit_progress",
)


@patches.wrap(
    f"{ENGINE}._maybe_resume_checkpoint",
    "Starts an idle run's dispatcher on the bridge's message. AutoSwarm 1.0 keeps no checkpoint for a parked item.",
)
async def resume_run(original: Any, engine: Any, text: str, session_id: Any = None, *args: Any, **kwargs: Any) -> Any:
    answered = str((kwargs.get("reply_metadata") or {}).get(MessageKey.CHECKPOINT) or "")
    if not answered.startswith(Checkpoint.RUN_PREFIX):
        return await original(engine, text, session_id, *args, **kwargs)
    load = engine._load_company_runtime_snapshot
    run_id = answered.removeprefix(Checkpoint.RUN_PREFIX)
    one_run = {"delegation_run_id": run_id} if "delegation_run_id" in inspect.signature(load).parameters else {}
    plan, tasks = await load(session_id, **one_run) or (None, [])
    # Given None, the engine would pass the message to the top role as a request from the owner.
    if not (tasks := [task for task in tasks if run_id_of(task) == run_id]):
        return f"{BRIDGE_VOICE} The run is no longer there."
    engine._reregister_company_runtime_children(tasks, checkpoint_session_id=session_id)
    return await engine._execute_company_mode(tasks, plan) or ""


@patches.wrap(
    f"{EXECUTOR}._execute_multi_team_org_scoped",
    "Allows a run one dispatcher at a time, under its own organisation, and gives answered items another turn.",
)
async def dispatch_alone(original: Any, executor: Any, plan: Any, tasks: list[Any]) -> Any:
    if not (run_id := next(filter(None, map(run_id_of, tasks)), "")):
        return await original(executor, plan, tasks)
    await _check_org(executor, run_id)
    roles = await shadow_roles(executor.org_engine, executor.store, run_id)
    for problem in roles.problems:
        await executor._emit_progress(f"{BRIDGE_VOICE} {problem}", task_id=tasks[0].id)
    watched = bool(roles.ids) or any(map(has_been_parked, tasks))
    if not (watched or threads.database_exists()):
        return await original(executor, plan, tasks)
    first = next((task for task in tasks if task.linked_work_item_id), tasks[0])
    run = LiveRun(roles.ids, executor, replace(ref_for(executor.seat_executor.host, first), run_id=run_id))
    # A held item may be all that is left of a gate that has been removed.
    if watched := await _has_gates(run, first) or watched or await _has_held_items(executor.store, tasks):
        await prepare_for_shadow_roles()

    # Org mode builds an engine for each message, and a second dispatcher would mark work in flight as interrupted.
    while other := live_runs.get(run_id):
        other.wake.set()
        await other.ended.wait()
        tasks = [await executor.store.get_task(task.id) or task for task in tasks]
    (live_runs if watched else plain_runs)[run_id] = run
    plans = records_of(run.engine.opc_home).open_plans
    plans[run_id] = PlanReader(
        database_of(executor.store).path, run_id, first.project_id, str(workspace_of(run.engine, first))
    )
    try:
        if watched:
            await _clear_remains_of_crash(executor.store, run_id)
            run.has_parked = any(task.status.value == Phase.AWAITING_HUMAN or has_been_parked(task) for task in tasks)
            if run.has_parked:
                await settle(run)
        for task_id in tasks_to_release.pop(run_id, ()):
            await release(run, task_id)
        reply = await original(executor, plan, tasks)
        return await owner.with_our_words(run, reply) if run_id in live_runs else reply
    finally:
        for registry in (live_runs, plain_runs):
            registry.pop(run_id, None)
        if reader := plans.pop(run_id, None):
            reader.close()
        run.ended.set()


async def watched_run(task: Any) -> LiveRun | None:
    """The task's run, if its turns are checked. They are from the moment that a gate or a signer concerns it."""
    run_id = run_id_of(task)
    if (run := plain_runs.get(run_id)) and await _has_gates(run, task):
        await prepare_for_shadow_roles()
        live_runs[run_id] = run
        plain_runs.pop(run_id, None)
    return live_runs.get(run_id)


async def _has_gates(run: LiveRun, task: Any) -> bool:
    try:
        policy = await policy_for(task.project_id)
    except Exception:
        return True  # Nobody can tell. The check meets the same fault, and holds each turn until it passes.
    run.adopt(policy.signers)
    gated = {gate.before for gate in policy.gates}
    return bool(run.shadow_roles or gated & {DELIVERY, task.assigned_to} or any(map(run.has_role, policy.gated_roles)))


async def _has_held_items(store: Any, tasks: list[Any]) -> bool:
    waiting = (task for task in tasks if task.status.value == Phase.AWAITING_HUMAN)
    return any([await items.parked_item_of(store, task) for task in waiting])


async def _check_org(executor: Any, run_id: str) -> None:
    """Most messages are sent to the right organisation beforehand. A channel's, or one after the run's end, is not."""
    org = executor.org_engine

    def foreign_run(database: EngineDatabase) -> Run | None:
        run = database.run(run_id)
        return run if run and run.org != org_id_of(org) and keeps_its_org(database, run, org.opc_home) else None

    if getattr(org, "opc_home", None) and (run := await asyncio.to_thread(read_engine, executor.store, foreign_run)):
        flags = "--mode company" if run.org == CORPORATE else f"--mode org --org {run.org}"
        raise ValueError(
            f"{BRIDGE_VOICE} This run belongs to the organisation {run.org}, and another's roles must not do its "
            f"work. Send the message again with {flags}."
        )


async def _clear_remains_of_crash(store: Any, run_id: str) -> None:
    """No turn is running when this is called."""
    if has_leases():
        # Taking the lease frees the seats. But a task whose claim was swept keeps the dead controller's token, and
        # every dispatcher would stop at it.
        await asyncio.to_thread(database_of(store).drop_dead_tokens, run_id)
        return
    # A crash just after a turn's last write leaves its seat taken for good.
    for seat in await store.list_delegation_role_sessions(run_id):
        if seat.status == SEAT_TAKEN:
            await store.update_delegation_role_session(seat.role_session_id, status=SEAT_FREE, focused_work_item_id="")


@patches.wrap(
    f"{EXECUTOR}._run_claimed_work_item",
    "Notes whose turn is starting, holds back an answer until it ends, and then checks what is parked again.",
)
async def track_turn(original: Any, executor: Any, session: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    run_id = run_id_of(task)
    if not (run := live_runs.get(run_id) or plain_runs.get(run_id)):
        return await original(executor, session, task, *args, **kwargs)
    item = await items.find(executor.store, task.linked_work_item_id) if run_id in live_runs else None
    run.roles_in_turn[task.id] = item.role if item else task.assigned_to
    try:
        result = await original(executor, session, task, *args, **kwargs)
    finally:
        run.roles_in_turn.pop(task.id, None)
        run.answers.pop(task.linked_work_item_id, None)
        run.checks.pop(task.linked_work_item_id, None)
        run.turns_since_tick.add(task.id)
    run.has_parked |= result is not None and result.status.value == Phase.AWAITING_HUMAN
    if run.has_parked and run_id in live_runs:
        await settle(run)
    return result


@patches.wrap(
    f"{EXECUTOR}._sync_task_projection_from_work_items",
    "Keeps the dispatcher from saving its older copy of a task over the result of a turn that took under a tick.",
    Need.OPTIONAL,
)
async def project_onto_fresh_tasks(original: Any, executor: Any, tasks: list[Any], *args: Any, **kwargs: Any) -> Any:
    if run := live_runs.get(next(filter(None, map(run_id_of, tasks)), "")):
        played, run.turns_since_tick = run.turns_since_tick | run.roles_in_turn.keys(), set()
        for task in tasks:
            if task.id in played and (stored := await executor.store.get_task(task.id)):
                vars(task).update(vars(stored))
    return await original(executor, tasks, *args, **kwargs)


@patches.wrap(
    "opc.layer2_organization.company_runtime:CompanyRuntime.complete_claim",
    "Frees the role's only seat, so that its other items can park too.",
)
async def free_seat(original: Any, runtime: Any, session: Any, task: Any, result: Any = None) -> Any:
    run = live_runs.get(run_id_of(task))
    if not (is_parking(task) or (run and "held" in run.checks.get(task.linked_work_item_id, ()))):
        return await original(runtime, session, task, result=result)
    status = task.status
    task.status = type(status)(Phase.IN_REVIEW)  # The one waiting status that does not keep the seat.
    task.metadata[TaskKey.QUIET_TURN] = True  # Or the manager is told that the work is complete.
    try:
        return await original(runtime, session, task, result=result)
    finally:
        task.status = status
        del task.metadata[TaskKey.QUIET_TURN]
