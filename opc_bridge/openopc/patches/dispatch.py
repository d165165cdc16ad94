"""Seams that make waiting free: a parked item holds no seat and no dispatcher."""

from __future__ import annotations

import asyncio
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc import items, records
from opc_bridge.openopc.patching import SeamGroup
from opc_bridge.openopc.runs import LiveRun, live_runs, shadow_roles
from opc_bridge.openopc.tasks import AWAITED_TASK, OWNER_STOPPED, REF, STOPPED, is_parked, ref_for, run_id_of
from opc_bridge.resume.service import shadow_in_use

EXECUTOR = "opc.layer2_organization.company_mode:CompanyWorkItemExecutor"

group = SeamGroup(
    "Keep the run moving",
    uses=(f"{EXECUTOR}._dispatcher_wake", f"{EXECUTOR}._active_tasks", f"{EXECUTOR}._emit_progress"),
)


@group.wrap(f"{EXECUTOR}._execute_multi_team_org_scoped", "Allows a run one dispatcher at a time, and finds it.")
async def dispatch_alone(original: Any, executor: Any, plan: Any, tasks: list[Any]) -> Any:
    run_id = next(filter(None, map(run_id_of, tasks)), "")
    if not run_id:
        return await original(executor, plan, tasks)
    roles = shadow_roles(executor.org_engine)
    for problem in roles.problems:
        await executor._emit_progress(f"{BRIDGE_VOICE} {problem}", task_id=tasks[0].id)
    held = roles.ids
    if shadow_in_use():
        held |= await asyncio.to_thread(records.pinned_roles, executor.store.db_path, run_id)
    if not held and not any(map(is_parked, tasks)):
        return await original(executor, plan, tasks)

    # Org mode builds an engine for each message, and a second dispatcher would mark work in flight as interrupted.
    while other := live_runs.get(run_id):
        other.wake.set()
        await other.ended.wait()
        tasks = [await executor.store.get_task(task.id) or task for task in tasks]
    run = live_runs[run_id] = LiveRun(held, wake=executor._dispatcher_wake)
    try:
        # A crash just after a turn's last write leaves its seat taken for good, and the engine frees none.
        for seat in await executor.store.list_delegation_role_sessions(run_id):
            if seat.status == "running":
                await executor.store.update_delegation_role_session(
                    seat.role_session_id, status="idle", focused_work_item_id=""
                )
        return await original(executor, plan, tasks)
    finally:
        del live_runs[run_id]
        run.ended.set()


@group.wrap(
    "opc.layer2_organization.company_runtime:CompanyRuntime.complete_claim",
    "Frees the role's only seat, so that its other items can park too.",
)
async def free_seat(original: Any, runtime: Any, session: Any, task: Any, result: Any = None) -> Any:
    if not is_parked(task):
        return await original(runtime, session, task, result=result)
    status = task.status
    task.status = type(status).AWAITING_MANAGER_REVIEW  # The one waiting status that does not keep the seat.
    task.metadata["synthetic_inbox_turn"] = True  # Or the manager is told that the work is complete.
    try:
        return await original(runtime, session, task, result=result)
    finally:
        task.status = status
        del task.metadata["synthetic_inbox_turn"]


@group.wrap(
    f"{EXECUTOR}._run_claimed_work_item", "Notes whose turn is starting, and holds back an answer until it ends."
)
async def track_turn(original: Any, executor: Any, session: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    run = live_runs.get(run_id_of(task))
    if run is None:
        return await original(executor, session, task, *args, **kwargs)
    item = await items.find(executor.store, task.linked_work_item_id)
    role = item.role if item else task.assigned_to
    if role in run.shadow_roles:  # Saved as the turn starts, so that a host finds it after a crash.
        task.metadata[REF] = ref_for(executor.seat_executor.host, task).to_json()
    run.roles_in_turn[task.id] = role
    try:
        return await original(executor, session, task, *args, **kwargs)
    finally:
        del run.roles_in_turn[task.id]
        run.handovers.pop(task.linked_work_item_id, None)


@group.wrap(f"{EXECUTOR}._pending_checkpoint_task_ids", "Ends the owner's turn at once when only a review is parked.")
async def count_reviewed_work_as_parked(original: Any, executor: Any, project_id: str) -> Any:
    parked = await original(executor, project_id)
    return parked | {
        task.metadata[AWAITED_TASK]
        for task in executor._active_tasks
        if is_parked(task) and task.metadata.get(AWAITED_TASK)
    }


@group.wrap("opc.engine:OPCEngine.suspend_company_runtime", "Tells the owner's Stop from a crash after a restart.")
async def remember_stop(original: Any, engine: Any, **kwargs: Any) -> Any:
    stopped = await original(engine, **kwargs)
    # The engine keeps a restart's checkpoint in place of the Stop, and the bridge continues from those.
    if stopped and stopped["checkpoint_type"] != kwargs.get("checkpoint_type", STOPPED) == STOPPED:
        checkpoint = await engine.get_active_company_runtime_suspend_checkpoint(stopped["session_id"])
        checkpoint.payload = {**checkpoint.payload, OWNER_STOPPED: True}
        await engine.store.save_execution_checkpoint(checkpoint)
    return stopped


@group.wrap(
    "opc.engine:OPCEngine._prepare_company_runtime_tasks_for_resume",
    "Keeps a run that is continued for the second time from putting an answered item back to waiting.",
)
async def keep_phases(original: Any, engine: Any, tasks: list[Any], payload: Any, **options: Any) -> Any:
    # The checkpoint still has the phases from when the run first halted, and the engine would restore those.
    snapshots = [task.get("work_item") or {} for task in payload.get("task_snapshots") or ()]
    for snapshot in [*snapshots, *(payload.get("active_work_items") or ())]:
        item = await items.find(engine.store, snapshot["work_item_id"]) if snapshot.get("work_item_id") else None
        if item and item.is_shadow:
            snapshot["phase"] = item.phase
    return await original(engine, tasks, payload, **options)


@group.wrap(
    "opc.layer2_organization.communication:CommunicationManager._validate_blocking_recipients_ready",
    "Keeps an AI from waiting for a shadow role's reply to mail, which would never come.",
)
async def refuse_to_wait_for_mail(original: Any, post: Any, task: Any, to_agents: list[str]) -> Any:
    if held := shadow_roles(post.org_engine).ids.intersection(to_agents):
        raise ValueError(
            f"Role {min(held)} is held by a person or a remote worker, who sees mail but cannot reply to it. "
            "Send the message without waiting, or ask your manager to give that role a work item."
        )
    return await original(post, task, to_agents)
