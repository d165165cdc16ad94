"""Keeps a reorganisation or a new name from taking work away from a shadow role, or out from behind a gate."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import Need, patches
from opc_bridge.openopc.runs import policy_for
from opc_bridge.tasks import threads
from shadow_tasks.signoffs.edits import SignOffRefusal
from shadow_tasks.signoffs.plan import ENDED

REORGS = "opc.layer2_organization.reorg_manager:ReorgManager"
REMOVALS = ("remove", "replace")


@patches.wrap(f"{REORGS}.apply_reorg", "Refuses to reassign a shadow role's unfinished work, or to remove the role.")
async def check_approved_proposal(original: Any, manager: Any, proposal_id: str) -> Any:
    if proposal := await manager.store.get_reorg_proposal(proposal_id):
        await _check_reorg(manager, proposal.project_id, proposal.changeset)
    return await original(manager, proposal_id)


@patches.wrap(f"{REORGS}._build_migration_plan", "Refuses the same earlier, when it is proposed.", Need.OPTIONAL)
async def check_proposal(original: Any, manager: Any, *, project_id: str, changeset: Any, **options: Any) -> Any:
    await _check_reorg(manager, project_id, changeset)
    return await original(manager, project_id=project_id, changeset=changeset, **options)


@patches.wrap(
    "opc.plugins.office_ui.services.project:ProjectService.rename",
    "Gives a project's gates to its new name.",
    Need.OPTIONAL,
)
async def rename_with_gates(original: Any, service: Any, old_project_id: str, new_project_id: str) -> Any:
    if not threads.database_exists():
        return await original(service, old_project_id, new_project_id)
    await threads.open_database()
    from shadow_tasks.signoffs.gates import copy_gates

    result = await original(service, old_project_id, new_project_id)
    await threads.run(copy_gates, project=old_project_id.strip(), renamed=new_project_id.strip())
    return result


async def _check_reorg(manager: Any, project_id: str, changes: Any) -> None:
    removed = {change.role_id for change in changes.role_changes if change.action in REMOVALS}
    if removed and threads.database_exists():
        policy = await policy_for(project_id)
        if named := removed & (policy.gated_roles | policy.signers):
            raise ValueError(
                f"Refused: role {min(named)} signs off, or has a gate before it. "
                "An administrator must change that in OpenOPC Shadow before the role can go."
            )
    reassigned = {change.task_id or None for change in changes.task_adjustments if change.action == "reassign"}
    changed_roles = {change.role_id for change in changes.role_changes if _takes_role_away(change)}
    for task in await manager.store.get_tasks(project_id=project_id):
        # An adjustment that names no task applies to all of them.
        if task.linked_work_item_id and (reassigned & {task.id, None} or task.assigned_to in changed_roles):
            item = await items.find(manager.store, task.linked_work_item_id)
            if item and item.is_shadow and item.stage not in ENDED:
                raise SignOffRefusal("this reassignment", item.title, item.role)


def _takes_role_away(change: Any) -> bool:
    return change.action in REMOVALS or "preferred_external_agent" in change.role
