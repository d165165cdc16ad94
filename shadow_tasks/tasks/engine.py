"""What the engine's side does to a task after parking it."""

import os
import socket
from collections.abc import Mapping, Sequence

from django.utils import timezone

from artifacts.models import CorporateArtifact
from artifacts.uploads import Upload, describe
from shadow_tasks import audit
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, Ending, EngineHost, Status, Submission, Task, Upstream
from shadow_tasks.signoffs.signers import decisions_on
from shadow_tasks.tasks.files import attach, stored
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import OPEN, move
from shadow_tasks.text import sha256, storable, storable_all


def answer_for(*, key: str, turn: str) -> Submission | None:
    """The accepted answer to exactly this turn. An earlier round's, a late one or an unreviewed one is never it."""
    task = rows.one(Task, key=key)
    if task is None or task.status not in (Status.SUBMITTED, Status.RESUMED) or current_round(task).turn != turn:
        return None
    return next(reversed(decisions_on(task)), None)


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


def post_mail(*, task_id: str, message_id: str, text: str, action: Action = Action.MAIL) -> bool:
    """Show the role's mail, or other news from the engine, on its task once. Returns whether it was news."""
    mail = sha256(storable(message_id))
    with writing():
        if news := not AuditEntry.objects.filter(task_id=task_id, action=action, details__contains=mail).exists():
            audit.record(action, None, Task.objects.get(id=task_id), note=storable(text), mail=mail)
    return news


def note_dependants(*, task_id: str, dependants: Mapping[str, dict[str, str]]) -> None:
    """A manager has made more work wait for this task, or less. `dependants` is by item."""
    with writing():
        task = Task.objects.get(id=task_id)
        rows.update(current_round(task), dependants=storable_all(dependants.values()))
        rows.update(task, engine_ref=task.engine_ref | {"holds_back": list(dependants)})


def attach_upstream_files(*, upstream_id: str, uploads: Sequence[Upload]) -> None:
    """Keep copies of an AI ancestor's files, each named by its path in the workspace, and clear `pending_files`."""
    artifacts = [describe(upload) for upload in uploads]
    with stored(artifacts, uploads), writing():
        upstream = Upstream.objects.get(id=upstream_id)
        if upstream.pending_files is not None:
            rows.update(upstream, pending_files=None)
            show_files(upstream.task, upstream, {one.name: file for one, file in zip(uploads, artifacts, strict=True)})


def show_files(task: Task, upstream: Upstream, files: Mapping[str, CorporateArtifact]) -> None:
    """Inside `stored()` and `writing()`. `files` is by path in the workspace."""
    if not files:
        return
    attached = attach(list(files.values()), task_id=task.id, upstream_id=upstream.id)
    if upstream.round == current_round(task).upstream_round:
        shown = task.engine_ref.get("shown", {})
        digests = shown.get("files", {}) | {storable(path): file.sha256_hash for path, file in files.items()}
        rows.update(task, engine_ref=task.engine_ref | {"shown": shown | {"files": digests}})
    audit.record(Action.FILES_COPIED, None, task, files=attached)


def engine_is_online(task: Task) -> bool:
    """Whether a process that could resume this task's run is up."""
    return any(host.online for host in rows.where(EngineHost, home=task.engine_home))


def homes_in_use() -> set[str]:
    """A host that was killed still looks online for a while, which does not count if its folder has gone."""
    hosts = (host for host in EngineHost.objects.all() if host.online)
    return {host.home for host in hosts if host.machine != socket.gethostname() or os.path.exists(host.home)}
