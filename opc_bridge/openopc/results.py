"""What the engine gets back from a shadow role's turn."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from opc.core import models
from opc.core.models import TaskResult, TaskStatus
from opc.layer2_organization import work_item_transition

from opc_bridge.contract import BRIDGE_VOICE, Question, Receipt, Reply, WorkItem
from opc_bridge.openopc.lease_errors import LeaseLost, as_ordinary_errors
from opc_bridge.openopc.runs import AnswerInHand, live_runs
from opc_bridge.openopc.schema import DELIVERED, HIDDEN_PAUSE, NO_INSTRUCTIONS, ItemKey, Phase, ResultKey, TaskKey

_DECIDED = "decided_in_openopc_shadow"


def waiting(task: Any, message: str) -> TaskResult:
    # A checkpoint that the owner can see takes their next chat message as its answer. In a company that message
    # should reach the top role. In task mode it is meant for the same person.
    artifacts: dict[str, Any] = {ResultKey.PAUSE: dict(HIDDEN_PAUSE)}
    if not task.linked_work_item_id:
        # 1.0 merges requests with one id. Without a runtime session the engine takes any request for a tool's
        # approval, and gives the owner's next message to an AI.
        request = uuid.uuid4().hex
        artifacts = {ResultKey.PAUSE: {"request_id": request}, ResultKey.RUNTIME_SESSION: f"rt_shadow_{request}"}
    return TaskResult(status=TaskStatus.AWAITING_HUMAN, content=f"{BRIDGE_VOICE} {message}", artifacts=artifacts)


def silence(why: str = "") -> TaskResult:
    """A meeting records this as an abstention."""
    return TaskResult(status=TaskStatus.FAILED, content=why)


def as_text(text: str, files: Sequence[Path] = (), more: Mapping[str, Any] | None = None) -> TaskResult:
    """A finished turn whose text is only text."""
    listed = {ResultKey.FILES: [{"kind": "file", "label": file.name, "value": str(file)} for file in files]}
    artifacts = {**copy.deepcopy(NO_INSTRUCTIONS), **listed, **(more or {})}
    return TaskResult(status=TaskStatus.DONE, content=text, artifacts=artifacts)


def as_verdict(verdict: str, text: str, files: Sequence[Path] = ()) -> TaskResult:
    return as_text(text, files, {ResultKey.VERDICT: {ResultKey.VERDICT: verdict, "summary": text}})


def as_delivery(text: str) -> TaskResult:
    return as_text(text, more={ResultKey.NO_DELEGATION: "This is the answer to the owner."})


async def answered(engine: Any, task: Any, question: Question, reply: Reply) -> TaskResult:
    """The receipt is saved with whichever of the engine's writes takes the answer in."""
    ref = question.ref
    if not ref.item_id:
        result = await _result(engine, task, question, reply, [])
        task.metadata |= {TaskKey.TAKEN_KEY: ref.key, TaskKey.TAKEN_ANSWER: reply.id}
        return result
    new_work = await _work_to_create(engine.store, question, reply) if reply.delegations else []
    answers = live_runs[ref.run_id].answers
    # A delegation is taken in the write that ties the new work to its manager's item.
    taken_in = (
        {Phase.FAILED} if _ends_item(question, reply) else {*DELIVERED, *[Phase.RUNNING] * bool(reply.delegations)}
    )
    answers[ref.item_id] = AnswerInHand(Receipt(question.item.turn, reply.id), frozenset(taken_in))
    try:
        with as_ordinary_errors():
            return await _result(engine, task, question, reply, new_work)
    except Exception:
        del answers[ref.item_id]
        raise


def _ends_item(question: Question, reply: Reply) -> bool:
    """A request for changes gets here only if there was no work to send back. It is then the manager's to meet."""
    refused_sign_off = reply.outcome == "reject" and not question.item.review_of
    return refused_sign_off or reply.outcome in ("decline", "cancelled", "request_changes")


async def _result(
    engine: Any, task: Any, question: Question, reply: Reply, new_work: list[dict[str, Any]]
) -> TaskResult:
    store, item_id = engine.store, question.ref.item_id
    if _ends_item(question, reply):
        return await fail(store, task, question.item, reply.text)
    if question.item.review_of:
        return as_verdict("reject" if reply.outcome == "reject" else "approve", reply.text, reply.files)
    # No manager reviews a sign-off or a waiver. A delivery goes on to the check, and then to the owner.
    if reply.outcome in ("approve", "waived") and item_id and not question.item.delivers:
        await store.update_delegation_work_item(item_id, deliverable_summary=reply.text)
        await work_item_transition.transition_work_item_from_task(
            store, task, target_status_or_phase=models.Phase.APPROVED, reason=_DECIDED
        )
    if new_work:
        await engine.tool_registry.get("delegate_work").func(items=new_work, planning_context=reply.text, task=task)
    elif question.reports:  # Without this the engine asks a manager twice more to delegate.
        reason = "The role's holder chose to answer directly."
        return as_text(reply.text, reply.files, {ResultKey.NO_DELEGATION: reason})
    return as_text(reply.text, reply.files)


async def fail(store: Any, task: Any, item: WorkItem, reason: str) -> TaskResult:
    if reviewed := item.review_of:  # Work that nobody will review must not pass, or come back for ever.
        work = (await store.get_delegation_work_item(reviewed)).deliverable_summary
        await store.update_delegation_work_item(reviewed, deliverable_summary=f"{reason}\n\nThe work was:\n{work}")
        with suppress(LeaseLost), as_ordinary_errors():  # On 1.0 a hook can fail after the move is committed.
            await work_item_transition.transition_work_item(
                store, reviewed, target_phase=models.Phase.FAILED, reason=_DECIDED, release_claim=True
            )
    if task.linked_work_item_id:  # Where the manager's next turn reads it.
        await store.update_delegation_work_item(item.id, deliverable_summary=reason, blocked_reason=reason)
    task.retry_count = task.max_retries  # A refusal is no accident to be tried again.
    return TaskResult(status=TaskStatus.FAILED, content=reason, artifacts={})


async def _work_to_create(store: Any, question: Question, reply: Reply) -> list[dict[str, Any]]:
    """Arguments for the engine's own tool, less what an attempt that crashed has already created."""
    work = question.item
    scopes = [f"shadow-turn-{work.turn.replace('.', '-')}-part-{number}" for number in range(len(reply.delegations))]
    created = {
        item.metadata[ItemKey.SCOPE]: item.work_item_id
        for item in await store.list_delegation_work_items(question.ref.run_id)
        if item.parent_work_item_id == work.id and item.metadata.get(ItemKey.SCOPE) in scopes
    }
    if created:
        awaited = list(dict.fromkeys([*work.depends_on, *created.values()]))
        await store.update_delegation_work_item(work.id, metadata_updates={ItemKey.DEPENDS_ON: awaited})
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
