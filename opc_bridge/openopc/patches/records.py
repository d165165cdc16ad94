"""Seams on the places where the engine changes who must do what."""

from __future__ import annotations

from typing import Any

from opc_bridge.contract import ENDED_PHASES, WorkItem, item_key
from opc_bridge.openopc import items
from opc_bridge.openopc.patching import SeamGroup
from opc_bridge.openopc.runs import live_runs
from opc_bridge.openopc.tasks import real_path
from opc_bridge.signoffs import SignOffRefusal, check_edit, lacks_sign_off
from opc_bridge.tasks import threads

REORGS = "opc.layer2_organization.reorg_manager:ReorgManager"

group = SeamGroup("Protect sign-offs")


@group.wrap(
    "opc.database.store:OPCStore._write_delegation_work_item",
    "Refuses any edit that gets round a sign-off, and records an answer as taken in the write that takes it.",
)
async def check_write(original: Any, store: Any, item: Any, **options: Any) -> Any:
    item_id, run = item.work_item_id, live_runs.get(item.run_id)
    if run:
        item.metadata = {**item.metadata, items.PINNED_ROLES: sorted(run.shadow_roles)}
    if run and item.role_id in run.shadow_roles and not items.mark_of(item_id, item.metadata):
        item.metadata = {**item.metadata, **items.new_mark(item_id)}
        _make_false_housekeeping_work(item)
    if (item.metadata or {}).get(items.REVISION):
        await _check_manager_edit(store, item)
    if (item.metadata or {}).get(items.SETTLEMENT) and item.phase.value in ("ready", "ready_for_rework"):
        await _keep_waiting_for_sign_off(store, item)

    handover = run.handovers.get(item_id) if run else None
    taken = handover is not None and item.phase.value in handover.taken_in
    if handover and taken:
        item.metadata = {
            **item.metadata,
            **items.new_mark(item_id),
            **items.receipt(item_id, handover.turn, item.metadata),
        }
    written = await original(store, item, **options)
    if items.mark_of(item_id, item.metadata) and (taken or item.phase.value in ENDED_PHASES):
        threads.call_later(lambda ledger: ledger.check_item(item_key(real_path(store.db_path), item_id)))
    return written


def _make_false_housekeeping_work(item: Any) -> None:
    """A manager can call any work self-evolution. The engine would then take nothing but a list of patches for it."""
    if not item.metadata.get(items.EVOLUTION) and item.metadata.pop("self_evolution_work_item", False):
        item.kind = item.metadata["work_kind"] = item.metadata["work_item_turn_type"] = "execute"


async def _keep_waiting_for_sign_off(store: Any, item: Any) -> None:
    """The engine starts a summary or a delivery even if its inputs failed, and a manager can call any work one."""
    stored = await store.get_delegation_work_item(item.work_item_id)
    waiting = stored and stored.phase.value == "waiting_dependencies"
    if waiting and lacks_sign_off(await _items_of(store, item.run_id), item.work_item_id):
        vars(item).update(vars(stored), metadata={**stored.metadata, "work_kind": "execute"})


async def _items_of(store: Any, run_id: str) -> dict[str, WorkItem]:
    return {found.work_item_id: items.view(found) for found in await store.list_delegation_work_items(run_id)}


async def _check_manager_edit(store: Any, item: Any) -> None:
    stored = await store.get_delegation_work_item(item.work_item_id)
    if stored is None or stored.metadata.get(items.REVISION) == item.metadata[items.REVISION]:
        return
    edited = items.view(item)
    check_edit(await _items_of(store, item.run_id), edited)
    if edited.is_shadow and (item.role_id, item.kind) != (stored.role_id, stored.kind):
        raise SignOffRefusal("changing its role or its kind of work", stored.title, stored.role_id)
    if edited.is_shadow and edited.phase in ("awaiting_human", "awaiting_manager_review") and not edited.deleted:
        item.phase = type(item.phase).READY_FOR_REWORK  # So that it parks again, and its holder sees the new brief.


@group.wrap(
    f"{REORGS}._build_migration_plan",
    "Refuses a proposal to reassign a shadow role's unfinished work, or to remove the role from under it.",
)
async def check_proposal(original: Any, manager: Any, *, project_id: str, changeset: Any, **options: Any) -> Any:
    await _check_reorg(manager, project_id, changeset)
    return await original(manager, project_id=project_id, changeset=changeset, **options)


@group.wrap(f"{REORGS}.apply_reorg", "Does the same for work that has appeared since the proposal.")
async def check_approved_proposal(original: Any, manager: Any, proposal_id: str) -> Any:
    if proposal := await manager.store.get_reorg_proposal(proposal_id):
        await _check_reorg(manager, proposal.project_id, proposal.changeset)
    return await original(manager, proposal_id)


async def _check_reorg(manager: Any, project_id: str, changes: Any) -> None:
    reassigned = {change.task_id or None for change in changes.task_adjustments if change.action == "reassign"}
    changed_roles = {change.role_id for change in changes.role_changes if _takes_role_away(change)}
    for task in await manager.store.get_tasks(project_id=project_id):
        # An adjustment that names no task applies to all of them.
        if task.linked_work_item_id and (reassigned & {task.id, None} or task.assigned_to in changed_roles):
            item = await items.find(manager.store, task.linked_work_item_id)
            if item and item.is_shadow and item.phase not in ENDED_PHASES:
                raise SignOffRefusal("this reassignment", item.title, item.role)


def _takes_role_away(change: Any) -> bool:
    return change.action in ("remove", "replace") or "preferred_external_agent" in change.role
