"""Sends a shadow role's turns to its holder and its answers to the next roles, and lets nothing else speak for it."""

from __future__ import annotations

import logging
from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import ENGINE, EXECUTOR, patches
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import shadow_role_of, shadow_roles
from opc_bridge.openopc.runtime_tasks import has_been_parked, is_parking, run_id_of
from opc_bridge.openopc.schema import NO_REWORK_CAP, ItemKey, ResultKey, TaskKey

CLIPPED = "dependency deliverable preview truncated"
TRANSITIONS = "opc.layer2_organization.work_item_transition"

logger = logging.getLogger(__name__)
patches.calls(
    f"{ENGINE}._resolve_external_workspace",
    f"{TRANSITIONS}:transition_work_item",
    f"{TRANSITIONS}:transition_work_item_from_task",
    *(f"opc.layer2_organization.comms:{name}" for name in ("resolve_layout", "read_message", "mark_seen")),
)


@patches.wrap(f"{ENGINE}._run_task_once", "Parks a shadow role's turn, or returns its answer. An adapter cannot wait.")
async def route_turn(original: Any, engine: Any, task: Any) -> Any:
    if not (role := await shadow_role_of(engine, task)):
        return await original(engine, task)
    from opc_bridge.openopc import results, turns

    task.assigned_to = role
    try:
        return await turns.play(engine, task)
    except Exception as error:
        if not is_parking(task):
            raise
        logger.exception("OpenOPC Shadow could not take the turn %r", task.title)
        records_of(engine.opc_home).note_failed_park()
        return results.waiting(task, f'"{task.title}" waits for role {role}, but cannot reach it yet: {error}')


@patches.wrap(f"{ENGINE}._run_native_agent", "Keeps an LLM from speaking for the role, as in a meeting.")
async def refuse_to_speak(original: Any, engine: Any, task: Any) -> Any:
    if not await shadow_role_of(engine, task):
        return await original(engine, task)
    from opc_bridge.openopc import results

    return results.silence()


@patches.wrap(
    f"{ENGINE}._run_role_prompt_via_task_execution_agent",
    "Keeps any agent, native or external, from making the role's pre-delivery check.",
)
async def refuse_role_prompt(original: Any, engine: Any, source_task: Any, *args: Any, **kwargs: Any) -> Any:
    return None if await shadow_role_of(engine, source_task) else await original(engine, source_task, *args, **kwargs)


@patches.wrap(
    f"{EXECUTOR}._finalize_review_work_item",
    "Applies only a real verdict. The engine approves work after three turns without one.",
)
async def apply_real_verdict(original: Any, executor: Any, review_task: Any) -> Any:
    if not has_been_parked(review_task):
        return await original(executor, review_task)
    if not ((review_task.result or {}).get("artifacts") or {}).get(ResultKey.VERDICT):
        return None
    # With these the engine neither approves a sixth rejection, nor rejects an approval over the wording of a report.
    review_task.metadata |= {**NO_REWORK_CAP, TaskKey.REVIEW_EVIDENCE: {"output_paths": ["reviewed by its holder"]}}
    return await original(executor, review_task)


@patches.wrap(
    "opc.layer1_perception.context_assembler:ContextAssembler.build_team_deliverables_context",
    "Gives the next role a shadow role's whole text, which the engine clips at 1,200 characters.",
)
async def add_whole_text(original: Any, assembler: Any, task: Any) -> Any:
    context = await original(assembler, task)
    if CLIPPED in context:
        for item_id in task.metadata[ItemKey.DEPENDS_ON]:
            item = await items.find(assembler.store, item_id)
            if item and item.is_shadow and item.output not in context:
                context += f"\n### The whole deliverable of {item.role}: {item.title}\n{item.output}\n"
    return context


@patches.wrap(
    "opc.layer2_organization.communication:CommunicationManager._validate_blocking_recipients_ready",
    "Keeps an AI from waiting for a shadow role's reply to mail, which would never come.",
)
async def refuse_to_wait_for_mail(original: Any, post: Any, task: Any, to_agents: list[str]) -> Any:
    if held := (await shadow_roles(post.org_engine, post.store, run_id_of(task))).ids.intersection(to_agents):
        raise ValueError(
            f"Role {min(held)} is held by a person or a remote worker, who sees mail but cannot reply to it. "
            "Send the message without waiting, or ask your manager to give that role a work item."
        )
    return await original(post, task, to_agents)
