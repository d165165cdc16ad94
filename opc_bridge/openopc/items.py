"""Reads the engine's work items, and keeps the bridge's mark on those of shadow roles.

The mark counts the answers that the engine has taken, and names the last. It changes in the very write that moves the
item on, so after a crash the item itself says whether an answer took effect.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from opc_bridge.contract import Receipt, WorkItem
from opc_bridge.openopc.schema import NO_REWORK_CAP, VERDICT_POINTS, ContractKey, ItemKey, Phase, stage_of
from shadow_tasks.text import sha256, storable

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


def check_of(item_id: str, metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    """What the check said of the item's last turn that it saw."""
    check = metadata.get(ItemKey.CHECK) or {}
    return check if check.get("item") == item_id else {}


def present_check(item_id: str, metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    """Empty if the item has had a turn since."""
    check = check_of(item_id, metadata)
    return check if check.get(ItemKey.ATTEMPT) == (metadata.get(ItemKey.ATTEMPT) or 0) else {}


def with_check(item_id: str, check: Mapping[str, Any], metadata: Mapping[str, Any], phase: str) -> dict[str, Any]:
    """It counts the attempts in which the role has done the work, since an approval is good for only one."""
    earlier, attempt = check_of(item_id, metadata), metadata.get(ItemKey.ATTEMPT) or 0
    worked_in = {*earlier.get("worked_in", ()), *[attempt] * (bool(check.get("worked")) and phase != Phase.RUNNING)}
    was_held = bool(check.get("held") or earlier.get("was_held"))
    seen = {ItemKey.ATTEMPT: attempt, "asked": _asked(metadata), "was_held": was_held, "worked_in": sorted(worked_in)}
    told = {"told": earlier["told"]} if "told" in earlier else {}
    return {ItemKey.CHECK: {"item": item_id, **seen, **told, **check}}


def _asked(metadata: Mapping[str, Any]) -> str:
    """Changes when the owner or a reviewer asks for something else, so that a held delivery no longer answers it."""
    keys = ItemKey.OWNER_MESSAGE, ItemKey.FOLLOW_UPS, ItemKey.REJECTIONS
    return _digest("", *(metadata.get(key) or "" for key in keys))


def has_waited(item_id: str, metadata: Mapping[str, Any]) -> bool:
    """Whether it may have a task: its own, or a gate's."""
    return bool(mark_of(item_id, metadata) or check_of(item_id, metadata).get("was_held"))


def is_held(item_id: str, phase: str, metadata: Mapping[str, Any]) -> bool:
    return phase == Phase.AWAITING_HUMAN and bool(present_check(item_id, metadata).get("held"))


def is_parked(item_id: str, phase: str, metadata: Mapping[str, Any]) -> bool:
    """For its holder, or by the check. A delivery that has just been made is in the same phase, for the owner."""
    mark = mark_of(item_id, metadata)
    unanswered = bool(mark) and mark.get(ItemKey.ATTEMPT) != (metadata.get(ItemKey.ATTEMPT) or 0)
    return (phase == Phase.AWAITING_HUMAN and unanswered) or is_held(item_id, phase, metadata)


async def parked_item_of(store: Any, task: Any) -> WorkItem | None:
    """Only the item can tell. The engine may save an older copy of a task over what a turn wrote to it."""
    item = await store.get_delegation_work_item(task.linked_work_item_id) if task.linked_work_item_id else None
    return view(item) if item and is_parked(item.work_item_id, item.phase.value, item.metadata or {}) else None


def changed_since_answer(item: Any, counter: str) -> bool:
    return (item.metadata.get(counter) or 0) != mark_of(item.work_item_id, item.metadata).get(counter, 0)


def is_housekeeping(metadata: Mapping[str, Any]) -> bool:
    return any(map(metadata.get, (ItemKey.IS_REPORT, ItemKey.IS_ATTENTION, ItemKey.EVOLUTION)))


def view(item: Any, workspace: str = "") -> WorkItem:
    """The parts of a `DelegationWorkItem` that the bridge needs. No other metadata leaves the engine.

    Digests leave out the path of the workspace, which follows it when it moves.
    """
    item_id, metadata, phase = item.work_item_id, item.metadata or {}, getattr(item.phase, "value", item.phase)
    contract, check = metadata.get(ItemKey.CONTRACT) or {}, check_of(item_id, metadata)
    context, receipt = contract.get(ContractKey.CONTEXT) or {}, receipt_of(item_id, metadata)
    asked: dict[str, Any] = {
        "title": item.title,
        "assignment": _OUTPUT_CONTRACT.sub("", contract.get(ContractKey.BRIEF) or item.summary or ""),
        "deliverables": tuple(context.get(ContractKey.DELIVERABLES) or ()),
        "criteria": tuple(context.get(ContractKey.CRITERIA) or ()),
        "notes": "\n\n".join(filter(None, map(context.get, ContractKey.NOTES))),
        "turns": len(check.get("worked_in", ())),
    }
    asked["directions"] = _directions(item, context, asked["assignment"])
    depends_on, output = tuple(metadata.get(ItemKey.DEPENDS_ON) or ()), item.deliverable_summary or ""
    housekeeping = is_housekeeping(metadata)
    review_of = (metadata.get(ItemKey.REVIEW_OF) or "") if metadata.get(ItemKey.IS_REVIEW) else ""
    is_top = not (item.parent_work_item_id or housekeeping or review_of)
    result = receipt.answer_id if receipt else output
    work = WorkItem(
        id=item_id,
        role=item.role_id,
        stage=stage_of(phase),
        parent_id=item.parent_work_item_id or "",
        depends_on=depends_on,
        is_shadow=bool(mark_of(item_id, metadata)),
        deleted=bool(metadata.get(ItemKey.DELETED)),
        replaced_by=tuple(metadata.get(ItemKey.REPLACED_BY) or ()),
        handles_failures=bool(metadata.get(ItemKey.SETTLEMENT)),
        # A first turn that delegates is no delivery: the engine then makes another item for that.
        delivers=bool(
            metadata.get(ItemKey.INTAKE) or (is_top and (metadata.get(ItemKey.DELIVERY_MADE) or not depends_on))
        ),
        review_of=review_of,
        is_housekeeping=housekeeping,
        created_at=item.created_at.timestamp(),
        result_digest=_digest(workspace, metadata.get(ItemKey.ATTEMPT), result),
        assignment_digest=_digest(workspace, *asked.values()),
        turn=turn_of(item_id, metadata),
        receipt=receipt,
        output=output,
        handoff_report=metadata.get(ItemKey.HANDOFF_REPORT) or "",
        reads_mail=bool(metadata.get(ItemKey.IS_ATTENTION)),
        scope=metadata.get(ItemKey.SCOPE) or "",
        rejections=metadata.get(ItemKey.REJECTIONS) or 0,
        task_id=metadata.get(ItemKey.TASK) or "",
        is_held=is_held(item_id, phase, metadata),
        check_failed=bool(present_check(item_id, metadata).get("failed")),
        **asked,
    )
    if "draft" in check and check["asked"] == _asked(metadata):
        return work.with_draft(check["draft"], check["draft_id"])
    return work


def _directions(item: Any, context: Mapping[str, Any], assignment: str) -> str:
    metadata = item.metadata or {}
    summary = _OUTPUT_CONTRACT.sub("", item.summary or "").strip()
    parts = [summary * (summary not in assignment), *map(context.get, ContractKey.ASIDES)]
    messages = metadata.get(ItemKey.OWNER_MESSAGE), check_of(item.work_item_id, metadata).get("told")
    parts += map(_from_owner, filter(None, messages))
    if rejection := metadata.get(ItemKey.REJECTION):
        verdict = metadata.get(ItemKey.VERDICT) or {}
        points = [f"- {point}" for key in VERDICT_POINTS for point in verdict.get(key) or ()]
        parts.append("\n".join([f"Its last result was sent back: {rejection}", *points]))
    return "\n\n".join(dict.fromkeys(filter(None, parts)))


def _from_owner(message: str) -> str:
    return f"The owner wrote: {message}"


def shows_message(item: WorkItem, message: str) -> bool:
    return f"{_from_owner(message)}\n\n" in f"{item.directions}\n\n"


def _digest(workspace: str, *parts: object) -> str:
    text = "\0".join("\n".join(part) if isinstance(part, tuple) else str(part) for part in parts)
    return sha256(storable(text.replace(workspace, "") if workspace else text))


async def find(store: Any, item_id: str) -> WorkItem | None:
    item = await store.get_delegation_work_item(item_id)
    return view(item) if item else None


async def all_of_run(store: Any, run_id: str) -> dict[str, WorkItem]:
    return {found.work_item_id: view(found) for found in await store.list_delegation_work_items(run_id)}
