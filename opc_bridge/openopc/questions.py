"""Works out what a turn of the engine asks of a shadow role."""

from __future__ import annotations

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef, Question, WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runtime_tasks import TASK_MODE_TURN
from opc_bridge.openopc.schema import SUMMING_UP_MODES, ItemKey, TaskKey

# Code fences, and the line that the engine adds to every native reply.
_NOT_A_REASON = re.compile(r"```(json)?|^Verification: not required.*", re.MULTILINE)


async def question_for(engine: Any, task: Any, ref: EngineRef, item: Any, owner_message: str) -> Question:
    """`item` is the task's `DelegationWorkItem`, or None in task mode."""
    place = records_of(engine.opc_home).home, task.project_id or "default", workspace_of(engine, task)
    asking = partial(Question, ref, *place, owner_message=owner_message, priority=task.priority)
    if item is None:
        return asking(WorkItem(task.id, task.title, ref.role, turn=TASK_MODE_TURN, assignment=task.description), "work")
    work = items.view(item)
    reports = [] if work.review_of else _reports(engine, task)
    return asking(
        work,
        _kind(work, task, reports),
        goal=task.metadata.get(TaskKey.GOAL) or "",
        feedback=await _feedback(engine.store, item, owner_message),
        reports=reports,
    )


def workspace_of(engine: Any, task: Any) -> Path:
    return Path(task.metadata.get(TaskKey.WORKSPACE) or engine._resolve_external_workspace(task)).expanduser()


def _kind(work: WorkItem, task: Any, reports: list[dict[str, str]]) -> str:
    if work.review_of:
        return "review"
    if not reports:
        return "work"
    summing_up = task.metadata.get(TaskKey.TURN_MODE) in SUMMING_UP_MODES
    return "synthesize" if summing_up else "delegate"


def _reports(engine: Any, task: Any) -> list[dict[str, str]]:
    allowed = [role for key in TaskKey.REPORTS for role in task.metadata.get(key, ())]
    roles = filter(None, map(engine.org_engine.get_agent, dict.fromkeys(allowed)))
    return [{"role": role.role_id, "name": role.name} for role in roles]


async def _feedback(store: Any, item: Any, owner_message: str) -> str:
    """Why the role is being asked again."""
    parts = []
    if items.changed_since_answer(item, ItemKey.REJECTIONS):
        review = await items.find(store, item.metadata.get(ItemKey.REJECTING_REVIEW, ""))
        feedback = item.metadata.get(ItemKey.REJECTION) or ""
        parts.append(reasons_for_rejection(feedback, review.output if review else ""))
    if items.changed_since_answer(item, ItemKey.REVISION):
        parts.append(f"The manager changed this assignment: {item.metadata.get(ItemKey.REVISION_REASON)}")
    if owner_message:
        parts.append(f"The owner wrote: {owner_message}")
    return "\n\n".join(filter(None, parts))


def reasons_for_rejection(feedback: str, review_text: str) -> str:
    """A native reviewer's feedback can be the bare word "reject", with the reasons left in its reply as JSON."""
    if len(feedback.split()) > 1 or not review_text:
        return feedback
    start = review_text.find("{")
    try:
        verdict, end = json.JSONDecoder().raw_decode(review_text, max(start, 0))
        fields = {name: value for name, value in verdict.items() if value and value != feedback}
    except (ValueError, AttributeError):
        return review_text
    lines = [review_text[:start], str(fields.pop("summary", ""))]
    for name, value in fields.items():
        lines += [f"- {point}" for point in value] if isinstance(value, list) else [f"{name}: {value}"]
    lines.append(review_text[end:])
    return "\n".join(filter(None, (_NOT_A_REASON.sub("", line).strip() for line in lines))) or feedback
