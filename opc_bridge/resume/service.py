"""What a long-lived process does for as long as it is up: it resumes runs, and says that it is there."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from contextlib import AsyncExitStack, suppress
from importlib import import_module
from pathlib import Path

from opc_bridge.contract import EngineDriver
from opc_bridge.resume.locks import HostLock
from opc_bridge.tasks import threads

LOOK_SECONDS = 1
REPORT_SECONDS = 10

logger = logging.getLogger(__name__)


class ResumeService:
    """Starts at once, and waits for a shadow database if there is none yet."""

    def __init__(self, driver: EngineDriver) -> None:
        self._driver = driver
        # Sorting ids says who gives way: a process with no owner does, and the younger of two.
        self._id = f"{'a' if driver.has_owner else 'b'}{time.time_ns():016x}{uuid.uuid4().hex[:16]}"
        self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        await _cancel(self._task)

    async def _run(self) -> None:
        while True:
            try:
                if await asyncio.to_thread(threads.database_exists):
                    await threads.open_database()
                    await threads.run(import_module, "opc_bridge.resume.resumer")
                    break
            except Exception as error:
                logger.warning("OpenOPC Shadow cannot open its database, and will try again: %s", error)
            await asyncio.sleep(LOOK_SECONDS)
        await self._serve()

    async def _serve(self) -> None:
        from opc_bridge.resume.resumer import Resumer
        from opc_bridge.tasks import presence

        driver, home = self._driver, self._driver.records.home
        lock, resumer = HostLock(Path(home), self._id), Resumer(driver)
        others: set[str] = set()
        resuming: asyncio.Task[None] | None = None
        next_report, reported = 0.0, ""

        async def withdraw() -> None:
            with suppress(Exception):  # The row goes stale by itself.
                await threads.run(presence.withdraw, self._id)

        async with AsyncExitStack() as cleanup:
            cleanup.callback(lock.release)
            cleanup.push_async_callback(withdraw)
            while True:
                try:
                    earlier, others = others, await asyncio.to_thread(lock.others)
                    driver.note_others(outranked=any(other < self._id for other in others))
                    if resuming is None:
                        cleanup.push_async_callback(_cancel, resuming := asyncio.create_task(resumer.run()))
                    elif earlier - others:
                        resumer.sweeper.start_over()
                    if earlier != others or reported != resumer.sweeper.problem or time.monotonic() >= next_report:
                        next_report, reported = time.monotonic() + REPORT_SECONDS, resumer.sweeper.problem
                        await threads.run(presence.report, self._id, home, driver.label, others, reported)
                except Exception as error:
                    logger.warning("OpenOPC Shadow could not record that this engine is up: %s", error)
                await asyncio.sleep(LOOK_SECONDS)


async def _cancel(task: asyncio.Task[None]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
