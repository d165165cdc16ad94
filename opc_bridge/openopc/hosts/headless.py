"""`runengine`: a host with no terminal. It boots a project's engine only when that project has something to resume."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import Any

from opc.engine import OPCEngine

from opc_bridge.contract import EngineRef
from opc_bridge.openopc.admission import require_admitted
from opc_bridge.openopc.database import Place
from opc_bridge.openopc.driver import Message, OpenOpcDriver
from opc_bridge.openopc.hosts.embedded import start_resuming
from opc_bridge.openopc.trust import load_config

STANDING_BY = "Standing by: another engine is up in {home}, and resumes its runs."
HOSTING = "Resuming the runs in {home} as their answers arrive. Press Ctrl-C to stop."


class HeadlessDriver(OpenOpcDriver):
    label = "runengine"
    has_owner = False

    def __init__(self, engine: Any, say: Callable[[str], None]) -> None:
        super().__init__(engine)
        self._say = say
        self._standing_by: bool | None = None
        self._running: set[str] = set()

    def note_others(self, *, outranked: bool) -> None:
        if outranked != self._standing_by:
            self._standing_by = outranked
            self._say((STANDING_BY if outranked else HOSTING).format(home=self.records.home))

    async def reserve(self, ref: EngineRef, *, alone: bool = True) -> ExitStack | None:
        """It sees a run that it has started to its next stop, even if another host has come up since."""
        if self._standing_by and ref.session not in self._running:
            return None
        return await super().reserve(ref, alone=alone)

    def is_usual_database(self, place: Place) -> bool:
        """The root engine is never started, so it has no database to disturb."""
        return False

    async def send(self, engine: Any, place: Place, ref: EngineRef, message: Message) -> None:
        self._say(f"{message.text} (project {place.project}, session {ref.session})")
        self._running.add(ref.session)
        try:
            await super().send(engine, place, ref, message)
        finally:
            self._running.discard(ref.session)

    async def tell_owner(self, engine: Any, place: Place, ref: EngineRef, reply: str) -> None:
        self._say(f"The run in project {place.project}, session {ref.session}, has stopped:\n{reply}")


def make_engine() -> Any:
    """With no way to ask the owner, it leaves a tool that needs their approval waiting for them."""
    require_admitted()
    return OPCEngine(load_config())


async def host_until(stopped: Callable[[], Awaitable[object]], engine: Any, say: Callable[[str], None]) -> None:
    await start_resuming(HeadlessDriver(engine, say))
    try:
        await stopped()
    finally:
        await engine.shutdown()
