"""What a long-lived process does for as long as it is up: it runs the relay, and says that it is there."""

from __future__ import annotations

import asyncio
import logging
import time
import uuid
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from opc_bridge.resume.locks import HostLock
from opc_bridge.tasks import threads
from shadowproject.config import SetupError

if TYPE_CHECKING:
    from opc_bridge.openopc.driver import EngineHost
    from opc_bridge.resume.resumer import Relay

LOOK_SECONDS = 1
REPORT_SECONDS = 10
# A host's id begins with its rank, so that sorting ids says who gives way: runengine does, and the younger of two.
WITH_OWNER, HEADLESS = "a", "b"

logger = logging.getLogger(__name__)


def shadow_in_use() -> bool:
    """Whether there is a shadow database. A bad setting is reported when a shadow role needs it, not to other orgs."""
    try:
        return threads.ledger_exists()
    except SetupError:
        return False


class Hosting:
    def __init__(self, host: EngineHost) -> None:
        self.host = host
        self._id = f"{host.rank}{time.time_ns():016x}{uuid.uuid4().hex[:16]}"
        self._lock = HostLock(host.opc_home, self._id)
        self._others: set[str] = set()
        self._relay: Relay | None = None
        self._next_report = 0.0
        self._loop = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._loop.cancel()
        await asyncio.gather(self._loop, return_exceptions=True)
        if self._relay:
            await self._relay.stop()
            with suppress(Exception):  # The row goes stale by itself.
                await _presence("withdraw", self._id)
        self._lock.release()

    async def _run(self) -> None:
        while True:
            try:
                if shadow_in_use():
                    await self._look_around()
            except Exception as error:
                logger.warning("OpenOPC Shadow could not record that this engine is up: %s", error)
            await asyncio.sleep(LOOK_SECONDS)

    async def _look_around(self) -> None:
        others = await asyncio.to_thread(self._lock.others)
        someone_left, self._others = self._others - others, others
        self.host.note_others(outranked=any(other < self._id for other in others))
        if self._relay is None:
            from opc_bridge.resume.resumer import Relay  # Needs engine names that are checked only at install.

            self._relay = Relay(self.host)
            self._relay.start()
        elif someone_left:
            self._relay.look_again()
        if someone_left or time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + REPORT_SECONDS
            await _presence("report", self._id, str(self.host.opc_home.resolve()), self.host.label, others)


async def _presence(function: str, *arguments: Any) -> None:
    await threads.call(lambda _: getattr(import_module("opc_bridge.tasks.presence"), function)(*arguments))
