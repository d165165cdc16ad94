"""Seams that send a shadow role's turns to its holder, and its answers to the roles that come next."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import SeamGroup
from opc_bridge.openopc.tasks import belongs_to_shadow_role

ENGINE = "opc.engine:OPCEngine"
CLIPPED = "dependency deliverable preview truncated"

group = SeamGroup(
    "Route turns",
    uses=(
        f"{ENGINE}._resolve_external_workspace",
        f"{ENGINE}._release_work_item_human_wait",
        f"{ENGINE}._save_task_pause_checkpoint",
        f"{ENGINE}.get_active_company_runtime_suspend_checkpoint",
        "opc.core.active_task_runs:ActiveTaskRunRegistry.is_active",
        "opc.layer2_organization.comms:resolve_layout",
        "opc.layer2_organization.comms:read_message",
        "opc.layer2_organization.comms:mark_seen",
        "opc.layer2_organization.work_item_transition:transition_work_item",
    ),
)


@group.wrap(f"{ENGINE}._run_task_once", "Parks a shadow role's turn, or returns its answer. An adapter cannot wait.")
async def route_turn(original: Any, engine: Any, task: Any) -> Any:
    if not belongs_to_shadow_role(engine, task):
        return await original(engine, task)
    from opc_bridge.openopc.turns import take_turn  # Needs engine names that are checked only at install.

    return await take_turn(engine, task)


@group.wrap(
    "opc.layer1_perception.context_assembler:ContextAssembler.build_team_deliverables_context",
    "Gives the next role a shadow role's whole text, which the engine clips at 1,200 characters.",
)
async def add_whole_text(original: Any, assembler: Any, task: Any) -> Any:
    context = await original(assembler, task)
    if CLIPPED in context:
        for item_id in task.metadata["dependency_work_item_ids"]:
            item = await items.find(assembler.store, item_id)
            if item and item.is_shadow and item.output not in context:
                context += f"\n### The whole deliverable of {item.role}: {item.title}\n{item.output}\n"
    return context
