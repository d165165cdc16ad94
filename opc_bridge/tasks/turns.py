"""A shadow role's turn: it is parked, or gets the reply that has arrived. It never falls through to an AI."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import TypeVar

from opc_bridge.contract import EngineRecords, Question, Reply
from opc_bridge.tasks import mail, parking, replies, threads, upstream_files
from opc_bridge.tasks.parking import Parked
from shadow_tasks.tasks.engine import note_resume_problem, post_mail

Result = TypeVar("Result")
logger = logging.getLogger(__name__)

_to_park: SimpleQueue[tuple[Question, Future[Parked]]] = SimpleQueue()


async def take_turn(
    question: Question, records: EngineRecords, hand_over: Callable[[Reply], Awaitable[Result]]
) -> Result | Parked:
    """If handing over fails, the item stays parked and the reply stays in the outbox, to be offered again."""
    parked = await _park(question)
    if question.owner_message:
        text = f"From the owner: {question.owner_message}"
        await threads.run(post_mail, task_id=parked.task_id, message_id=uuid.uuid4().hex, text=text)
    if not parked.has_reply:
        threads.later(_complete_brief, question, records, parked.task_id)
        return parked
    try:
        reply = await threads.run(_fetch_reply, question, records, parked.task_id)
        return await hand_over(reply) if reply else parked
    except Exception as error:
        logger.exception("OpenOPC Shadow could not hand over the answer to %r", question.item.title)
        reason = f"The answer could not be handed to OpenOPC: {error}"
        await threads.run(note_resume_problem, task_id=parked.task_id, reason=reason)
        return parked


async def _park(question: Question) -> Parked:
    """Returns once the task is on disk. Parks that queue up meanwhile share the next transaction."""
    parked: Future[Parked] = Future()
    parked.set_running_or_notify_cancel()
    _to_park.put((question, parked))
    threads.for_parks(_park_all_queued)
    return await asyncio.wrap_future(parked)


def _park_all_queued() -> None:
    batch = [_to_park.get() for _ in range(_to_park.qsize())]
    if not batch:
        return
    try:
        results = parking.park_all([question for question, _ in batch])
    except Exception as error:
        for _, parked in batch:
            parked.set_exception(error)
        raise
    for (_, parked), result in zip(batch, results, strict=True):
        parked.set_result(result)


def _complete_brief(question: Question, records: EngineRecords, task_id: str) -> None:
    if question.ancestors:
        upstream_files.copy_pending(records, task_id)
    mail.forward(records, question.ref, task_id)


def _fetch_reply(question: Question, records: EngineRecords, task_id: str) -> Reply | None:
    mail.forward(records, question.ref, task_id)
    return replies.reply_to(question)
