"""Carries accepted submissions and staff decisions from the outbox to the engine, until the engine has taken them."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from opc_bridge.contract import EngineRef, Waiting
from opc_bridge.openopc.resume import Message, OpcResumeRepository
from opc_bridge.openopc.runs import live_runs, parks_to_repeat
from opc_bridge.resume.sweeper import Watcher
from opc_bridge.tasks import threads

POLL_SECONDS = 0.15
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 300
LOOK_AGAIN_SECONDS = 1.0
ORDINARY_ATTEMPTS = 3  # A restart to lift, a dispatcher that had just left, and one to start.
STOPPED_BY_OWNER = "The owner has stopped this run. OpenOPC takes the answer when they continue it."

logger = logging.getLogger(__name__)


class Host(Protocol):
    """A long-lived process with an engine in it."""

    opc_home: Path

    def reserve(self, ref: EngineRef) -> ExitStack | None:
        """Keep the item's run for this process until the result is closed. Re-entrant. None if another has it."""

    async def engine_for(self, ref: EngineRef) -> Any: ...

    async def send(self, ref: EngineRef, message: Message) -> None:
        """Give the message to the item's session. This lasts until the run next stops."""


@dataclass
class _Attempts:
    count: int = 0
    not_before: float = 0.0

    def add(self) -> None:
        self.put_off(min(FIRST_RETRY_SECONDS * 2 ** min(self.count, 20), LONGEST_RETRY_SECONDS))
        self.count += 1

    def put_off(self, seconds: float) -> None:
        self.not_before = time.monotonic() + seconds


class Relay:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._home = str(host.opc_home.resolve())
        self._watcher = Watcher(self._home)
        self._last_event: object = None
        self._outbox: list[Waiting] = []
        self._attempts: dict[tuple[str, str, str], _Attempts] = defaultdict(_Attempts)
        self._sending: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._loops: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._loops = [asyncio.create_task(self._run()), asyncio.create_task(self._watcher.run())]

    def look_again(self) -> None:
        """Look for runs that were cut off, as at the start. For when another host has gone."""
        self._watcher.start_over()

    async def stop(self) -> None:
        """Runs that are cut off here are continued by the next relay."""
        tasks = [*self._loops, *self._sending.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self) -> None:
        while True:
            try:
                if threads.ledger_exists():
                    await self._poll()
            except Exception as error:
                logger.warning("OpenOPC Shadow cannot read its database, and will try again: %s", error)
                await asyncio.sleep(5)
            await asyncio.sleep(POLL_SECONDS)

    async def _poll(self) -> None:
        last_event = await threads.call(lambda ledger: ledger.head())
        if last_event != self._last_event:
            self._outbox = await threads.call(lambda ledger: ledger.outbox(self._home))
            self._last_event = last_event

        waiting = {_id(one): one for one in (*self._watcher.cut_off.values(), *parks_to_repeat.values(), *self._outbox)}
        for finished in self._attempts.keys() - waiting.keys():
            del self._attempts[finished]
        by_run: dict[tuple[str, str], list[Waiting]] = defaultdict(list)
        for one in waiting.values():
            if self._attempts[_id(one)].not_before <= time.monotonic():
                by_run[_session(one.ref)].append(one)
        for session, due in by_run.items():
            starting = session in self._sending and due[0].ref.run_id not in live_runs
            if not starting and (reserved := self._host.reserve(due[0].ref)):
                try:
                    with reserved:
                        await self._advance(due)
                except Exception as error:
                    logger.exception("OpenOPC Shadow could not resume a run")
                    self._count_attempt(due)
                    await _explain(due, f"Resuming failed, and will be tried again: {error}")

    async def _advance(self, due: list[Waiting]) -> None:
        """Take the next step for one run."""
        ref = due[0].ref
        recorded = [one for one in due if one.turn]
        waiting = await threads.call(lambda ledger: ledger.still_waiting(recorded))
        for one in set(recorded) - set(waiting):
            parks_to_repeat.pop(one.ref.key, None)
        cut_off = [one for one in due if not one.turn]
        if not waiting and not cut_off:
            return

        repository = OpcResumeRepository(await self._host.engine_for(ref))
        halt = await repository.halt(ref)
        if halt and halt.lifted_by:
            self._count_attempt(waiting + cut_off)
            self._send(waiting, ref, halt.lifted_by)
            return
        self._watcher.cut_off.pop(ref.run_id, None)
        if halt:
            for one in waiting:
                self._attempts[_id(one)].put_off(LOOK_AGAIN_SECONDS)
            if halt.by_owner:
                await _explain(waiting, STOPPED_BY_OWNER)
            return

        idle = [one for one in waiting if not await repository.is_with_engine(one.ref)]
        stuck = [one for one in idle if self._attempts[_id(one)].count >= ORDINARY_ATTEMPTS and not one.problem]
        await _explain(stuck, "OpenOPC has not taken the answer yet. It will be offered again.")
        self._count_attempt(idle)
        for one in idle:
            await repository.release(one.ref)
        if idle and ref.run_id not in live_runs:
            self._send(idle, idle[0].ref, await repository.message_that_dispatches(idle[0].ref))

    def _count_attempt(self, waiting: list[Waiting]) -> None:
        for one in waiting:
            self._attempts[_id(one)].add()

    def _send(self, waiting: list[Waiting], ref: EngineRef, message: Message) -> None:
        async def send() -> None:
            try:
                await self._host.send(ref, message)
            except Exception as error:
                logger.exception("OpenOPC Shadow could not resume a run")
                await _explain(waiting, f"Resuming failed, and will be tried again: {error}")
            finally:
                del self._sending[_session(ref)]

        if _session(ref) not in self._sending and (reserved := self._host.reserve(ref)):
            sending = self._sending[_session(ref)] = asyncio.create_task(send())
            sending.add_done_callback(lambda _: reserved.close())


async def _explain(waiting: list[Waiting], reason: str) -> None:
    """Show staff, on each task, why its answer is still waiting."""

    def note(ledger: Any) -> None:
        for one in unaware:
            ledger.note_resume_problem(task_id=one.task_id, reason=reason)

    if unaware := [one for one in waiting if one.task_id and one.problem != reason]:
        await threads.call(note)


def _id(waiting: Waiting) -> tuple[str, str, str]:
    return waiting.ref.key, waiting.turn, waiting.task_id


def _session(ref: EngineRef) -> tuple[str, str]:
    return ref.database, ref.session
