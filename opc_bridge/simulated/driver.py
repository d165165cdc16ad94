"""Dispatches the simulated runs. The check, and a shadow role's turn, go the same way as on a real engine."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from opc_bridge.contract import EngineRef, Question, Receipt, Reply, RunState, WorkItem
from opc_bridge.simulated.records import Run, SimulatedRecords, next_turn
from opc_bridge.tasks import threads
from opc_bridge.tasks.checks import Clearance, clear
from opc_bridge.tasks.settling import Steps, settle
from opc_bridge.tasks.turns import Parked, take_turn
from shadow_tasks.signoffs.plan import ENDED, Stage


class SimulatedDriver:
    label = "simulated company"
    has_owner = True

    def __init__(self, records: SimulatedRecords, say: Callable[[str], None]) -> None:
        """Like a real engine, it takes any unfinished run that it finds for one that a restart cut off."""
        self.records, self._say = records, say
        self._live: set[str] = set()
        self._in_turn: set[str] = set()
        for run in records.runs.values():
            if not is_over(run):
                run.halt = run.halt or RunState.CUT_OFF

    def note_others(self, *, outranked: bool) -> None:
        """No other process has these runs."""

    async def reserve(self, ref: EngineRef) -> AbstractContextManager[object] | None:
        return nullcontext()

    async def state_of_run(self, ref: EngineRef) -> RunState:
        return RunState.LIVE if ref.run_id in self._live else self.records.runs[ref.run_id].halt or RunState.IDLE

    async def wake(self, refs: Sequence[EngineRef]) -> list[EngineRef]:
        woken = []
        for ref in refs:
            run = self.records.runs[ref.run_id]
            if run.items[ref.item_id].stage == Stage.PARKED and ref.item_id not in self._in_turn:
                run.update(ref.item_id, stage=Stage.ACTIVE)
                woken.append(ref)
        return woken

    async def resume(self, ref: EngineRef, items: Sequence[EngineRef]) -> None:
        run = self.records.runs[ref.run_id]
        if run.halt != RunState.STOPPED and run.id not in self._live:
            await self.wake(items)
            await self.dispatch(run)

    async def dispatch(self, run: Run) -> None:
        """Start a run, or continue it as its owner would. This lasts until only parked work is left."""
        self.records.runs[run.id], run.halt = run, None
        self._live.add(run.id)
        try:
            await self._settle(run)
            while ready := [item.id for item in run.items.values() if _may_start(run, item)]:
                await asyncio.gather(*(self._play(run, item_id) for item_id in ready))
                await self._settle(run)
        finally:
            self._live.discard(run.id)
        if is_over(run):
            complete = all(item.stage == Stage.APPROVED for item in run.items.values())
            self._say("The run is complete." if complete else "The run has stopped short.")

    async def _settle(self, run: Run) -> None:
        async def take(steps: Steps) -> None:
            for item_id, feedback in steps.reopen.items():
                run.reopen(item_id, feedback)
                self._say(f"{run.items[item_id].title}: {'sent back' if feedback else 'asked for again'}.")
            await self.wake([run.ref(item) for item in steps.release])

        try:
            await settle(self.records, run.ref(next(iter(run.items.values()))), take)
        except Exception as error:
            self._say(f"What the run waits for cannot be checked yet: {error}")

    async def _play(self, run: Run, item_id: str) -> None:
        run.update(item_id, stage=Stage.ACTIVE, is_held=False, check_failed=False)
        item = run.items[item_id]
        self._in_turn.add(item_id)
        try:
            await (self._ask_holder if item.is_shadow else self._ask_ai)(run, item)
        except Exception as error:
            run.update(item_id, stage=Stage.PARKED, is_held=True, check_failed=True)
            self.records.note_failed_park()
            self._say(f"{item.title}: waits for {item.role}, but cannot reach it yet: {error}")
        finally:
            self._in_turn.discard(item_id)

    async def _ask_ai(self, run: Run, item: WorkItem) -> None:
        clearance = await threads.run(clear, self.records, run.ref(item))
        if not clearance.goes_ahead:
            return self._obey(run, clearance)
        self.on_ai_turn(run, clearance)
        await asyncio.to_thread(self._write_files, run, item)
        texts = run.says.get(item.id) or [item.title]
        text, version = texts[min(run.turns[item.id], len(texts) - 1)], uuid.uuid4().hex
        run.turns[item.id] += 1
        if item.delivers:
            run.items[item.id] = run.items[item.id].with_draft(text, version)
            return self._obey(run, await threads.run(clear, self.records, run.ref(item)))
        run.update(item.id, stage=Stage.APPROVED, output=text, result_digest=version)
        read = " It was given what people decided, and what they signed." * ("Whole text" in clearance.decisions)
        self._say(f"{item.title}: done by a simulated AI.{read}")

    def on_ai_turn(self, run: Run, clearance: Clearance) -> None:
        for news in clearance.news.splitlines():
            self._say(news)

    def _obey(self, run: Run, clearance: Clearance) -> None:
        item = clearance.run.item
        if clearance.waits:
            run.update(item.id, stage=Stage.PARKED, is_held=True)
            self._say(clearance.waits)
        elif clearance.refusal:
            run.update(item.id, stage=Stage.FAILED, output=clearance.refusal)
            self._say(f"{item.title}: does not run.")
        else:
            run.update(item.id, stage=Stage.APPROVED, output=clearance.delivery, has_draft=False)
            self._say(f"The owner gets:\n\n{clearance.delivery}\n")

    def _write_files(self, run: Run, item: WorkItem) -> None:
        for name, content in run.files.get(item.id, {}).items():
            self.records.workspace(run).mkdir(parents=True, exist_ok=True)
            (self.records.workspace(run) / name).write_bytes(content)

    async def _ask_holder(self, run: Run, item: WorkItem) -> None:
        place = self.records.home, run.project, self.records.workspace(run)
        question = Question(run.ref(item), *place, item, kind="work", goal=run.goal, feedback=item.directions)
        clearance, outcome = await take_turn(question, self.records, partial(self._take, run, item))
        if clearance and not clearance.goes_ahead:
            self._obey(run, clearance)
        elif isinstance(outcome, Parked):
            run.update(item.id, stage=Stage.PARKED)
            self._say(f"{item.title}: parked for {item.role}, at {outcome.url}")

    async def _take(self, run: Run, item: WorkItem, reply: Reply) -> None:
        stage, feedback = Stage.APPROVED if reply.outcome in ("deliver", "approve", "waived") else Stage.FAILED, ""
        if reply.outcome == "deliver" and run.rejections.get(item.id):
            stage, feedback = Stage.ACTIVE, run.rejections[item.id].pop(0)
        answer = {"output": reply.text, "receipt": Receipt(item.turn, reply.id), "result_digest": uuid.uuid4().hex}
        run.update(item.id, stage=stage, turn=next_turn(item), directions=feedback, **answer)
        self._say(f"{item.title}: resumed. {reply.text.splitlines()[0]}")


def is_over(run: Run) -> bool:
    return all(item.stage in ENDED for item in run.items.values())


def _may_start(run: Run, item: WorkItem) -> bool:
    """Failed inputs stop nothing here. That is left to the check."""
    inputs_ended = item.id in run.eager or all(run.items[input_id].stage in ENDED for input_id in item.depends_on)
    return item.stage == Stage.ACTIVE or (item.stage == Stage.WAITING and inputs_ended)
