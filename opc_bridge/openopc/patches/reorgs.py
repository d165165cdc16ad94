"""Keeps a reorganisation from taking unfinished work away from a shadow role."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import Need, patches
from shadow_tasks.signoffs.edits import SignOffRefusal
from shadow_tasks.signoffs.plan import ENDED

REORGS = "opc.layer2_organization.reorg_manager:ReorgManager"


@patches.wrap(f"{REORGS}.apply_reorg", "Refuses to reassign a shadow role's unfinished work, or to remove the role.")
async def check_approved_proposal(original: Any, manager: Any, proposal_id: str) -> Any:
    if proposal := await manager.store.get_reorg_proposal(proposal_id):
        await _check_reorg(manager, proposal.project_id, proposal.changeset)
    return await original(manager, proposal_id)


@patches.wrap(f"{REORGS}._build_migration_plan", "Refuses the same earlier, when it is proposed.", Need.OPTIONAL)
async def check_proposal(original: Any, manager: Any, *, project_id: str, changeset: Any, **options: Any) -> Any:
    await _check_reorg(manager, project_id, changeset)
    return await original(manager, project_id=project_id, changeset=changeset, **options)


async def _check_reorg(manager: Any, project_id: str, changes: Any) -> None:
    reassigned = {change.task_id or None for change in changes.task_adjustments if change.action == "reassign"}
    changed_roles = {change.role_id for change in changes.role_changes if _takes_role_away(change)}
    for task in await manager.store.get_tasks(project_id=project_id):
        # An adjustment that names no task applies to all of them.
        if task.linked_work_item_id and (reassigned & {task.id, None} or task.assigned_to in changed_roles):
            item = await items.find(manager.store, task.linked_work_item_id)
            if item and item.is_shadow and item.stage not in ENDED:
                raise SignOffRefusal("this reassignment", item.title, item.role)


def _takes_role_away(change: Any) -> bool:
    return change.action in ("remove", "replace") or "preferred_external_agent" in change.role
