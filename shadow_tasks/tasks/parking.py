"""Parking the engine's work. A burst of parks is one transaction, and so one sync of the disk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson
from django.conf import settings
from django.db.models import Model
from django.utils import timezone

from artifacts.models import CorporateArtifact
from artifacts.uploads import Upload, describe
from shadow_tasks import audit, limits
from shadow_tasks.audit import Action, Change
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import AuditEntry, Ending, Kind, Outcome, Role, Round, Status, Task, Upstream
from shadow_tasks.signoffs import signers
from shadow_tasks.signoffs.standing import Shown
from shadow_tasks.signoffs.terms import Terms
from shadow_tasks.tasks import rounds
from shadow_tasks.tasks.engine import homes_in_use, show_files
from shadow_tasks.tasks.files import stored
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import move
from shadow_tasks.text import sha256, storable, storable_all

INPUTS_CHANGED = "The work that this builds on has changed since it was shown here. Please look at it again."
GOING_ROUND = (
    "This work has been through {rounds} rounds without agreement, so it has stopped for staff. Nothing is approved. "
    "Retry it to allow more rounds, or cancel it."
)


@dataclass(frozen=True)
class Ancestor:
    title: str
    role: str
    # An AI's output. A shadow role's is named by `submission_id` instead.
    text: str = ""
    submission_id: str | None = None
    direct: bool = True
    returnable: bool = False
    item_id: str = ""
    opc_task_id: str = ""
    # An AI's files are copied after the park, or given here, each named by its path in the workspace.
    pending_files: Any = None
    files: Sequence[Upload] = ()


@dataclass(frozen=True)
class WorkRequest:
    key: str  # The same for every turn of one work item.
    turn: str  # Changes when the engine wants a new answer.
    title: str
    role: str
    engine_home: str
    brief: str
    description: str = ""
    feedback: str = ""
    kind: str = Kind.WORK
    project: str = "default"
    priority: int = 5
    ancestors: Sequence[Ancestor] = ()
    dependants: Mapping[str, dict[str, str]] = field(default_factory=dict)  # By item.
    reports: Sequence[dict[str, str]] = ()
    terms: Terms = Terms()
    shown: Shown = Shown()
    outdated: bool = False  # What the task's present round shows has changed since.
    rejections: int = 0  # For a review: how often the work has been sent back already.
    run_id: str = ""
    engine_ref: dict[str, Any] = field(default_factory=dict)
    opc_task_id: str = ""
    opc_session_id: str = ""
    opc_work_item_id: str = ""


class _Batch:
    """New rows, held back so that each table gets one statement."""

    def __init__(self, files: Mapping[int, CorporateArtifact]) -> None:
        self.files = files  # By the identity of each upload.
        self.rows: dict[type[Model], list[Model]] = defaultdict(list)
        self.changes: list[Change] = []

    def add(self, *instances: Model) -> None:
        for instance in instances:
            self.rows[type(instance)].append(instance)

    def flush(self) -> None:
        for instances in self.rows.values():
            rows.insert(*instances)
        if self.changes:
            audit.record_all(self.changes)
        self.rows.clear()
        self.changes.clear()


def park(requests: Sequence[WorkRequest]) -> list[Task]:
    """The task for each request, in order. The same key and turn again has no effect; a new turn opens a new round.

    The engine may also ask again for a turn that it had taken or dropped, as after a restore. It gets the stored answer
    if the brief and the work behind it are those that were answered. Otherwise a new round opens, as it does
    whenever work that the holder was shown has changed.
    """
    uploads = [upload for request in requests for ancestor in request.ancestors for upload in ancestor.files]
    files = {id(upload): describe(upload) for upload in uploads}
    with stored(list(files.values()), uploads), writing():
        keys = [request.key for request in requests]
        tasks = {task.key: task for task in rows.fetch(Task, f'WHERE "key" IN ({rows.marks(keys)})', keys)}
        roles = {name: _role(name) for name in {request.role for request in requests}}
        batch = _Batch(files)
        for request in requests:
            if task := tasks.get(request.key):
                batch.flush()
                _ask_again(task, request, batch)
                batch.flush()
            else:
                tasks[request.key] = _new_task(request, roles[request.role], batch)
        batch.flush()
    return [tasks[key] for key in keys]


def opens_round(request: WorkRequest) -> bool:
    """Whether parking this now would put something new before the role."""
    task = rows.one(Task, key=request.key)
    return task is None or _needs_round(task, request)


def _needs_round(task: Task, request: WorkRequest) -> bool:
    asked, closed = current_round(task), _is_closed(task)
    if asked.turn != request.turn or (request.outdated and task.ending != Ending.CANCELLED):
        return True
    same_work = Shown.from_json(task.engine_ref.get("shown", {})).versions == request.shown.versions
    return closed and not (_was_accepted(task) and same_work and asked.brief == storable(request.brief))


def _is_closed(task: Task) -> bool:
    return task.status == Status.RESUMED or task.ending in (Ending.WITHDRAWN, Ending.BYPASSED)


def _ask_again(task: Task, request: WorkRequest, batch: _Batch) -> None:
    if task.engine_home != request.engine_home and task.engine_home in homes_in_use():
        raise Conflict(f"This work belongs to a copy of the project in {task.engine_home}, which is in use.")
    if _needs_round(task, request):
        if request.outdated and request.kind != Kind.SIGN_OFF:  # A sign-off shows the difference.
            request = replace(request, feedback=f"{INPUTS_CHANGED}\n\n{request.feedback}".strip())
        _open_next_round(task, request, batch)
    elif _is_closed(task):
        move(task, Status.SUBMITTED, resumed_at=None, engine_home=request.engine_home)
        batch.changes.append(Change(Action.OFFERED_AGAIN, task=task))


def _was_accepted(task: Task) -> bool:
    if task.ending != Ending.WITHDRAWN:
        return task.status == Status.RESUMED
    withdrawal = AuditEntry.objects.filter(task_id=task.id, action=Action.WITHDRAWN).latest("id")
    return bool(orjson.loads(withdrawal.details).get("accepted"))


def _role(name: str) -> Role:
    return rows.one(Role, name=name) or Role.objects.create(name=name)


def _new_task(request: WorkRequest, role: Role, batch: _Batch) -> Task:
    now = timezone.now()
    task = rows.new(
        Task,
        key=request.key,
        role_id=role.name,
        project=request.project,
        priority=request.priority,
        kind=str(request.kind),
        parked_at=now,
        updated_at=now,
        deadline=rounds.due_time(role, now),
        **_engine_fields(request),
    )
    asked, upstream = _round(task, 1, request), _upstream(task, 1, request)
    vars(task).update(signers.columns_for(request.kind, request.terms, role, upstream))
    batch.add(task, asked, *upstream)
    batch.changes.append(Change(Action.CREATED, task=task, details=_digests(task, asked, upstream)))
    _complete_round(task, request, upstream, request.rejections, batch)
    return task


def _open_next_round(task: Task, request: WorkRequest, batch: _Batch) -> None:
    asked, upstream = _round(task, task.round + 1, request), _upstream(task, task.round + 1, request)
    # A task that moved to a fallback role comes back to its own for a sign-off.
    role = _role(request.role) if request.kind == Kind.SIGN_OFF else task.role
    terms = signers.columns_for(request.kind, request.terms, role, upstream)
    rounds.open_round(task, asked, role_id=role.name, **_engine_fields(request), **terms)
    batch.add(*upstream)
    action = Action.REWORK_REQUESTED if asked.feedback else Action.ROUND_OPENED
    details = _digests(task, asked, upstream) | {"holder": task.holder_id}
    batch.changes.append(Change(action, task=task, details=details))
    _complete_round(task, request, upstream, _rounds_without_agreement(task, asked), batch)


def _rounds_without_agreement(task: Task, asked: Round) -> int:
    if asked.kind != Kind.SIGN_OFF:
        return task.round - 1 if asked.feedback else 0
    approvals = task.submissions.filter(outcome=Outcome.APPROVE, late=False, place__gte=task.approvals_needed - 1)
    return task.round - 1 - max(approvals.values_list("round", flat=True), default=0)


def _complete_round(task: Task, request: WorkRequest, upstream: list[Upstream], repeats: int, batch: _Batch) -> None:
    for row, ancestor in zip(upstream, request.ancestors, strict=True):
        if ancestor.files:
            batch.flush()
            show_files(task, row, {upload.name: batch.files[id(upload)] for upload in ancestor.files})
    if repeats and repeats % settings.SHADOW_MAX_ROUNDS == 0:
        batch.flush()
        reason = GOING_ROUND.format(rounds=repeats)
        move(task, Status.FAILED, holder_id=None, status_reason=reason)
        audit.record(Action.FAILED, None, task, note=reason, holder=None, attempts=0)


def _engine_fields(request: WorkRequest) -> dict[str, Any]:
    bound = {"shown": request.shown.to_json(), "holds_back": list(request.dependants)}
    return {
        "title": " ".join(storable(request.title).split())[: limits.TITLE_CHARACTERS],
        "engine_home": request.engine_home,
        "engine_ref": request.engine_ref | (bound if request.run_id else {}),
        "run_id": request.run_id,
        "opc_task_id": request.opc_task_id,
        "opc_session_id": request.opc_session_id,
        "opc_work_item_id": request.opc_work_item_id,
    }


def _round(task: Task, number: int, request: WorkRequest) -> Round:
    return rows.new(
        Round,
        task_id=task.id,
        number=number,
        upstream_round=number,
        kind=str(request.kind),
        turn=request.turn,
        description=storable(request.description),
        brief=storable(request.brief),
        feedback=storable(request.feedback),
        dependants=storable_all(request.dependants.values()),
        reports=storable_all(request.reports),
    )


def _upstream(task: Task, number: int, request: WorkRequest) -> list[Upstream]:
    return [
        rows.new(
            Upstream,
            task_id=task.id,
            round=number,
            position=position,
            title=storable(ancestor.title),
            role=storable(ancestor.role),
            direct=ancestor.direct,
            returnable=ancestor.returnable,
            item_id=ancestor.item_id,
            opc_task_id=ancestor.opc_task_id,
            submission_id=ancestor.submission_id,
            text=storable(ancestor.text),
            pending_files=ancestor.pending_files,
        )
        for position, ancestor in enumerate(request.ancestors)
    ]


def _digests(task: Task, asked: Round, upstream: list[Upstream]) -> dict[str, Any]:
    return rounds.digests(asked) | {
        "title_sha256": sha256(task.title),
        "upstream_sha256": rounds.upstream_digest(upstream),
    }
