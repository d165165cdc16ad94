"""Works out what a turn of the engine asks of a shadow role."""

from __future__ import annotations

import asyncio
import json
import re
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef, Question, WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import live_runs
from opc_bridge.openopc.runtime_tasks import TASK_MODE_TURN
from opc_bridge.openopc.schema import SUMMING_UP_MODES, ItemKey, TaskKey
from opc_bridge.tasks.brief import TaskBriefBuilder

# Code fences, and the line that the engine adds to every native reply.
_NOT_A_REASON = re.compile(r"```(json)?|^Verification: not required.*", re.MULTILINE)

_ancestors_read: dict[tuple[Any, str], WorkItem | None] = {}


async def question_for(engine: Any, task: Any, ref: EngineRef, item: Any, owner_message: str) -> Question:
    """`item` is the task's `DelegationWorkItem`, or None in task mode."""
    place = records_of(engine.opc_home).home, task.project_id or "default", workspace_of(engine, task)
    asking = partial(Question, ref, *place, owner_message=owner_message, priority=task.priority)
    if item is None:
        request = WorkItem(task.id, task.title, ref.role, turn=TASK_MODE_TURN, assignment=task.description)
        return asking(request, "work", task.description, TaskBriefBuilder.markdown(kind="work", goal="", item=request))

    work = subject = items.view(item)
    if work.review_of:
        subject = await items.find(engine.store, work.review_of) or work
        work = replace(work, title=f"Review: {subject.title}")
    reports = [] if work.review_of else _reports(engine, task)
    kind = _kind(work, task, reports)
    return asking(
        work,
        kind,
        description=subject.assignment,
        brief=TaskBriefBuilder.markdown(kind=kind, goal=task.metadata.get(TaskKey.GOAL) or "", item=subject),
        feedback=await _feedback(engine.store, item, owner_message),
        ancestors=await TaskBriefBuilder(partial(_find_ancestor, engine.store)).ancestors(work),
        dependants=_dependants(engine, ref, subject),
        reports=reports,
    )


def workspace_of(engine: Any, task: Any) -> Path:
    return Path(task.metadata.get(TaskKey.WORKSPACE) or engine._resolve_external_workspace(task)).expanduser()


async def _find_ancestor(store: Any, item_id: str) -> WorkItem | None:
    """Items that park in one pass of the event loop mostly share their ancestors, which are slow to read."""
    if (store, item_id) not in _ancestors_read:
        _ancestors_read[store, item_id] = found = await items.find(store, item_id)
        asyncio.get_running_loop().call_soon(_ancestors_read.clear)
        return found
    return _ancestors_read[store, item_id]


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


def _dependants(engine: Any, ref: EngineRef, work: WorkItem) -> list[dict[str, str]]:
    tasks = engine.company_executor._active_tasks if ref.run_id in live_runs else ()
    return [
        {"title": task.title, "role": task.assigned_to}
        for task in tasks
        if work.id in (task.metadata.get(ItemKey.DEPENDS_ON) or ()) and task.linked_work_item_id != work.parent_id
    ]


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
