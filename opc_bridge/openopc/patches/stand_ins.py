"""Seams that keep the engine from answering for a shadow role."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc.items import NO_REWORK_CAP
from opc_bridge.openopc.patching import SeamGroup
from opc_bridge.openopc.tasks import REF, belongs_to_shadow_role

group = SeamGroup("Allow no stand-ins")


@group.wrap("opc.engine:OPCEngine._run_native_agent", "Keeps an LLM from speaking for the role, as in a meeting.")
async def refuse_to_speak(original: Any, engine: Any, task: Any) -> Any:
    if not belongs_to_shadow_role(engine, task):
        return await original(engine, task)
    from opc.core.models import TaskResult, TaskStatus

    return TaskResult(status=TaskStatus.FAILED, content="")  # A meeting records silence as an abstention.


@group.wrap(
    "opc.engine:OPCEngine._run_role_prompt_via_task_execution_agent",
    "Keeps any agent, native or external, from making the role's pre-delivery check.",
)
async def refuse_role_prompt(original: Any, engine: Any, source_task: Any, *args: Any, **kwargs: Any) -> Any:
    return None if belongs_to_shadow_role(engine, source_task) else await original(engine, source_task, *args, **kwargs)


@group.wrap(
    "opc.layer2_organization.company_mode:CompanyWorkItemExecutor._finalize_review_work_item",
    "Applies only a real verdict. The engine approves work after three turns without one.",
)
async def apply_real_verdict(original: Any, executor: Any, review_task: Any) -> Any:
    if review_task.metadata.get(REF, {}).get("task_id") != review_task.id:
        return await original(executor, review_task)
    result = review_task.result or {}
    if not (result.get("artifacts") or {}).get("review_verdict"):
        return None
    # With these the engine neither approves a sixth rejection, nor rejects an approval over the wording of a report.
    review_task.metadata.update(NO_REWORK_CAP, review_evidence={"output_paths": ["reviewed by the role's holder"]})
    return await original(executor, review_task)
