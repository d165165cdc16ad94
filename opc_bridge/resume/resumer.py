"""Offers accepted submissions and staff decisions to the engine, until it has taken them."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from opc_bridge.contract import EngineDriver, RunState
from opc_bridge.resume import pacing
from opc_bridge.resume.sweeper import Sweeper
from opc_bridge.tasks import catching_up, outbox, threads
from opc_bridge.tasks.outbox import Waiting
from shadow_tasks.realtime import feed
from shadow_tasks.tasks.engine import note_resume_problem

FEED_POLL_SECONDS = 0.05
FIRST_RETRY_SECONDS = 0.25
LONGEST_RETRY_SECONDS = 300
LOOK_AGAIN_SECONDS = 1.0
ORDINARY_ATTEMPTS = 3  # A restart to lift, a dispatcher that had just left, and one to start.
STOPPED_BY_OWNER = "The owner has stopped this run. OpenOPC takes the answer when they continue it."
NOT_TAKEN = "OpenOPC has not taken the answer yet. It will be offered again."

logger = logging.getLogger(__name__)


@dataclass
class _Attempts:
    count: int = 0
    not_before: float = 0.0


class Resumer:
    def __init__(self, driver: EngineDriver) -> None:
        self._driver = driver
        self._news = asyncio.Event()
        self.sweeper = Sweeper(driver.records, self._news.set)
        self._outbox: list[Waiting] | None = None  # None when it has to be read again.
        self._attempts: dict[tuple[str, str, str], _Attempts] = defaultdict(_Attempts)
        self._resumed: dict[str, asyncio.Task[None]] = {}  # By session: runs that this has started, or is about to.
        self._starts = asyncio.Lock()
        self._started: set[str] = set()

    async def run(self) -> None:
        """Until cancelled. Runs that are cut off then are continued by the next process."""
        sweeping = asyncio.create_task(self.sweeper.run())
        subscribing: asyncio.Task[Callable[[], None]] | None = None
        loop = asyncio.get_running_loop()

        def on_event(_: object) -> None:
            loop.call_soon_threadsafe(self._note_event)

        try:
            while True:
                self._news.clear()
                try:
                    if subscribing is None or (subscribing.done() and subscribing.exception()):
                        subscribing = asyncio.create_task(threads.run(feed.subscribe, on_event, FEED_POLL_SECONDS))
                    await asyncio.shield(subscribing)  # The thread subscribes even if this is cancelled.
                    wait = await self._offer_what_is_due()
                except Exception as error:
                    logger.warning("OpenOPC Shadow cannot read its database, and will try again: %s", error)
                    self._outbox, wait = None, 5
                alarm = loop.call_later(wait, self._news.set)
                await self._news.wait()
                alarm.cancel()
        finally:
            tasks = [sweeping, *self._resumed.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if subscribing:
                with suppress(Exception):
                    (await subscribing)()

    def _note_event(self) -> None:
        self._outbox = None
        self._news.set()

    async def _offer_what_is_due(self) -> float:
        """Returns the seconds until something may be due again."""
        if (answers := self._outbox) is None:
            self._outbox = answers = []
            answers += await threads.run(outbox.due, self._driver.records.home)
        waiting = {_id(one): one for one in (*answers, *self.sweeper.found())}
        for finished in self._attempts.keys() - waiting.keys():
            del self._attempts[finished]
        by_session: dict[str, list[Waiting]] = defaultdict(list)
        began = time.monotonic()
        for name, one in waiting.items():
            if self._attempts[name].not_before <= began:
                by_session[one.ref.session].append(one)
        for session, due in by_session.items():
            if session not in self._resumed or session in self._started:
                async with self._reporting_failure(due):
                    await self._advance(due)
        later = [attempts.not_before for attempts in self._attempts.values() if attempts.not_before > began]
        return min(later) - time.monotonic() if later else LONGEST_RETRY_SECONDS

    async def _advance(self, due: list[Waiting]) -> None:
        """Take the next step for one run."""
        if not (due := await self._still_due(due)):
            return
        ref, turns = due[0].ref, [one for one in due if one.turn]
        self._put_off(due, LOOK_AGAIN_SECONDS)
        if not (reserved := await self._driver.reserve(ref)):
            return
        with reserved:
            state = await self._driver.state_of_run(ref)
            if state not in (RunState.BUSY, RunState.CUT_OFF):
                self.sweeper.forget([one for one in due if not one.turn])
            if state == RunState.STOPPED:
                await _explain(turns, STOPPED_BY_OWNER)
            elif state == RunState.LIVE:
                woken = await self._driver.wake([one.ref for one in turns])
                await self._count_attempt([one for one in turns if one.ref in woken])
            elif ref.session in self._resumed:
                self._put_off(due, FIRST_RETRY_SECONDS)
            elif state == RunState.CUT_OFF or (state == RunState.IDLE and turns):
                self._resumed[ref.session] = asyncio.create_task(self._resume(due))

    async def _still_due(self, due: list[Waiting]) -> list[Waiting]:
        unasked = [one for one in due if one.turn and not one.task_id]
        turns = [one for one in due if one.task_id]
        turns += await threads.run(catching_up.still_unasked, self._driver.records, unasked) if unasked else []
        turns = await threads.run(outbox.still_waiting, turns, self._driver.records.states_of)
        self.sweeper.forget([one for one in unasked if one not in turns])
        return turns + [one for one in due if not one.turn]

    async def _resume(self, due: list[Waiting]) -> None:
        ref = due[0].ref
        try:
            async with self._starts:
                if self._started:
                    await pacing.until_loop_is_calm()
                self._started.add(ref.session)
            async with self._reporting_failure(due):
                if reserved := await self._driver.reserve(ref):
                    with reserved:
                        await self._count_attempt(due)
                        # While it waited its turn, another process or the owner may have got there first.
                        if due := await self._still_due(due):
                            await self._driver.resume(ref, [one.ref for one in due if one.turn])
        finally:
            self._started.discard(ref.session)
            del self._resumed[ref.session]
            self._news.set()

    @asynccontextmanager
    async def _reporting_failure(self, due: list[Waiting]) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            logger.exception("OpenOPC Shadow could not resume a run")
            self._back_off(due)
            with suppress(Exception):  # The database may be what failed, and the log has it.
                await _explain(due, f"Resuming failed, and will be tried again: {error}")

    async def _count_attempt(self, offered: list[Waiting]) -> None:
        stuck = [one for one in offered if self._attempts[_id(one)].count >= ORDINARY_ATTEMPTS and not one.problem]
        self._back_off(offered)
        self._news.set()  # So that the next look is timed afresh.
        await _explain(stuck, NOT_TAKEN)

    def _back_off(self, waiting: list[Waiting]) -> None:
        for one in waiting:
            attempts = self._attempts[_id(one)]
            self._put_off([one], min(FIRST_RETRY_SECONDS * 2 ** min(attempts.count, 20), LONGEST_RETRY_SECONDS))
            attempts.count += 1

    def _put_off(self, waiting: list[Waiting], seconds: float) -> None:
        for one in waiting:
            self._attempts[_id(one)].not_before = time.monotonic() + seconds


async def _explain(waiting: Sequence[Waiting], reason: str) -> None:
    """Show staff, on each task, why its answer is still waiting."""
    for one in waiting:
        if one.task_id and one.problem != reason:
            await threads.run(note_resume_problem, task_id=one.task_id, reason=reason)


def _id(waiting: Waiting) -> tuple[str, str, str]:
    return waiting.ref.key, waiting.turn, waiting.task_id
