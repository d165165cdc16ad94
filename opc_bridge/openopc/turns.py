"""Plays a shadow role's turn: parks it, or returns the reply that has arrived. It never falls through to an AI."""

from __future__ import annotations

import logging
import uuid
from typing import Any

from opc.core.models import TaskResult, TaskStatus

from opc_bridge.contract import BRIDGE_VOICE, EngineRef, Question, Waiting
from opc_bridge.openopc import items
from opc_bridge.openopc.mail import mailbox_of
from opc_bridge.openopc.questions import question_for
from opc_bridge.openopc.results import as_text, hand_over
from opc_bridge.openopc.runs import live_runs, parks_to_repeat
from opc_bridge.openopc.tasks import AWAITED_TASK, PARKED_TURN, REF, TAKEN_KEY, TASK_MODE_TURN, URL, ref_for
from opc_bridge.tasks import threads

logger = logging.getLogger(__name__)


async def take_turn(engine: Any, task: Any) -> TaskResult:
    ref = ref_for(engine, task)
    item = await engine.store.get_delegation_work_item(ref.item_id) if ref.item_id else None
    if item and (result := await _answer_housekeeping(engine, ref, item)):
        mailbox_of(ref).mark_all_seen()
        return result

    turn = items.turn_of(ref.item_id, item.metadata) if item else TASK_MODE_TURN
    task.metadata = {**task.metadata, REF: ref.to_json(), PARKED_TURN: turn}
    if item:
        task.metadata[AWAITED_TASK] = item.metadata.get("review_target_worker_task_id", "")
    try:
        owner_message = _take_owner_message(task)
        question = await question_for(engine, task, ref, item, owner_message)
        del item  # Its metadata is large, and a burst of parks that each held it would set off the garbage collector.
        return await _park_or_hand_over(engine, task, question, owner_message)
    except Exception as error:
        logger.exception("OpenOPC Shadow could not take the turn %r", task.title)
        parks_to_repeat[ref.key] = Waiting(ref, turn)
        return waiting_result(ref, f'"{task.title}" waits for role {ref.role}, but cannot reach it yet: {error}')


def waiting_result(ref: EngineRef, message: str) -> TaskResult:
    # A checkpoint that the owner can see takes their next chat message as its answer. In a company that message
    # should reach the top role, so ours is hidden. In task mode it is meant for the same person, and is passed on.
    pause_request = {"review_level": "manager"} if ref.item_id else {}
    content = f"{BRIDGE_VOICE} {message}"
    return TaskResult(status=TaskStatus.AWAITING_HUMAN, content=content, artifacts={"pause_request": pause_request})


async def _answer_housekeeping(engine: Any, ref: EngineRef, item: Any) -> TaskResult | None:
    """Turns that the engine makes for its own purposes, which would only waste a person's time."""
    if item.metadata.get("report_execution_work_item"):
        reported = await items.find(engine.store, item.metadata["report_target_work_item_id"])
        return as_text(reported.output if reported else "")
    if item.metadata.get("attention_work_item"):
        notice = f"{BRIDGE_VOICE} Mail for role {ref.role} is shown to whoever holds it. This is not a reply."
        return as_text(notice, no_delegation_reason="This turn only passes on mail.")
    if item.metadata.get(items.EVOLUTION):
        return as_text('{"patches": []}', no_delegation_reason="A shadow role has no prompt to improve.")
    return None


async def _park_or_hand_over(engine: Any, task: Any, question: Question, owner_message: str) -> TaskResult:
    ref, parked = question.ref, await threads.park(question)
    parks_to_repeat.pop(ref.key, None)
    task.metadata[URL] = parked.url
    if owner_message:
        mail = {"task_id": parked.task_id, "message_id": uuid.uuid4().hex, "text": f"From the owner: {owner_message}"}
        await threads.call(lambda ledger: ledger.post_mail(**mail))
    if parked.has_reply and (result := await _try_hand_over(engine, task, question, parked.task_id)):
        return result

    def complete_brief(ledger: Any) -> None:
        if question.ancestors:
            ledger.copy_upstream_files(question.engine_home, parked.task_id)
        mailbox_of(ref).forward(ledger, [parked.task_id])

    if ref.item_id:
        threads.call_later(complete_brief)
    passed_on = " Your message was passed on." if owner_message else ""
    return waiting_result(ref, f'"{question.item.title}" waits for role {ref.role}: {parked.url}{passed_on}')


async def _try_hand_over(engine: Any, task: Any, question: Question, task_id: str) -> TaskResult | None:
    """None leaves the item parked and the reply in the outbox, from which the relay tries again."""
    ref = question.ref
    try:
        reply = await threads.call(lambda ledger: ledger.reply_to(ref, question.item.turn))
        if reply is None:
            return None
        if ref.item_id:
            await threads.call(lambda ledger: mailbox_of(ref).forward(ledger, [task_id]))
            mailbox_of(ref).mark_all_seen()
        result = await hand_over(engine, task, question, reply)
    except Exception as error:
        logger.exception("OpenOPC Shadow could not hand over the answer to %r", task.title)
        task.metadata.pop(TAKEN_KEY, None)
        if run := live_runs.get(ref.run_id):
            run.handovers.pop(ref.item_id, None)
        reason = f"The answer could not be handed to OpenOPC: {error}"
        await threads.call(lambda ledger: ledger.note_resume_problem(task_id=task_id, reason=reason))
        return None
    task.metadata[PARKED_TURN] = ""
    return result


def _take_owner_message(task: Any) -> str:
    """Left in place, the bridge's own wake-up call would be passed down as the owner's latest directive."""
    task.context_snapshot.pop("requested_user_input", None)
    message = str(task.context_snapshot.pop("user_supplied_input", "")).strip()
    return "" if message.startswith(BRIDGE_VOICE) else message
