"""Gives a reply to the engine as the result of a turn."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opc.core.models import Phase, TaskResult, TaskStatus
from opc.layer2_organization import work_item_transition

from opc_bridge.contract import Question, Reply
from opc_bridge.openopc.runs import Handover, live_runs
from opc_bridge.openopc.tasks import TAKEN_KEY

VERDICT = "review_verdict"

_DELIVERED = frozenset({"awaiting_manager_review", "approved", "awaiting_human", "waiting_for_children"})
_TAKEN_IN = {
    "decline": frozenset({"failed"}),
    "cancelled": frozenset({"failed"}),
    "delegate": _DELIVERED | {"running"},  # The write that ties the new work to its manager's item.
}


def as_text(text: str, files: Sequence[Path] = (), **artifacts: Any) -> TaskResult:
    """A finished turn whose text is only text.

    The engine searches a result for JSON under each of these keys, unless the artifacts already have that key.
    """
    inert: dict[str, Any] = {
        "artifact_index": [{"kind": "file", "label": file.name, "value": str(file)} for file in files],
        "delivery_package": None,
        "environment_manifest": {"tools_installed": []},
        "follow_up_actions": [],
        "runtime_plan": None,
        VERDICT: None,
    }
    return TaskResult(status=TaskStatus.DONE, content=text, artifacts=inert | artifacts)


async def hand_over(engine: Any, task: Any, question: Question, reply: Reply) -> TaskResult:
    ref, work = question.ref, question.item
    new_work = await _work_to_create(engine.store, question, reply) if reply.delegations else []
    if ref.item_id:
        handover = Handover(work.turn, _TAKEN_IN.get(reply.outcome, _DELIVERED))
        live_runs[ref.run_id].handovers[ref.item_id] = handover
    else:
        task.metadata[TAKEN_KEY] = ref.key

    if reply.outcome in ("decline", "cancelled"):
        return await _fail(engine.store, task, question, reply.text)
    if work.review_of:
        verdict = "reject" if reply.outcome == "reject" else "approve"
        return as_text(reply.text, reply.files, **{VERDICT: {VERDICT: verdict, "summary": reply.text}})
    if reply.outcome == "waived" and ref.item_id:  # There is no work for a manager to review, or to send back.
        await _end(engine.store, ref.item_id, Phase.APPROVED, reply.text)
    if new_work:
        await engine.tool_registry.get("delegate_work").func(items=new_work, planning_context=reply.text, task=task)
    elif question.reports:  # Without this the engine asks a manager twice more to delegate.
        return as_text(reply.text, reply.files, no_delegation_reason="The role's holder chose to answer directly.")
    return as_text(reply.text, reply.files)


async def _fail(store: Any, task: Any, question: Question, reason: str) -> TaskResult:
    if question.item.review_of:  # Work that nobody will review must not pass, or come back for review for ever.
        await _end(store, question.item.review_of, Phase.FAILED, reason)
    if question.ref.item_id:  # Where the manager's next turn reads it.
        await store.update_delegation_work_item(question.ref.item_id, deliverable_summary=reason, blocked_reason=reason)
    task.retry_count = task.max_retries  # A refusal is no accident to be tried again.
    return TaskResult(status=TaskStatus.FAILED, content=reason, artifacts={})


async def _end(store: Any, item_id: str, phase: Phase, text: str) -> None:
    await store.update_delegation_work_item(item_id, deliverable_summary=text)
    await work_item_transition.transition_work_item(
        store, item_id, target_phase=phase, reason="decided_by_shadow_staff"
    )


async def _work_to_create(store: Any, question: Question, reply: Reply) -> list[dict[str, Any]]:
    """Arguments for the engine's own tool, less what an attempt that crashed has already created."""
    work = question.item
    scopes = [f"shadow-turn-{work.turn.replace('.', '-')}-part-{number}" for number in range(len(reply.delegations))]
    created = {
        item.metadata["scope_key"]: item.work_item_id
        for item in await store.list_delegation_work_items(question.ref.run_id)
        if item.parent_work_item_id == work.id and item.metadata.get("scope_key") in scopes
    }
    if created:
        awaited = list(dict.fromkeys([*work.depends_on, *created.values()]))
        await store.update_delegation_work_item(work.id, metadata_updates={"dependency_work_item_ids": awaited})
    return [
        {
            "role_id": assignment["role"],
            "title": assignment["title"],
            "task_brief": assignment["brief"],
            "deliverables": assignment.get("deliverables", []),
            "acceptance_criteria": assignment.get("acceptance_criteria", []),
            "scope_key": scope,
            "depends_on": [created.get(scopes[earlier], scopes[earlier]) for earlier in assignment.get("after", [])],
            "allow_parallel_same_role": True,
            "non_overlap_guard": "Do this assignment only.",
        }
        for scope, assignment in zip(scopes, reply.delegations, strict=True)
        if scope not in created
    ]
