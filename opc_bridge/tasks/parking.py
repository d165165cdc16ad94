"""Records the engine's questions as tasks."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

from django.db import transaction

from opc_bridge.contract import Question
from opc_bridge.tasks import requests
from opc_bridge.tasks.outbox import confirm
from opc_bridge.tasks.runs import RunView
from shadow_tasks import links
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, Kind, Status, Task
from shadow_tasks.tasks.parking import Ancestor, WorkRequest, opens_round, park
from shadow_tasks.tasks.transitions import OPEN


@dataclass(frozen=True)
class Parked:
    task_id: str
    url: str
    has_reply: bool


def park_all(questions: Sequence[tuple[Question, RunView | None]]) -> list[Parked]:
    for question, _ in questions:
        if question.item.receipt:  # Or the new round would hide that the last one's answer took effect.
            confirm(question.ref.key, question.item.receipt)
    tasks, url = park_requests([(requests.for_question(*one), one[1]) for one in questions]), links.task_url("")
    return [Parked(task.id, url + task.id, _has_reply(task)) for task in tasks]


def park_requests(asked: Sequence[tuple[WorkRequest, RunView | None]]) -> list[Task]:
    with ExitStack() as opened:
        return park(
            [
                requests.with_files(request, run, opened)
                if run and request.kind == Kind.SIGN_OFF and opens_round(request)
                else request
                for request, run in asked
            ]
        )


def open_in(run_id: str) -> list[tuple[str, str, str, str]]:
    """The key, role, title and address of each task that the run waits for."""
    tasks = Task.objects.filter(run_id=run_id, status__in=OPEN).exclude(run_id="").order_by("parked_at")
    stopped = " (stopped until staff act)"
    return [(t.key, t.role_id, t.title, links.task_url(t.id) + stopped * (t.status == Status.FAILED)) for t in tasks]


def warm_up() -> None:
    """Connect, and have Django and the database prepare a park's statements, without keeping the park."""
    with writing():
        ancestors = [Ancestor(title="", role="")]
        park(
            [
                WorkRequest(
                    key="warm-up", turn="", title="", role="warm-up", engine_home="", brief="", ancestors=ancestors
                )
            ]
        )
        transaction.set_rollback(True)


def _has_reply(task: Task) -> bool:
    return task.status == Status.SUBMITTED or task.ending in (Ending.CANCELLED, Ending.WAIVED)
