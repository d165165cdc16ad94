"""Everything that a task's page shows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import orjson
from django.utils.dateparse import parse_datetime

from artifacts.models import CorporateArtifact
from shadow_tasks.admin import display
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Review, Status, Submission, Task
from shadow_tasks.tasks import diff
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.engine import engine_is_online
from shadow_tasks.tasks.files import files_by
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.timeline import timeline
from shadow_tasks.tasks.triaging import is_held

ACTIONS = dict(Action.choices)
ACCEPTED = (Status.SUBMITTED, Status.RESUMED, Status.COMPLETED)


@dataclass(frozen=True)
class Answer:
    submission: Submission
    files: list[CorporateArtifact]
    review: Review | None
    # What became of it, as a badge.
    standing: str


@dataclass(frozen=True)
class Event:
    moment: datetime | None
    title: str
    actor: Account | None
    detail: str
    note: str


def describe_task(reader: Account, task: Task) -> dict[str, Any]:
    asked, answers = current_round(task), _answers(task)
    counted = [answer for answer in answers if not answer.submission.late]
    latest, previous = [*counted, None, None][:2]
    awaiting = latest if task.status == Status.IN_REVIEW else None
    return {
        "task": task,
        "held": is_held(task),
        "engine_online": bool(task.engine_home) and engine_is_online(task),
        "asked": asked,
        "ancestors": ancestor_outputs(asked),
        "latest": latest,
        "previous": previous,
        "others": [answer for answer in answers if answer is not latest],
        "changes": diff.changes(previous.submission.text, latest.submission.text) if latest and previous else [],
        "file_changes": diff.file_changes(previous.files, latest.files) if latest and previous else [],
        "awaiting": awaiting,
        "own_work": awaiting and awaiting.submission.author_id == reader.id,
        "events": _events(task),
    }


def _answers(task: Task) -> list[Answer]:
    """Newest first."""
    submissions = list(task.submissions.select_related("author", "review__reviewer").order_by("-round", "-created_at"))
    files = files_by("submission_id", [submission.id for submission in submissions])
    answers = []
    for submission in submissions:
        review = getattr(submission, "review", None)
        standing = display.badge(*_standing(task, submission, review))
        answers.append(Answer(submission, files.get(submission.id, []), review, standing))
    return answers


def _standing(task: Task, submission: Submission, review: Review | None) -> tuple[str, str]:
    if submission.late:
        return "Late: not used", "plain"
    if review and not review.approved:
        return "Sent back", "warn"
    if submission.round < task.round:
        return "Superseded", "plain"
    if task.status == Status.IN_REVIEW:
        return "Awaiting review", "info"
    if task.status in ACCEPTED:
        return "Approved" if review else "Accepted", "good"
    return "Not used", "plain"


def _events(task: Task) -> list[Event]:
    entries = [(entry, actor, note, orjson.loads(entry.details)) for entry, actor, note in timeline(task)]
    holders = rows.by_id(Account, [details.get("holder") for *_, details in entries])
    return [
        Event(
            parse_datetime(entry.created_at),
            ACTIONS.get(entry.action, entry.action).capitalize(),
            actor,
            _detail(entry.action, details, holders.get(details.get("holder")), actor),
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
    if action in (Action.SUBMITTED, Action.SUBMITTED_LATE, Action.APPROVED):
        return f"round {details['round']}"
    return ""
