"""Checks each turn, sends a shadow role's to its holder, and lets nothing else speak for that role."""

from __future__ import annotations

from functools import partial
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc.patches.dispatch import watched_run
from opc_bridge.openopc.patching import ENGINE, EXECUTOR, Need, patches
from opc_bridge.openopc.runs import ai_turn, live_runs, needs_clearing, shadow_role_of, shadow_roles
from opc_bridge.openopc.runtime_tasks import has_been_parked, run_id_of
from opc_bridge.openopc.schema import NO_REWORK_CAP, ResultKey, TaskKey

TRANSITIONS = "opc.layer2_organization.work_item_transition"

patches.calls(
    f"{ENGINE}._resolve_external_workspace",
    f"{TRANSITIONS}:transition_work_item",
    f"{TRANSITIONS}:transition_work_item_from_task",
    *(f"opc.layer2_organization.comms:{name}" for name in ("resolve_layout", "read_message", "mark_seen")),
)


@patches.wrap(
    f"{ENGINE}._run_task_once",
    "Asks whether the turn may start. Then parks a shadow role's, or returns its answer. An adapter cannot wait.",
)
async def route_turn(original: Any, engine: Any, task: Any) -> Any:
    run = await watched_run(task) if task.linked_work_item_id else None
    if (role := await shadow_role_of(engine, task)) or run:
        from opc_bridge.openopc.turns import Turn

        return await Turn(engine, task, run, partial(original, engine, task)).play(role)
    if await needs_clearing(task):
        from opc_bridge.openopc import results

        task.retry_count = task.max_retries
        return results.silence(
            f"{BRIDGE_VOICE} Role {task.assigned_to} may act only on a work item of a company's run."
        )
    return await original(engine, task)


async def _may_not_speak(engine: Any, task: Any) -> bool:
    if (turn := ai_turn.get()) and turn.task_id == task.id:
        return False
    return bool(await shadow_role_of(engine, task)) or await needs_clearing(task)


@patches.wrap(f"{ENGINE}._run_native_agent", "Keeps an LLM from speaking for a shadow or gated role, as in a meeting.")
async def refuse_to_speak(original: Any, engine: Any, task: Any) -> Any:
    if not await _may_not_speak(engine, task):
        return await original(engine, task)
    from opc_bridge.openopc import results

    return results.silence()


@patches.wrap(
    f"{ENGINE}._run_role_prompt_via_task_execution_agent",
    "Keeps any agent, native or external, from making such a role's pre-delivery check.",
)
async def refuse_role_prompt(original: Any, engine: Any, source_task: Any, *args: Any, **kwargs: Any) -> Any:
    return None if await _may_not_speak(engine, source_task) else await original(engine, source_task, *args, **kwargs)


@patches.wrap(
    f"{EXECUTOR}._finalize_review_work_item",
    "Applies only a real verdict. The engine approves work after three turns without one.",
)
async def apply_real_verdict(original: Any, executor: Any, review_task: Any) -> Any:
    run = live_runs.get(run_id_of(review_task))
    if run and run.checks.get(review_task.linked_work_item_id, {}).keys() & {"held", "refused"}:
        return None
    if not has_been_parked(review_task):
        return await original(executor, review_task)
    if not ((review_task.result or {}).get("artifacts") or {}).get(ResultKey.VERDICT):
        return None
    # With these the engine neither approves a sixth rejection, nor rejects an approval over the wording of a report.
    review_task.metadata |= {**NO_REWORK_CAP, TaskKey.REVIEW_EVIDENCE: {"output_paths": ["reviewed by its holder"]}}
    return await original(executor, review_task)


@patches.wrap(
    "opc.layer1_perception.context_assembler:ContextAssembler.build_team_deliverables_context",
    "Gives an AI people's decisions whole, with what they signed. The engine clips each at 1,200 characters.",
)
async def add_decisions(original: Any, assembler: Any, task: Any) -> Any:
    context, turn = await original(assembler, task), ai_turn.get()
    return f"{context}\n{turn.decisions}\n" if turn and turn.task_id == task.id and turn.decisions else context


@patches.wrap(
    "opc.layer4_tools.collaboration:_resolve_dependency_specs",
    "Lets a manager make new work wait for a sign-off that an earlier turn planned.",
    Need.OPTIONAL,
)
def find_earlier_sign_off(original: Any, specs: Any, *, work_item_ids: Any, **indexes: Any) -> Any:
    earlier = [item for item in turn.plan.values() if item.is_shadow] if (turn := ai_turn.get()) else []

    def resolve(spec: dict[str, str]) -> Any:
        try:
            return original([spec], work_item_ids=work_item_ids, **indexes)
        except ValueError:
            named = [one for one in earlier if spec["value"] in (one.id, one.scope, one.role) and not one.deleted]
            if len(named) != 1:
                raise
            return original(
                [spec | {"kind": "work_item_id", "value": named[0].id}], work_item_ids={named[0].id}, **indexes
            )

    return [record for spec in specs for record in resolve(spec)]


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
    if waiting := (turn.waiting_roles if (turn := ai_turn.get()) else frozenset()).intersection(to_agents):
        raise ValueError(
            f"Role {min(waiting)} waits for a sign-off, and cannot reply yet. Send the message without waiting."
        )
    return await original(post, task, to_agents)
