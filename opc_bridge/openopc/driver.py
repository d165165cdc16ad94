"""Which processes resume runs, and how they reach their engine."""

from __future__ import annotations

import copy
import os
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opc_bridge.contract import EngineRef
from opc_bridge.openopc.hosts import recovery
from opc_bridge.openopc.patching import SeamGroup, registry
from opc_bridge.resume.locks import SessionLocks
from opc_bridge.resume.service import WITH_OWNER, Hosting

if TYPE_CHECKING:
    from opc_bridge.openopc.resume import Message

ENGINE = "opc.engine:OPCEngine"

group = SeamGroup("Resume in a program of the user's own")
stopping = SeamGroup(
    "Stop resuming",
    uses=(f"{ENGINE}._get_project_delegate", f"{ENGINE}.prepare_active_company_runtimes_for_shutdown"),
)


class EngineHost:
    """A program that makes its own `OPCEngine`. The stock commands' hosts are its subclasses."""

    label = ""
    rank = WITH_OWNER

    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.opc_home: Path = engine.opc_home
        self.label = self.label or Path(sys.argv[0]).name[:100]

    def note_others(self, *, outranked: bool) -> None:
        """Called every second. Hosts that have an owner to talk to share the work, run by run."""

    def reserve(self, ref: EngineRef, *, alone: bool = False) -> ExitStack | None:
        if self.engine._shutting_down:
            return None
        if not os.path.exists(ref.database):  # A lock would bring back a deleted project's folder.
            return ExitStack()
        return SessionLocks.of(ref.database).reserve(ref.session, self, alone=alone)

    async def engine_for(self, ref: EngineRef) -> Any:
        if self.is_usual_database(ref):
            engine = await self.engine_for_project(ref.project)
        else:
            engine = await self._engine_on_other_database(ref)
        await recovery.recover_if_abandoned(engine, ref)
        return engine

    async def engine_for_project(self, project: str) -> Any:
        return await self.engine._get_project_delegate(project)

    async def send(self, ref: EngineRef, message: Message) -> None:
        engine = await self.engine_for(ref)
        reply = await engine.process_message(
            message.text,
            project_id=ref.project,
            session_id=ref.session,
            mode=ref.mode,
            org_id=ref.org_id or None,
            message_metadata=message.metadata,
        )
        await self.tell_owner(engine, ref, reply)

    async def tell_owner(self, engine: Any, ref: EngineRef, reply: str) -> None:
        """No caller is waiting for a resumed run's reply, so it goes where the run's progress goes."""
        if engine.on_progress:
            await engine.on_progress(reply)

    def is_usual_database(self, ref: EngineRef) -> bool:
        """The project "default" has two: `opc ui` and `opc chat` keep it in global.db, and `opc exec` in projects/."""
        if ref.project == (self.engine.project_id or "default"):
            return bool(self.engine.store and os.path.realpath(self.engine.store.db_path) == ref.database)
        return not self._is_global(ref)

    def _is_global(self, ref: EngineRef) -> bool:
        return ref.database == os.path.realpath(self.opc_home / "global.db")

    async def _engine_on_other_database(self, ref: EngineRef) -> Any:
        root = self.engine
        delegates = root._project_engine_delegates  # Kept with these, it is checkpointed and shut down with them.
        key = f"{ref.database}:{os.stat(ref.database).st_ino}"  # A project can be deleted and made again.
        if key not in delegates:
            engine = type(root)(
                config=copy.deepcopy(root.config),
                opc_home=root.opc_home,
                project_id=None if self._is_global(ref) else ref.project,
                active_task_run_registry=root._active_task_run_registry,
            )
            self.connect(engine)
            await engine.initialize()
            delegates[key] = engine
        return delegates[key]

    def connect(self, engine: Any) -> None:
        """Give an engine of this host's own making the ways to reach the owner."""
        for callback in ("on_progress", "on_runtime_event", "on_escalation"):
            setattr(engine, callback, getattr(self.engine, callback))


def declare_long_lived() -> None:
    """Have each engine that this process starts resume parked runs, from its start until its shutdown."""
    registry.add(group)


async def start_hosting(host: EngineHost) -> None:
    """A later host takes an earlier one's place, as when a program that imports the adapter starts the Office UI."""
    await stop_hosting(host.engine)
    host.engine.shadow_hosting = Hosting(host)


async def stop_hosting(engine: Any) -> None:
    if hosting := vars(engine).pop("shadow_hosting", None):
        await hosting.stop()


@group.wrap(f"{ENGINE}.initialize", "Starts the relay.")
async def start_with_engine(original: Any, engine: Any) -> None:
    await original(engine)
    # Not the engines that it makes for other projects and for org mode.
    if engine._owns_active_task_run_registry and not hasattr(engine, "shadow_hosting"):
        await start_hosting(EngineHost(engine))


@stopping.wrap(
    f"{ENGINE}.shutdown", "Checkpoints resumed runs, so that the next host continues them, and stops the relay."
)
async def stop_with_engine(original: Any, engine: Any) -> None:
    if hasattr(engine, "shadow_hosting"):
        try:
            await engine.prepare_active_company_runtimes_for_shutdown()
        finally:
            await stop_hosting(engine)
    await original(engine)
