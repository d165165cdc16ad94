"""For AutoSwarm 1.0, where a run's controller holds a lease, and writes work items with SQL of its own.

These were written from that engine's source, and are tested on a shim that imposes its rules.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc import items
from opc_bridge.openopc.lease_errors import LeaseLost, as_ordinary_errors
from opc_bridge.openopc.patches import writes
from opc_bridge.openopc.patching import ENGINE, STORE, Need, patches
from opc_bridge.openopc.roles import find_shadow_roles
from opc_bridge.openopc.runs import live_runs, shadow_roles
from opc_bridge.openopc.runtime_tasks import run_id_of
from opc_bridge.openopc.schema import TaskKey

wrap = partial(patches.wrap, need=Need.WITH_LEASES)


def _name_of(phase: Any) -> str:
    return str(getattr(phase, "value", phase) or "")


@wrap(f"{STORE}.transition_claimed_work_item_and_task_for_controller", "Records a receipt in the move that takes it.")
async def record_in_transition(
    original: Any, store: Any, item_id: str, *, task: Any, target_phase: Any, metadata_updates: Any = None, **more: Any
) -> Any:
    move = partial(original, store, item_id, task=task, target_phase=target_phase, **more)
    if run_id_of(task) not in live_runs or not (item := await store.get_delegation_work_item(item_id)):
        return await move(metadata_updates=metadata_updates)
    try:
        return await move(metadata_updates=(metadata_updates or {}) | writes.additions(item, _name_of(target_phase)))
    finally:  # It can raise after it has committed.
        writes.update_task_later(store, item, _name_of(target_phase))


@wrap(
    f"{STORE}.execute_company_controller_authoritative_command",
    "Does the same for verdicts and reports, and marks the work that they add.",
)
async def record_in_command(
    original: Any, store: Any, context: Any, *, mutations: Any = (), insert_work_items: Any = (), **more: Any
) -> Any:
    mutations, moved = list(mutations), []
    if context.run_id in live_runs:
        for item in insert_work_items:
            writes.mark_new(item)
        for position, mutation in enumerate(mutations):
            if mutation.phase and (item := await store.get_delegation_work_item(mutation.work_item_id)):
                moved.append((item, phase := _name_of(mutation.phase)))
                updates = {**mutation.metadata_updates, **writes.additions(item, phase)}
                mutations[position] = replace(mutation, metadata_updates=updates)
    try:
        return await original(store, context, mutations=tuple(mutations), insert_work_items=insert_work_items, **more)
    finally:
        for item, phase in moved:
            writes.update_task_later(store, item, phase)


@wrap(f"{STORE}.append_delegated_work_items_atomically", "Marks a shadow role's items as a manager delegates them.")
async def mark_delegated(original: Any, store: Any, new_items: Any, **more: Any) -> Any:
    for item in new_items:
        writes.mark_new(item)
    return await original(store, new_items, **more)


@wrap(f"{STORE}.upsert_company_attention_work_item_for_controller", "Marks a shadow role's turns for mail.")
async def mark_attention(original: Any, store: Any, candidate: Any, **more: Any) -> Any:
    writes.mark_new(candidate)
    return await original(store, candidate, **more)


@wrap(
    f"{STORE}.save_unclaimed_runtime_task_projection_for_company_controller",
    "Keeps the dispatcher going when a waiting task's kind of turn changes, which the store calls a lost lease.",
)
async def survive_refused_projection(original: Any, store: Any, task: Any, **lease: Any) -> None:
    if run_id_of(task) not in live_runs:
        await original(store, task, **lease)
        return
    # The task is saved when it is claimed, and each tick checks the lease for itself.
    with suppress(LeaseLost), as_ordinary_errors():
        await original(store, task, **lease)


@wrap(
    f"{ENGINE}._preserve_stable_waiting_task_after_restart",
    "Leaves a waiting task alone at a restart. Saving it under a dead lease would keep the engine from starting.",
)
async def leave_waiting_task(original: Any, engine: Any, task: Any, **options: Any) -> Any:
    if await items.parked_item_of(engine.store, task):
        return False
    leased = task.metadata.get(TaskKey.LEASE_TOKEN)
    if leased and (await shadow_roles(engine.org_engine, engine.store, run_id_of(task))).ids:
        return False
    return await original(engine, task, **options)


@wrap(f"{ENGINE}._apply_staffing_external_team_bindings", "Refuses an external team that would cover a shadow role.")
def refuse_covering_team(original: Any, engine: Any, *args: Any, **kwargs: Any) -> Any:
    teams, agents = original(engine, *args, **kwargs)
    if covered := {role for team in teams for role in team.covered_role_ids}:
        configured = {role.role_id: role.preferred_external_agent for role in engine.org_engine.list_agents()}
        if held := covered & find_shadow_roles(configured, engine.opc_home).ids:
            raise ValueError(f"{BRIDGE_VOICE} An external team cannot cover {min(held)}, which is a shadow role.")
    return teams, agents


@wrap(
    f"{ENGINE}._begin_company_recruitment_loop", "Refuses a team made up by an LLM in place of one with shadow roles."
)
async def refuse_adaptive_team(original: Any, engine: Any, *args: Any, adaptive_team: bool = False, **more: Any) -> Any:
    if adaptive_team and (held := (await shadow_roles(engine.org_engine)).ids):
        return (
            f"{BRIDGE_VOICE} An automatic team would leave out {', '.join(sorted(held))}, whose work must go to "
            "whoever holds the role. Run the organisation as it is configured."
        )
    return await original(engine, *args, adaptive_team=adaptive_team, **more)
