"""Parking the engine's work. A burst of parks is one transaction, and so one sync of the disk."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson
from django.db.models import Model
from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.audit import Action, Change
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import AuditEntry, Ending, Kind, Role, Round, Status, Task, Upstream
from shadow_tasks.tasks import rounds
from shadow_tasks.tasks.engine import homes_in_use
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import OPEN, move
from shadow_tasks.text import sha256, storable

INPUTS_CHANGED = "The work that this builds on has changed since it was shown here. Please look at it again."


@dataclass(frozen=True)
class Ancestor:
    title: str
    role: str
    # An AI's output. A shadow role's is named by `submission_id` instead.
    text: str = ""
    submission_id: str | None = None
    direct: bool = True
    opc_task_id: str = ""
    pending_files: Any = None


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
    dependants: Sequence[dict[str, str]] = ()
    reports: Sequence[dict[str, str]] = ()
    # A digest of each finished piece of work behind the brief, by its id, and "" for one that is not finished.
    inputs: dict[str, str] = field(default_factory=dict)
    engine_ref: dict[str, Any] = field(default_factory=dict)
    opc_task_id: str = ""
    opc_session_id: str = ""
    opc_work_item_id: str = ""


class _Batch:
    """New rows, held back so that each table gets one statement."""

    def __init__(self) -> None:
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
    with writing():
        keys = [request.key for request in requests]
        tasks = {task.key: task for task in rows.fetch(Task, f'WHERE "key" IN ({rows.marks(keys)})', keys)}
        roles = {name: _role(name) for name in {request.role for request in requests}}
        batch = _Batch()
        for request in requests:
            if task := tasks.get(request.key):
                batch.flush()
                _ask_again(task, request, batch)
                batch.flush()
            else:
                tasks[request.key] = _new_task(request, roles[request.role], batch)
        batch.flush()
    return [tasks[key] for key in keys]


def _ask_again(task: Task, request: WorkRequest, batch: _Batch) -> None:
    if task.engine_home != request.engine_home and task.engine_home in homes_in_use():
        raise Conflict(f"This work belongs to a copy of the project in {task.engine_home}, which is in use.")
    asked = current_round(task)
    closed = task.status == Status.RESUMED or task.ending in (Ending.WITHDRAWN, Ending.BYPASSED)
    shown = task.engine_ref.get("inputs", {})
    outdated = any(digest and request.inputs.get(name, digest) != digest for name, digest in shown.items())
    if asked.turn != request.turn:
        _open_next_round(task, request, batch)
    elif outdated and (closed or task.status in OPEN):
        _open_next_round(task, replace(request, feedback=f"{INPUTS_CHANGED}\n\n{request.feedback}".strip()), batch)
    elif closed and _was_accepted(task) and shown == request.inputs and asked.brief == storable(request.brief):
        move(task, Status.SUBMITTED, resumed_at=None, engine_home=request.engine_home)
        batch.changes.append(Change(Action.OFFERED_AGAIN, task=task))
    elif closed:
        _open_next_round(task, request, batch)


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
    batch.add(task, asked, *upstream)
    batch.changes.append(Change(Action.CREATED, task=task, details=_digests(task, asked, upstream)))
    return task


def _open_next_round(task: Task, request: WorkRequest, batch: _Batch) -> None:
    asked, upstream = _round(task, task.round + 1, request), _upstream(task, task.round + 1, request)
    rounds.open_round(task, asked, **_engine_fields(request))
    batch.add(*upstream)
    action = Action.REWORK_REQUESTED if asked.feedback else Action.ROUND_OPENED
    details = _digests(task, asked, upstream) | {"holder": task.holder_id}
    batch.changes.append(Change(action, task=task, details=details))


def _engine_fields(request: WorkRequest) -> dict[str, Any]:
    return {
        "title": " ".join(storable(request.title).split())[: limits.TITLE_CHARACTERS],
        "engine_home": request.engine_home,
        "engine_ref": request.engine_ref | ({"inputs": request.inputs} if request.inputs else {}),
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
        dependants=[{name: storable(value) for name, value in item.items()} for item in request.dependants],
        reports=[{name: storable(value) for name, value in item.items()} for item in request.reports],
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
