"""Records the engine's questions as tasks."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from opc_bridge.contract import Question, WorkItem
from opc_bridge.tasks.outbox import confirm
from shadow_tasks import links
from shadow_tasks.audit import erased
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, Status, Task
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.tasks.ancestors import unanswered
from shadow_tasks.tasks.parking import Ancestor, WorkRequest, park
from shadow_tasks.tasks.rounds import current_round, latest_submission
from shadow_tasks.text import sha256, storable

_UNFINISHED = {Stage.APPROVED: "", Stage.IN_REVIEW: "", Stage.FAILED: " (failed)", Stage.CANCELLED: " (cancelled)"}


@dataclass(frozen=True)
class Parked:
    task_id: str
    url: str
    has_reply: bool


def park_all(questions: Sequence[Question]) -> list[Parked]:
    for question in questions:
        if question.item.receipt:  # Or the new round would hide that the last one's answer took effect.
            confirm(question.ref.key, question.item.receipt)
    requests = [_request(question) for question in questions]
    url = links.task_url("")
    return [Parked(task.id, url + task.id, _has_reply(task)) for task in park(requests)]


def task_urls(keys: Sequence[str]) -> dict[str, str]:
    return {key: links.task_url(task_id) for key, task_id in Task.objects.filter(key__in=keys).values_list("key", "id")}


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


def _request(question: Question) -> WorkRequest:
    ref, item = question.ref, question.item
    return WorkRequest(
        key=ref.key,
        turn=item.turn,
        title=item.title,
        role=ref.role,
        engine_home=question.engine_home,
        brief=question.brief,
        description=question.description,
        feedback=question.feedback,
        kind=question.kind,
        project=question.project,
        priority=question.priority,
        ancestors=[_ancestor(question, ancestor) for ancestor in question.ancestors],
        dependants=question.dependants,
        reports=question.reports,
        inputs={ancestor.id: _digest(question, ancestor) for ancestor in question.ancestors},
        engine_ref=ref.to_json(),
        opc_task_id=ref.task_id,
        opc_session_id=ref.session,
        opc_work_item_id=ref.item_id,
    )


def _digest(question: Question, item: WorkItem) -> str:
    """A path in the text follows the workspace when that moves, which changes nothing that was read."""
    finished = item.stage == Stage.APPROVED or item.id == question.item.review_of
    return sha256(storable(item.output.replace(str(question.workspace), ""))) if finished else ""


def _ancestor(question: Question, item: WorkItem) -> Ancestor:
    title = item.title + _UNFINISHED.get(item.stage, " (not finished)")
    direct = item.id in (*question.item.depends_on, question.item.review_of)
    if item.is_shadow and (task := rows.one(Task, key=item.id)):
        turn = current_round(task).turn
        submission = None if task.status == Status.CANCELLED else latest_submission(task)
        if submission and (turn == erased.TURN or (item.receipt and item.receipt.is_for(turn, submission.id))):
            return Ancestor(title, task.role_id, submission_id=submission.id, direct=direct)
        if turn == erased.TURN:  # The engine's copy must not bring the text back.
            return Ancestor(title, item.role, erased.TEXT, direct=direct)
    text = item.output
    if item.handoff_report not in ("", item.output):
        text += f"\n\nHand-off report:\n{item.handoff_report}"
    if item.is_shadow:
        text = unanswered(text)
    return Ancestor(title, item.role, text, direct=direct, pending_files={"item_id": item.id})
