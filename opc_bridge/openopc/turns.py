"""Plays a shadow role's turn in the engine."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import Any

from opc.core.models import TaskResult

from opc_bridge.contract import BRIDGE_VOICE, EngineRef, Question, Reply
from opc_bridge.openopc import items, results
from opc_bridge.openopc.mail import mailbox_of
from opc_bridge.openopc.questions import question_for, workspace_of
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runtime_tasks import TASK_MODE_TURN, ref_for
from opc_bridge.openopc.schema import ContextKey, ItemKey, ResultKey, TaskKey
from opc_bridge.tasks import threads


async def play(engine: Any, task: Any) -> TaskResult:
    ref = ref_for(engine, task)
    item = await engine.store.get_delegation_work_item(ref.item_id) if ref.item_id else None
    if item and (result := await _answer_housekeeping(engine, ref, item)):
        await _mark_mail_seen(engine, task, ref)
        return result

    turn = items.turn_of(ref.item_id, item.metadata) if item else TASK_MODE_TURN
    # From here on, a failure leaves the item parked, and a sweep repeats the park.
    task.metadata = {**task.metadata, TaskKey.REF: ref.to_json(), TaskKey.PARKED_TURN: turn}
    await threads.open_database()
    from opc_bridge.tasks.turns import Parked, take_turn

    question = await question_for(engine, task, ref, item, _take_owner_message(task))
    del item  # Its metadata is large, and a burst of parks that each held it would set off the garbage collector.
    outcome = await take_turn(question, records_of(engine.opc_home), partial(_hand_over, engine, task, question))
    if not isinstance(outcome, Parked):
        return outcome
    passed_on = " Your message was passed on." if question.owner_message else ""
    return results.waiting(task, f'"{question.item.title}" waits for role {ref.role}: {outcome.url}{passed_on}')


async def _answer_housekeeping(engine: Any, ref: EngineRef, item: Any) -> TaskResult | None:
    """Turns that the engine makes for its own purposes, which would only waste a person's time."""
    if item.metadata.get(ItemKey.IS_REPORT):
        reported = await items.find(engine.store, item.metadata[ItemKey.REPORT_OF])
        return results.as_text(reported.output if reported else "")
    if item.metadata.get(ItemKey.IS_ATTENTION):
        notice = f"{BRIDGE_VOICE} Mail for role {ref.role} is shown to whoever holds it. This is not a reply."
        return results.as_text(notice, more={ResultKey.NO_DELEGATION: "This turn only passes on mail."})
    if item.metadata.get(ItemKey.EVOLUTION):
        reason = "A shadow role has no prompt to improve."
        return results.as_text('{"patches": []}', more={ResultKey.NO_DELEGATION: reason})
    return None


async def _hand_over(engine: Any, task: Any, question: Question, reply: Reply) -> TaskResult:
    if question.ref.item_id:
        await _mark_mail_seen(engine, task, question.ref)
    result = await results.answered(engine, task, question, reply)
    task.metadata[TaskKey.PARKED_TURN] = ""
    return result


async def _mark_mail_seen(engine: Any, task: Any, ref: EngineRef) -> None:
    place = str(workspace_of(engine, task)), task.project_id or "default", ref.session, ref.role
    await asyncio.to_thread(lambda: mailbox_of(*place).mark_all_seen())


def _take_owner_message(task: Any) -> str:
    """Left in place, the bridge's own wake-up call would be passed down as the owner's latest directive."""
    task.context_snapshot.pop(ContextKey.REQUESTED_INPUT, None)
    message = str(task.context_snapshot.pop(ContextKey.OWNER_MESSAGE, "")).strip()
    return "" if message.startswith(BRIDGE_VOICE) else message
