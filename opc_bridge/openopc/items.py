"""Reads the engine's work items, and keeps the bridge's mark on those of shadow roles.

The mark counts the answers that the engine has taken. It is raised in the very write that moves the item on, so after
a crash the item itself says whether an answer took effect.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from opc_bridge.contract import WorkItem

MARK = "shadow"
PINNED_ROLES = "shadow_roles"
ATTEMPT = "attempt_seq"
REJECTIONS = "review_feedback_version"
REVISION = "manager_mutation_revision"
EVOLUTION = "self_evolution_checkpoint_id"  # Unlike an item's kind, not something that a manager can set.
SETTLEMENT = "dependency_settlement"
NO_REWORK_CAP = {"max_review_reworks": 1_000_000}  # At its cap, the engine approves work that was just rejected.

# Tells an AI where to write on the engine's machine, which is nobody else's business.
_OUTPUT_CONTRACT = re.compile(r"^Runtime output contract for delegated work:\n(?:.+(?:\n|\Z))*\n?", re.MULTILINE)


def mark_of(item_id: str, metadata: Mapping[str, Any]) -> Mapping[str, Any]:
    mark = metadata.get(MARK) or {}
    return mark if mark.get("item") == item_id else {}  # The engine copies metadata from one item to another.


def turn_of(item_id: str, metadata: Mapping[str, Any]) -> str:
    return f"{mark_of(item_id, metadata).get('answers', 0)}.{metadata.get(REVISION) or 0}"


def new_mark(item_id: str) -> dict[str, Any]:
    return {MARK: {"item": item_id, "answers": 0, "taken": ""}, **NO_REWORK_CAP}


def receipt(item_id: str, turn: str, metadata: Mapping[str, Any]) -> dict[str, Any]:
    answers = int(turn.partition(".")[0]) + 1
    seen = {key: metadata.get(key) or 0 for key in (ATTEMPT, REJECTIONS, REVISION)}
    return {MARK: {"item": item_id, "answers": answers, "taken": turn, **seen}}


def changed_since_answer(item: Any, counter: str) -> bool:
    return (item.metadata.get(counter) or 0) != mark_of(item.work_item_id, item.metadata).get(counter, 0)


def view(item: Any) -> WorkItem:
    """The parts of a `DelegationWorkItem` that the bridge needs. No other metadata leaves the engine."""
    metadata = item.metadata or {}
    contract = metadata.get("prompt_contract") or {}
    context = contract.get("assignment_context") or {}
    mark = mark_of(item.work_item_id, metadata)
    return WorkItem(
        id=item.work_item_id,
        title=item.title,
        role=item.role_id,
        phase=item.phase.value,
        parent_id=item.parent_work_item_id or "",
        depends_on=tuple(metadata.get("dependency_work_item_ids") or ()),
        inputs=tuple(found["work_item_id"] for found in metadata.get("resolved_dependencies") or ()),
        is_shadow=bool(mark),
        turn=turn_of(item.work_item_id, metadata),
        taken_turn=mark.get("taken", ""),
        assignment=_OUTPUT_CONTRACT.sub("", contract.get("task_brief") or item.summary),
        deliverables=tuple(context.get("deliverables") or ()),
        criteria=tuple(context.get("acceptance_criteria") or ()),
        notes="\n\n".join(filter(None, map(context.get, ("upstream_intent_summary", "coordination_notes")))),
        output=item.deliverable_summary or "",
        handoff_report=metadata.get("completion_report") or "",
        review_of=metadata.get("review_target_work_item_id", "") if metadata.get("review_execution_work_item") else "",
        deleted=bool(metadata.get("deleted_by_manager_tool")),
        replaced_by=tuple(metadata.get("replacement_dependency_work_item_ids") or ()),
        handles_failures=bool(metadata.get(SETTLEMENT)),
    )


async def find(store: Any, item_id: str) -> WorkItem | None:
    item = await store.get_delegation_work_item(item_id)
    return view(item) if item else None
