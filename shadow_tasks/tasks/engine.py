"""What the engine's side does to a task after parking it."""

import os
import socket
from collections.abc import Sequence

from django.utils import timezone

from artifacts.uploads import Upload, describe
from shadow_tasks import audit
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, Ending, EngineHost, Status, Submission, Task, Upstream
from shadow_tasks.tasks.files import attach, stored
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import OPEN, move
from shadow_tasks.text import sha256, storable


def answer_for(*, key: str, turn: str) -> Submission | None:
    """The accepted answer to exactly this turn. An earlier round's, a late one or an unreviewed one is never it."""
    task = rows.one(Task, key=key)
    if task is None or task.status not in (Status.SUBMITTED, Status.RESUMED) or current_round(task).turn != turn:
        return None
    return rows.one(Submission, task_id=task.id, round=task.round, late=False)


def mark_taken(*, submission: Submission) -> None:
    """Call this after the engine has stored the answer, so that a crash in between only repeats the delivery."""
    with writing():
        task = Task.objects.get(id=submission.task_id)
        if task.status == Status.SUBMITTED and task.round == submission.round:
            move(task, Status.RESUMED, resumed_at=timezone.now())
            audit.record(Action.RESUMED, None, task, submission=submission.id)


def mark_told(*, task_id: str) -> None:
    """The engine has stored that staff cancelled or waived this task."""
    with writing():
        task = Task.objects.get(id=task_id)
        if task.status == Status.CANCELLED and task.engine_due:
            rows.update(task, engine_due=False)
            audit.record(Action.ENGINE_TOLD, None, task)


def withdraw(*, task_id: str, reason: str) -> None:
    with writing():
        task = Task.objects.get(id=task_id)
        if task.status in OPEN:
            _end(task, Ending.WITHDRAWN, Action.WITHDRAWN, reason, accepted=task.status == Status.SUBMITTED)


def raise_alarm(*, task_id: str, reason: str) -> None:
    """The engine completed the work item, and not with this task's answer or with what staff decided."""
    with writing():
        task = Task.objects.get(id=task_id)
        if task.status in OPEN or task.engine_due:
            _end(task, Ending.BYPASSED, Action.BYPASSED, reason)


def _end(task: Task, ending: Ending, action: Action, reason: str, **details: bool) -> None:
    reason = storable(reason)
    move(task, Status.CANCELLED, ending=ending.value, status_reason=reason)
    audit.record(action, None, task, note=reason, holder=task.holder_id, **details)


def move_to(*, task_ids: Sequence[str], engine_home: str) -> None:
    """The tasks' work items have turned up in another folder."""
    for task_id in task_ids:
        with writing():
            task = Task.objects.get(id=task_id)
            rows.update(task, engine_home=engine_home)
            audit.record(Action.ENGINE_MOVED, None, task)


def note_resume_problem(*, task_id: str, reason: str) -> bool:
    """Say why an accepted submission is still waiting. Returns whether that was news."""
    reason = storable(reason)
    with writing():
        task = Task.objects.get(id=task_id)
        if news := task.status == Status.SUBMITTED and task.status_reason != reason:
            rows.update(task, status_reason=reason)
            audit.record(Action.RESUME_DELAYED, None, task, note=reason)
    return news


def post_mail(*, task_id: str, message_id: str, text: str) -> None:
    """Show the role's mail on its task, once."""
    mail = sha256(storable(message_id))
    with writing():
        if not AuditEntry.objects.filter(task_id=task_id, action=Action.MAIL, details__contains=mail).exists():
            audit.record(Action.MAIL, None, Task.objects.get(id=task_id), note=storable(text), mail=mail)


def attach_upstream_files(*, upstream_id: str, uploads: Sequence[Upload]) -> None:
    """Keep copies of an AI ancestor's files, and clear its `pending_files`."""
    artifacts = [describe(upload) for upload in uploads]
    with stored(artifacts, uploads), writing():
        upstream = Upstream.objects.get(id=upstream_id)
        if upstream.pending_files is not None:
            rows.update(upstream, pending_files=None)
            if artifacts:
                files = attach(artifacts, task_id=upstream.task_id, upstream_id=upstream.id)
                audit.record(Action.FILES_COPIED, None, upstream.task, files=files)


def engine_is_online(task: Task) -> bool:
    """Whether a process that could resume this task's run is up."""
    return any(host.online for host in rows.where(EngineHost, home=task.engine_home))


def homes_in_use() -> set[str]:
    """A host that was killed still looks online for a while, which does not count if its folder has gone."""
    hosts = (host for host in EngineHost.objects.all() if host.online)
    return {host.home for host in hosts if host.machine != socket.gethostname() or os.path.exists(host.home)}
