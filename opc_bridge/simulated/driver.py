"""Dispatches the simulated runs. A shadow role's turn goes the same way as on a real engine."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from opc_bridge.contract import EngineRef, Question, Receipt, Reply, RunState, WorkItem
from opc_bridge.simulated.records import Run, SimulatedRecords, next_turn
from opc_bridge.tasks.brief import TaskBriefBuilder
from opc_bridge.tasks.turns import Parked, take_turn
from shadow_tasks.signoffs.edits import lacks_sign_off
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
            while ready := [item for item in run.items.values() if _may_start(run, item)]:
                await asyncio.gather(*(self._play(run, item) for item in ready))
        finally:
            self._live.discard(run.id)
        if is_over(run):
            complete = all(item.stage == Stage.APPROVED for item in run.items.values())
            self._say("The run is complete." if complete else "The run has stopped short.")

    async def _play(self, run: Run, item: WorkItem) -> None:
        if lacks_sign_off(run.items, item.id):
            run.update(item.id, stage=Stage.CANCELLED)
            self._say(f"{item.title}: does not run.")
        elif item.is_shadow:
            await self._ask_holder(run, item)
        else:
            await asyncio.to_thread(self._write_files, run, item)
            run.update(item.id, stage=Stage.APPROVED)
            inputs = (run.items[input_id] for input_id in item.depends_on)
            read = "".join(f" It read, from {one.role}: {one.output[-200:].splitlines()[-1]!r}" for one in inputs)
            self._say(f"{item.title}: done by a simulated AI.{read}")

    def _write_files(self, run: Run, item: WorkItem) -> None:
        for name, content in run.files.get(item.id, {}).items():
            self.records.workspace(run).mkdir(parents=True, exist_ok=True)
            (self.records.workspace(run) / name).write_bytes(content)

    async def _ask_holder(self, run: Run, item: WorkItem) -> None:
        run.update(item.id, stage=Stage.ACTIVE)
        self._in_turn.add(item.id)
        try:
            outcome = await take_turn(await self._question(run, item), self.records, partial(self._take, run, item))
        except Exception as error:
            run.update(item.id, stage=Stage.PARKED)
            self.records.note_failed_park()
            self._say(f"{item.title}: waits for {item.role}, but cannot reach it yet: {error}")
        else:
            if isinstance(outcome, Parked):
                run.update(item.id, stage=Stage.PARKED)
                self._say(f"{item.title}: parked for {item.role}, at {outcome.url}")
        finally:
            self._in_turn.discard(item.id)

    async def _question(self, run: Run, item: WorkItem) -> Question:
        async def find(item_id: str) -> WorkItem | None:
            return run.items.get(item_id)

        return Question(
            run.ref(item),
            self.records.home,
            run.project,
            self.records.workspace(run),
            item,
            kind="work",
            description=item.assignment,
            brief=TaskBriefBuilder.markdown(kind="work", goal=run.goal, item=item),
            feedback=run.feedback.get(item.id, ""),
            ancestors=await TaskBriefBuilder(find).ancestors(item),
            dependants=[{"title": one.title, "role": one.role} for one in run.items.values() if item.id in one.inputs],
        )

    async def _take(self, run: Run, item: WorkItem, reply: Reply) -> None:
        stage = Stage.FAILED if reply.outcome in ("decline", "cancelled") else Stage.APPROVED
        if reply.outcome == "deliver" and run.rejections.get(item.id):
            stage, run.feedback[item.id] = Stage.ACTIVE, run.rejections[item.id].pop(0)
        run.update(item.id, stage=stage, output=reply.text, turn=next_turn(item), receipt=Receipt(item.turn, reply.id))
        self._say(f"{item.title}: resumed. {reply.text.splitlines()[0]}")


def is_over(run: Run) -> bool:
    return all(item.stage in ENDED for item in run.items.values())


def _may_start(run: Run, item: WorkItem) -> bool:
    inputs_ended = all(run.items[input_id].stage in ENDED for input_id in item.depends_on)
    return item.stage == Stage.ACTIVE or (item.stage == Stage.WAITING and inputs_ended)
