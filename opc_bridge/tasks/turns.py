"""A shadow role's turn: it is held back, parked, or gets its reply. It never falls through to an AI."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import TypeVar

from opc_bridge.contract import EngineRecords, Question, Reply
from opc_bridge.tasks import checks, mail, parking, replies, threads, upstream_files
from opc_bridge.tasks.checks import Clearance
from opc_bridge.tasks.parking import Parked
from shadow_tasks.tasks.engine import note_resume_problem, post_mail

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


@dataclass(eq=False)
class _Turn:
    question: Question
    records: EngineRecords
    clearance: Clearance | None = None  # Task mode has none.
    parked: Future[Parked | None] = field(default_factory=Future)


_to_park: SimpleQueue[_Turn] = SimpleQueue()


async def take_turn(
    question: Question, records: EngineRecords, hand_over: Callable[[Reply], Awaitable[Result]]
) -> tuple[Clearance | None, Result | Parked | None]:
    """What the check said and, if it let the turn go ahead, what came of it.

    If handing over fails, the item stays parked and the reply stays in the outbox, to be offered again.
    """
    turn = _Turn(question, records)
    if (parked := await _check_and_park(turn)) is None:
        return turn.clearance, None
    if question.owner_message:
        text = f"From the owner: {question.owner_message}"
        await threads.run(post_mail, task_id=parked.task_id, message_id=uuid.uuid4().hex, text=text)
    if not parked.has_reply:
        threads.later(_complete_brief, question, records, parked.task_id)
        return turn.clearance, parked
    try:
        return turn.clearance, await hand_over(reply) if (reply := await threads.run(_reply, turn, parked)) else parked
    except Exception as error:
        logger.exception("OpenOPC Shadow could not hand over the answer to %r", question.item.title)
        reason = f"The answer could not be handed to OpenOPC: {error}"
        await threads.run(note_resume_problem, task_id=parked.task_id, reason=reason)
        return turn.clearance, parked


async def _check_and_park(turn: _Turn) -> Parked | None:
    """Returns once the task is on disk. It is one job, because a busy engine is slow to give its loop back."""
    turn.parked.set_running_or_notify_cancel()
    _to_park.put(turn)
    threads.for_parks(_take_all_queued)
    return await asyncio.wrap_future(turn.parked)


def _take_all_queued() -> None:
    """Parks that queue up share a transaction. A sign-off copies files, which may fail, so it gets its own."""
    batch = [_to_park.get() for _ in range(_to_park.qsize())]
    for turn in batch:
        _attempt(_check, [turn])
    cleared = [turn for turn in batch if not turn.parked.done()]
    alone = [turn for turn in cleared if turn.clearance and turn.clearance.is_signer]
    for group in filter(None, ([turn for turn in cleared if turn not in alone], *([turn] for turn in alone))):
        _attempt(_park, group)


def _attempt(step: Callable[[list[_Turn]], None], turns: list[_Turn]) -> None:
    try:
        step(turns)
    except Exception as error:
        threads.disconnect()
        for turn in turns:
            turn.parked.set_exception(error)


def _check(turns: list[_Turn]) -> None:
    for turn in turns:
        if turn.question.ref.item_id:
            turn.clearance = checks.clear(turn.records, turn.question.ref)
            if not turn.clearance.goes_ahead:
                turn.parked.set_result(None)


def _park(turns: list[_Turn]) -> None:
    asked = [(turn.question, turn.clearance.run if turn.clearance else None) for turn in turns]
    for turn, parked in zip(turns, parking.park_all(asked), strict=True):
        turn.parked.set_result(parked)


def _complete_brief(question: Question, records: EngineRecords, task_id: str) -> None:
    if question.ref.item_id:
        upstream_files.copy_pending(records, task_id)
    mail.forward(records, question.ref, task_id)


def _reply(turn: _Turn, parked: Parked) -> Reply | None:
    mail.forward(turn.records, turn.question.ref, parked.task_id)
    return replies.reply_to(turn.question)
