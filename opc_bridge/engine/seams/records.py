"""Seams on the two places where the engine changes who must do what."""

from __future__ import annotations

from typing import Any

from opc_bridge import desk
from opc_bridge.engine import items
from opc_bridge.engine.registry import SeamGroup
from opc_bridge.engine.runs import live_runs, shadow_roles
from opc_bridge.signoffs import SignOffRefusal, check_edit
from opc_bridge.work_items import ENDED_PHASES, item_key

group = SeamGroup("Protect sign-offs")


@group.wrap(
    "opc.database.store:OPCStore._write_delegation_work_item",
    "Refuses any edit that gets round a sign-off, and records an answer as taken in the write that takes it.",
)
async def check_write(original: Any, store: Any, item: Any, **options: Any) -> Any:
    item_id, run = item.work_item_id, live_runs.get(item.run_id)
    if run and item.role_id in run.shadow_roles and not items.mark_of(item_id, item.metadata):
        item.metadata = {**item.metadata, **items.new_mark(item_id)}
    if (item.metadata or {}).get(items.REVISION):
        await _check_manager_edit(store, item)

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
        desk.call_later(lambda ledger: ledger.check_item(item_key(store.db_path, item_id)))
    return written


async def _check_manager_edit(store: Any, item: Any) -> None:
    stored = await store.get_delegation_work_item(item.work_item_id)
    if stored is None or stored.metadata.get(items.REVISION) == item.metadata[items.REVISION]:
        return
    before = {found.work_item_id: items.view(found) for found in await store.list_delegation_work_items(item.run_id)}
    edited = items.view(item)
    check_edit(before, edited)
    if edited.is_shadow and (item.role_id, item.kind) != (stored.role_id, stored.kind):
        raise SignOffRefusal("changing its role or its kind of work", stored.title, stored.role_id)
    if edited.is_shadow and edited.phase == "awaiting_human" and not edited.deleted:
        item.phase = type(item.phase).READY_FOR_REWORK  # So that it parks again, and its holder sees the new brief.


@group.wrap(
    "opc.layer2_organization.reorg_manager:ReorgManager.apply_reorg",
    "Refuses to reassign a shadow role's unfinished work, or to remove the role from under it.",
)
async def check_reorg(original: Any, manager: Any, proposal_id: str) -> Any:
    proposal = await manager.store.get_reorg_proposal(proposal_id)
    if proposal:
        changes = proposal.changeset
        reassigned = {change.task_id for change in changes.task_adjustments if change.action == "reassign"}
        changed_roles = {change.role_id for change in changes.role_changes if _takes_role_away(change)}
        roles = shadow_roles(manager.org_engine).ids
        for task in await manager.store.get_tasks(project_id=proposal.project_id):
            # An adjustment that names no task applies to all of them.
            if reassigned & {task.id, ""} or task.assigned_to in changed_roles:
                item = await items.find(manager.store, task.linked_work_item_id)
                if item and item.phase not in ENDED_PHASES and (item.is_shadow or item.role in roles):
                    raise SignOffRefusal("this reassignment", item.title, item.role)
    return await original(manager, proposal_id)


def _takes_role_away(change: Any) -> bool:
    return change.action in ("remove", "replace") or "preferred_external_agent" in change.role
