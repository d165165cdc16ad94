"""Looks now and then for what no event announces: mail, and changes made while the bridge was not there."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable, Iterable

from opc_bridge.contract import EngineRecords, Survey
from opc_bridge.tasks import catching_up, mail, outbox, threads, upstream_files
from opc_bridge.tasks.outbox import Waiting
from shadow_tasks import audit

LOOK_SECONDS = 3
SWEEP_SECONDS = 30

logger = logging.getLogger(__name__)


class Sweeper:
    def __init__(self, records: EngineRecords, announce: Callable[[], None]) -> None:
        self.problem = ""  # Shown to staff, because no alarm can be raised about records that cannot be read.
        self._records, self._announce = records, announce
        self._unasked: list[Waiting] = []  # Parked in the engine, with no open task to show for it.
        self._cut_off: list[Waiting] = []  # Runs that an earlier process may have left half done. These have no turn.
        self._at_rest: set[tuple[str, int]] = set()
        self._wants_cut_off = True
        self._next_sweep = 0.0
        self._last_event: object = None
        self._open_tasks: list[Waiting] = []

    def found(self) -> list[Waiting]:
        return [*self._unasked, *self._cut_off]

    def forget(self, done: Iterable[Waiting]) -> None:
        if done := set(done):
            self._unasked = [one for one in self._unasked if one not in done]
            self._cut_off = [one for one in self._cut_off if one not in done]

    def start_over(self) -> None:
        """Look for runs that were cut off, as at the start. For when another process has gone."""
        self._wants_cut_off, self._next_sweep, self._at_rest = True, 0.0, set()

    async def run(self) -> None:
        last_fault = ""
        while True:
            try:
                fault = await self._look()
            except Exception as error:
                fault = f"{type(error).__name__}: {error}"
            # A project that is only now being created cannot be read either, so a fault counts when it is seen twice.
            problem, last_fault = fault if last_fault else "", fault
            if problem and problem != self.problem:
                logger.error("OpenOPC Shadow cannot check the engine's runs, and will keep trying: %s", problem)
            self.problem = problem
            await asyncio.sleep(LOOK_SECONDS)

    async def _look(self) -> str:
        problems = []
        if time.monotonic() >= self._next_sweep or await threads.run(self._records.needs_survey):
            self._next_sweep = 0.0
            problems = (await self._sweep()).problems
            if not problems:
                self._next_sweep = time.monotonic() + SWEEP_SECONDS
        await threads.run(self._forward_mail)
        return " ".join(problems)

    async def _sweep(self) -> Survey:
        survey = await threads.run(self._records.survey)
        unasked = await threads.run(catching_up.catch_up, self._records, survey)
        self._unasked = unasked + await threads.run(catching_up.restless, self._records, survey, self._at_rest)
        if self._wants_cut_off:
            self._cut_off = [Waiting(ref, turn="") for ref in survey.in_flight]
            self._wants_cut_off = bool(survey.problems)
        self._announce()
        await threads.run(upstream_files.copy_pending, self._records)
        return survey

    def _forward_mail(self) -> None:
        if (last_event := audit.head()) != self._last_event:
            self._open_tasks, self._last_event = outbox.open_tasks(self._records.home), last_event
        for one in self._open_tasks:
            mail.forward(self._records, one.ref, one.task_id)
