"""Everything that a task's page shows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from django.utils.dateparse import parse_datetime

from shadow_tasks.admin import display
from shadow_tasks.admin.answers import Answer, answers_to
from shadow_tasks.admin.sign_off_page import describe_sign_off
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.models import Account, AuditEntry, Kind, Status, Task
from shadow_tasks.signoffs import eligible, signers
from shadow_tasks.tasks import diff
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.engine import engine_is_online
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.timeline import timeline
from shadow_tasks.tasks.triaging import ASSIGNABLE, is_held

ACTIONS = dict(Action.choices)

Entry = tuple[AuditEntry, Account | None, str, dict[str, Any]]


@dataclass(frozen=True)
class Event:
    moment: datetime | None
    title: str
    actor: Account | None
    detail: str
    note: str


def describe_task(reader: Account, task: Task) -> dict[str, Any]:
    entries = [(entry, actor, note, orjson.loads(entry.details)) for entry, actor, note in timeline(task)]
    recorded = {details["submission"]: details for entry, *_, details in entries if entry.action == Action.SUBMITTED}
    asked, answers = current_round(task), answers_to(task, recorded)
    ancestors, undecided = ancestor_outputs(asked), task.status in ASSIGNABLE
    of_this_round = (one.policy for one in answers if one.submission.round == task.round and one.policy)
    page = {
        "task": task,
        "held": is_held(task),
        "engine_online": bool(task.engine_home) and engine_is_online(task),
        "asked": asked,
        "ancestors": ancestors,
        # The role's present policy says nothing about an answer that has been given.
        "undecided": undecided,
        "policy_then": "" if undecided else next(of_this_round, ""),
        "deciders": eligible.candidates(task) if undecided and task.kind in signers.JUDGING else None,
        "events": _events(entries),
    }
    if task.kind == Kind.SIGN_OFF:
        return page | {"sign_off": describe_sign_off(task, asked, ancestors, answers)}
    return page | _describe_answers(reader, task, answers)


def _describe_answers(reader: Account, task: Task, answers: list[Answer]) -> dict[str, Any]:
    counted = [answer for answer in answers if not answer.submission.late]
    latest, previous = [*counted, None, None][:2]
    awaiting = latest if task.status == Status.IN_REVIEW else None
    is_author = awaiting is not None and awaiting.submission.author_id == reader.id
    return {
        "latest": latest,
        "previous": previous,
        "others": [answer for answer in answers if answer is not latest],
        "changes": diff.changes(previous.submission.text, latest.submission.text) if latest and previous else [],
        "file_changes": diff.file_changes(previous.files, latest.files) if latest and previous else [],
        "awaiting": awaiting,
        "is_author": is_author,
        "own_work": is_author and not task.role.own_work_allowed,
    }


def _events(entries: list[Entry]) -> list[Event]:
    holders = rows.by_id(Account, [details.get("holder") for *_, details in entries])
    return [
        Event(
            parse_datetime(entry.created_at),
            ACTIONS.get(entry.action, entry.action).capitalize(),
            actor,
            _detail(entry.action, details, holders.get(details.get("holder", "")), actor),
            note,
        )
        for entry, actor, note, details in entries
    ]


def _detail(action: str, details: dict[str, Any], holder: Account | None, actor: Account | None) -> str:
    if action == Action.ASSIGNED:
        return f"to {holder}"
    if action in (Action.UNCLAIMED, Action.LEASE_EXPIRED) and holder and holder != actor:
        return f"from {holder}"
    if action == Action.REPRIORITISED:
        return f"to {details['priority']}"
    if action == Action.DEADLINE_SET:
        deadline = parse_datetime(details["deadline"] or "")
        return f"to {display.exact(deadline)}" if deadline else "to none"
    if action == Action.SUBMITTED and "shown" in details:
        return f"round {details['round']}: {details['outcome'].replace('_', ' ')}"
    if action in (Action.SUBMITTED, Action.SUBMITTED_LATE, Action.APPROVED):
        return f"round {details['round']}"
    return ""
