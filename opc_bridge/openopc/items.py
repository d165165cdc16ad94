"""Reads the engine's work items, and keeps the bridge's mark on those of shadow roles.

The mark counts the answers that the engine has taken, and names the last. It changes in the very write that moves the
item on, so after a crash the item itself says whether an answer took effect.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from opc_bridge.contract import Receipt, WorkItem
from opc_bridge.openopc.schema import NO_REWORK_CAP, ContractKey, ItemKey, Phase, stage_of

# Tells an AI where to write on the engine's machine, which is nobody else's business.
_OUTPUT_CONTRACT = re.compile(r"^Runtime output contract for delegated work:\n(?:.+(?:\n|\Z))*\n?", re.MULTILINE)


def mark_of(item_id: str, metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    mark = metadata.get(ItemKey.MARK) or {}
    return mark if mark.get("item") == item_id else {}  # The engine copies metadata from one item to another.


def turn_of(item_id: str, metadata: Mapping[str, Any]) -> str:
    return f"{mark_of(item_id, metadata).get('answers', 0)}.{metadata.get(ItemKey.REVISION) or 0}"


def receipt_of(item_id: str, metadata: Mapping[str, Any]) -> Receipt | None:
    mark = mark_of(item_id, metadata)
    return Receipt(mark["taken"], mark.get("answer", "")) if mark.get("taken") else None


def new_mark(item_id: str) -> dict[str, Any]:
    return {ItemKey.MARK: {"item": item_id, "answers": 0, "taken": ""}, **NO_REWORK_CAP}


def mark_with(item_id: str, receipt: Receipt, metadata: Mapping[str, Any]) -> dict[str, Any]:
    answers = int(receipt.turn.partition(".")[0]) + 1
    seen = {key: metadata.get(key) or 0 for key in (ItemKey.ATTEMPT, ItemKey.REJECTIONS, ItemKey.REVISION)}
    mark = {"item": item_id, "answers": answers, "taken": receipt.turn, "answer": receipt.answer_id, **seen}
    return {ItemKey.MARK: mark, **NO_REWORK_CAP}


def is_parked(item_id: str, phase: str, metadata: Mapping[str, Any]) -> bool:
    """A delivery that has just been answered is in the same phase, and waits for the owner."""
    mark = mark_of(item_id, metadata)
    answered_in_this_attempt = mark.get(ItemKey.ATTEMPT) == (metadata.get(ItemKey.ATTEMPT) or 0)
    return bool(mark) and phase == Phase.AWAITING_HUMAN and not answered_in_this_attempt


async def parked_item_of(store: Any, task: Any) -> WorkItem | None:
    """Only the item can tell. The engine may save an older copy of a task over what a turn wrote to it."""
    item = await store.get_delegation_work_item(task.linked_work_item_id) if task.linked_work_item_id else None
    return view(item) if item and is_parked(item.work_item_id, item.phase.value, item.metadata or {}) else None


def changed_since_answer(item: Any, counter: str) -> bool:
    return (item.metadata.get(counter) or 0) != mark_of(item.work_item_id, item.metadata).get(counter, 0)


def view(item: Any) -> WorkItem:
    """The parts of a `DelegationWorkItem` that the bridge needs. No other metadata leaves the engine."""
    metadata = item.metadata or {}
    contract = metadata.get(ItemKey.CONTRACT) or {}
    context = contract.get(ContractKey.CONTEXT) or {}
    return WorkItem(
        id=item.work_item_id,
        title=item.title,
        role=item.role_id,
        stage=stage_of(item.phase.value),
        parent_id=item.parent_work_item_id or "",
        depends_on=tuple(metadata.get(ItemKey.DEPENDS_ON) or ()),
        inputs=tuple(found["work_item_id"] for found in metadata.get(ItemKey.INPUTS) or ()),
        is_shadow=bool(mark_of(item.work_item_id, metadata)),
        turn=turn_of(item.work_item_id, metadata),
        receipt=receipt_of(item.work_item_id, metadata),
        assignment=_OUTPUT_CONTRACT.sub("", contract.get(ContractKey.BRIEF) or item.summary),
        deliverables=tuple(context.get(ContractKey.DELIVERABLES) or ()),
        criteria=tuple(context.get(ContractKey.CRITERIA) or ()),
        notes="\n\n".join(filter(None, map(context.get, ContractKey.NOTES))),
        output=item.deliverable_summary or "",
        handoff_report=metadata.get(ItemKey.HANDOFF_REPORT) or "",
        review_of=metadata.get(ItemKey.REVIEW_OF, "") if metadata.get(ItemKey.IS_REVIEW) else "",
        deleted=bool(metadata.get(ItemKey.DELETED)),
        replaced_by=tuple(metadata.get(ItemKey.REPLACED_BY) or ()),
        handles_failures=bool(metadata.get(ItemKey.SETTLEMENT)),
    )


async def find(store: Any, item_id: str) -> WorkItem | None:
    item = await store.get_delegation_work_item(item_id)
    return view(item) if item else None


async def all_of_run(store: Any, run_id: str) -> dict[str, WorkItem]:
    return {found.work_item_id: view(found) for found in await store.list_delegation_work_items(run_id)}
