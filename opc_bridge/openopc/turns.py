"""Plays a turn in a run that has shadow roles or gates: the check, then the role's holder or its AI."""

from __future__ import annotations

import asyncio
import logging
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from opc.core.models import TaskResult, TaskStatus

from opc_bridge.contract import BRIDGE_VOICE, EngineRef, Question, Reply, WorkItem
from opc_bridge.openopc import items, results
from opc_bridge.openopc.mail import mailbox_of
from opc_bridge.openopc.questions import question_for, workspace_of
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import AiTurn, LiveRun, ai_turn
from opc_bridge.openopc.runtime_tasks import TASK_MODE_TURN, ref_for
from opc_bridge.openopc.schema import TOOL_DECISION, ContextKey, ItemKey, ResultKey, TaskKey
from opc_bridge.tasks import threads
from opc_bridge.tasks.voice import disown

if TYPE_CHECKING:
    from opc_bridge.tasks.checks import Clearance

logger = logging.getLogger(__name__)


class CheckFailed(Exception):
    """The shadow database or the files could not be reached. Nothing goes ahead unchecked."""


@dataclass
class Turn:
    engine: Any
    task: Any
    run: LiveRun | None  # None in task mode.
    by_ai: Callable[[], Awaitable[TaskResult]]
    draft: tuple[str, str] | None = None  # A result for the owner that has yet to pass the check, and its id.

    async def play(self, shadow_role: str) -> TaskResult:
        self.task.assigned_to = shadow_role or self.task.assigned_to
        try:
            result = await (self._ask_holder() if shadow_role else self._ask_ai())
            return await self._deliver(result) if self.draft else result
        except CheckFailed as failure:
            logger.error("OpenOPC Shadow could not take the turn %r", self.task.title, exc_info=failure.__cause__)
            records_of(self.engine.opc_home).note_failed_park()
            awaited = f"role {shadow_role}" if shadow_role else "the check of its sign-offs"
            words = f'"{self.task.title}" waits for {awaited}, but cannot reach it yet: {failure.__cause__}'
            return self._hold(words, failed=True)

    @property
    def ref(self) -> EngineRef:
        return ref_for(self.engine, self.task)

    async def _ask_ai(self) -> TaskResult:
        clearance = await self._clear()
        item, policy = clearance.run.item, clearance.run.policy
        if clearance.is_signer:
            self.task.assigned_to = item.role
            return await self._ask_holder()
        roles = {item.role, self.task.assigned_to}
        # No signer would know what such a turn is for, and a letter could set the role to work unseen.
        if item.is_housekeeping and roles & (clearance.run.waiting_roles if item.reads_mail else policy.gated_roles):
            return await self._keep_house(await self.engine.store.get_delegation_work_item(item.id), by_ai=True)
        if (roles - {item.role}) & (policy.gated_roles | policy.signers):
            refusal = f"{BRIDGE_VOICE} Role {self.task.assigned_to} may not take over the work of role {item.role}."
            clearance = replace(clearance, refusal=refusal)
        # The engine keeps the owner's answer to a role's question off the item, where no signer would see it.
        told = _owner_message(self.task) if item.role in policy.gated_roles else ""
        if told and not (item.has_draft or items.shows_message(item, told)):
            self._record(told=told)
            return self._hold(f'"{self.task.title}" waits for the sign-off of your answer.')
        if result := await self._obey(clearance):
            return result
        token = ai_turn.set(
            AiTurn(self.task.id, clearance.decisions, clearance.run.plan.items, clearance.run.waiting_roles)
        )
        try:
            result = await self.by_ai()
        finally:
            ai_turn.reset(token)
        result.content = disown(result.content or "")
        return self._note_result(item, result)

    async def _ask_holder(self) -> TaskResult:
        engine, task, ref = self.engine, self.task, self.ref
        item = await engine.store.get_delegation_work_item(ref.item_id) if ref.item_id else None
        if item and items.is_housekeeping(item.metadata):
            return await self._keep_house(item)
        turn = items.turn_of(ref.item_id, item.metadata) if item else TASK_MODE_TURN
        # From here on, a failure leaves the item parked, and a sweep repeats the park.
        task.metadata = {**task.metadata, TaskKey.REF: ref.to_json(), TaskKey.PARKED_TURN: turn}
        try:
            question = await question_for(engine, task, ref, item, _take_owner_message(task))
            del item  # Its metadata is large, and a burst of parks that each held it would set off the collector.
            self._keep_draft(question.item)
            await threads.open_database()
            from opc_bridge.tasks.turns import Parked, take_turn

            hand_over = partial(self._hand_over, question)
            clearance, outcome = await take_turn(question, records_of(engine.opc_home), hand_over)
        except Exception as error:
            raise CheckFailed from error
        if clearance and (result := await self._obey(self._heard(clearance))):
            return result
        if isinstance(outcome, Parked):
            passed_on = " Your message was passed on." if question.owner_message else ""
            return results.waiting(task, f'"{task.title}" waits for role {ref.role}: {outcome.url}{passed_on}')
        return self._note_result(question.item, outcome)

    async def _hand_over(self, question: Question, reply: Reply) -> TaskResult:
        if question.ref.item_id:
            await asyncio.to_thread(lambda: self._mailbox().mark_all_seen())
        result = await results.answered(self.engine, self.task, question, reply)
        self.task.metadata[TaskKey.PARKED_TURN] = ""
        return result

    async def _clear(self) -> Clearance:
        try:
            await threads.open_database()
            from opc_bridge.tasks.checks import clear

            return self._heard(await threads.run(clear, records_of(self.engine.opc_home), self.ref, self.draft))
        except Exception as error:
            if self.draft is None and (item := await items.find(self.engine.store, self.ref.item_id)):
                self._keep_draft(item)
            raise CheckFailed from error

    def _heard(self, clearance: Clearance) -> Clearance:
        if self.run:
            self.run.adopt(clearance.run.policy.signers)
        self._record(gates=[gate.id for gate in clearance.run.policy.gates])
        return clearance

    async def _obey(self, clearance: Clearance) -> TaskResult | None:
        """The turn's result, unless the role is to play it."""
        item = clearance.run.item
        self._keep_draft(item)
        if clearance.waits:
            return self._hold(clearance.waits)
        self.draft = None
        if clearance.goes_ahead:
            if self.run and clearance.news:
                await self.run.tell_owner(clearance.news, self.task.id)
            return None
        self.task.metadata.pop(TaskKey.PARKED_TURN, None)
        if clearance.sends_back:
            return results.as_verdict("reject", clearance.refusal)
        if clearance.refusal:
            self._record(refused=True)
            return await results.fail(self.engine.store, self.task, item, clearance.refusal)
        if self.run:
            self.run.statement = clearance.statement or self.run.statement
            self.run.take_again(item)
        return results.as_delivery(clearance.delivery)

    def _keep_draft(self, item: WorkItem) -> None:
        self.draft = (item.output, item.result_digest) if item.has_draft else None

    def _note_result(self, item: WorkItem, result: TaskResult) -> TaskResult:
        if self.run and result.status == TaskStatus.DONE:
            self._record(worked=True)
            self.draft = (result.content, uuid.uuid4().hex) if item.delivers else None
        return result

    async def _deliver(self, result: TaskResult) -> TaskResult:
        if result.status != TaskStatus.DONE:
            return result
        clearance = await self._clear()
        checked = await self._obey(clearance)
        if checked is None or checked.status != TaskStatus.DONE or clearance.withheld:
            return checked or result
        result.content = checked.content
        if clearance.statement:  # The owner's card would show the summary in the AI's package in place of this text.
            result.artifacts = {**(result.artifacts or {}), ResultKey.PACKAGE: None}
        return result

    def _hold(self, words: str, **more: bool) -> TaskResult:
        draft = dict(zip(("draft", "draft_id"), self.draft or (), strict=False))
        self._record(held=True, **draft, **more)
        return results.waiting(self.task, words)

    def _record(self, **facts: object) -> None:
        """The engine saves these on the item, in the write that ends the turn."""
        if self.run:
            self.run.checks.setdefault(self.ref.item_id, {}).update(facts)

    async def _keep_house(self, item: Any, by_ai: bool = False) -> TaskResult:
        """Turns that the engine makes for its own purposes, which would only waste a person's time."""
        await asyncio.to_thread(lambda: self._mailbox().mark_all_seen())
        if item.metadata.get(ItemKey.IS_REPORT):
            reported = await items.find(self.engine.store, item.metadata[ItemKey.REPORT_OF])
            return results.as_text(reported.output if reported else "")
        if item.metadata.get(ItemKey.IS_ATTENTION):
            reader = "it in its next turn of work" if by_ai else "whoever holds it"
            notice = f"{BRIDGE_VOICE} Mail for role {self.ref.role} is shown to {reader}. This is not a reply."
            return results.as_text(notice, more={ResultKey.NO_DELEGATION: "This turn only passes on mail."})
        return results.as_text('{"patches": []}', more={ResultKey.NO_DELEGATION: "This role takes no such turn."})

    def _mailbox(self) -> Any:
        task, ref = self.task, self.ref
        return mailbox_of(str(workspace_of(self.engine, task)), task.project_id or "default", ref.session, ref.role)


def _take_owner_message(task: Any) -> str:
    """Left in place, the bridge's own wake-up call would be passed down as the owner's latest directive."""
    message = _owner_message(task)
    for key in ContextKey.REQUESTED_INPUT, ContextKey.OWNER_MESSAGE:
        task.context_snapshot.pop(key, None)
    return message


def _owner_message(task: Any) -> str:
    message = str(task.context_snapshot.get(ContextKey.OWNER_MESSAGE) or "").strip()
    return "" if message.startswith((BRIDGE_VOICE, TOOL_DECISION)) else message
