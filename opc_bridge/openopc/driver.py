"""Makes an OpenOPC engine in this process take answers. It moves work items only through the engine's own code."""

from __future__ import annotations

import asyncio
import copy
import os
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE, EngineRef, RunState
from opc_bridge.openopc.database import Place
from opc_bridge.openopc.lease_errors import RunIsBusy, as_ordinary_errors
from opc_bridge.openopc.moves import release
from opc_bridge.openopc.patches import recovery
from opc_bridge.openopc.patching import ENGINE, patches
from opc_bridge.openopc.records import OpenOpcRecords, records_of
from opc_bridge.openopc.runs import live_runs, tasks_to_release
from opc_bridge.openopc.schema import CORPORATE, Checkpoint, MessageKey, database_path
from opc_bridge.resume.locks import SessionLocks

patches.calls(
    f"{ENGINE}._get_project_delegate",
    f"{ENGINE}._save_task_pause_checkpoint",
    f"{ENGINE}._resume_task_checkpoint",
    f"{ENGINE}._resume_company_suspend_checkpoint",
    f"{ENGINE}.get_active_company_runtime_suspend_checkpoint",
)


@dataclass(frozen=True)
class Message:
    """What the bridge sends to a session, through `process_message`."""

    text: str
    metadata: dict[str, Any]


class OpenOpcDriver:
    """For a program that makes its own `OPCEngine`. The stock commands' drivers are its subclasses."""

    label = ""
    has_owner = True

    def __init__(self, engine: Any) -> None:
        self.engine = engine
        self.label = self.label or Path(sys.argv[0]).name[:100]
        self._making_engine = asyncio.Lock()

    @property
    def records(self) -> OpenOpcRecords:
        return records_of(self.engine.opc_home)

    def note_others(self, *, outranked: bool) -> None:
        """Processes that have an owner to talk to share the work, run by run."""

    async def reserve(self, ref: EngineRef, *, alone: bool = False) -> ExitStack | None:
        place = await self._place_of(ref)
        if self.engine._shutting_down:
            return None
        return SessionLocks.of(place.database).reserve(ref.session, self, alone=alone)

    async def state_of_run(self, ref: EngineRef) -> RunState:
        if ref.run_id in live_runs:
            return RunState.LIVE
        place = await self._place_of(ref)
        engine = await self.engine_for(place)
        if _is_in_turn(engine, place, ref):
            return RunState.BUSY
        with as_ordinary_errors():
            if not await recovery.recover_if_abandoned(engine, ref):
                return RunState.BUSY
        return _state_of(await engine.get_active_company_runtime_suspend_checkpoint(ref.session))

    async def wake(self, refs: Sequence[EngineRef]) -> list[EngineRef]:
        woken = []
        for ref in refs:
            if (run := live_runs.get(ref.run_id)) and await release(run, ref.task_id):
                woken.append(ref)
        return woken

    async def resume(self, ref: EngineRef, items: Sequence[EngineRef]) -> None:
        place = await self._place_of(ref)
        engine = await self.engine_for(place)
        halt = await engine.get_active_company_runtime_suspend_checkpoint(ref.session)
        if _state_of(halt) == RunState.CUT_OFF:
            message = _reply_to(halt, "Continuing the run after a restart.", {MessageKey.FORCE_RESUME: True})
        elif halt or not items or ref.run_id in live_runs or _is_in_turn(engine, place, ref):
            return
        else:
            message = await _message_that_dispatches(engine, items[0])
        # The dispatcher releases them as it starts: by then a halt is lifted, and on 1.0 the lease is held.
        tasks_to_release[ref.run_id] = [item.task_id for item in items]
        try:
            with suppress(RunIsBusy), as_ordinary_errors():
                await self.send(engine, place, ref, message)
        finally:
            tasks_to_release.pop(ref.run_id, None)

    async def send(self, engine: Any, place: Place, ref: EngineRef, message: Message) -> None:
        """This lasts until the run next stops."""
        in_org = place.org not in ("", CORPORATE)
        reply = await engine.process_message(
            message.text,
            project_id=place.project,
            session_id=ref.session,
            mode="org" if in_org else "company" if ref.item_id else "task",
            org_id=place.org if in_org else None,
            message_metadata=message.metadata,
        )
        await self.tell_owner(engine, place, ref, reply)

    async def tell_owner(self, engine: Any, place: Place, ref: EngineRef, reply: str) -> None:
        """No caller is waiting for a resumed run's reply, so it goes where the run's progress goes."""
        if engine.on_progress:
            await engine.on_progress(reply)

    async def engine_for(self, place: Place) -> Any:
        if self.is_usual_database(place):
            return await self.engine_for_project(place.project)
        async with self._making_engine:
            return await self._engine_on_other_database(place)

    async def engine_for_project(self, project: str) -> Any:
        return await self.engine._get_project_delegate(project)

    def is_usual_database(self, place: Place) -> bool:
        """The project "default" has two: `opc ui` and `opc chat` keep it in global.db, and `opc exec` in projects/."""
        if place.project == (self.engine.project_id or "default"):
            return bool(self.engine.store and Path(self.engine.store.db_path).resolve() == place.database.resolve())
        return not self._is_global(place)

    def connect(self, engine: Any) -> None:
        """Give an engine of this driver's own making the ways to reach the owner."""
        for callback in ("on_progress", "on_runtime_event", "on_escalation"):
            setattr(engine, callback, getattr(self.engine, callback))

    async def _place_of(self, ref: EngineRef) -> Place:
        return await asyncio.to_thread(self.records.place_of, ref)

    def _is_global(self, place: Place) -> bool:
        return bool(place.database == database_path(self.engine.opc_home, None).resolve())

    async def _engine_on_other_database(self, place: Place) -> Any:
        root = self.engine
        delegates = root._project_engine_delegates  # Kept with these, it is checkpointed and shut down with them.
        key = f"{place.database}:{os.stat(place.database).st_ino}"  # A project can be deleted and made again.
        if key not in delegates:
            engine = type(root)(
                config=copy.deepcopy(root.config),
                opc_home=root.opc_home,
                project_id=None if self._is_global(place) else place.project,
                active_task_run_registry=root._active_task_run_registry,
            )
            self.connect(engine)
            await engine.initialize()
            delegates[key] = engine
        return delegates[key]


def _is_in_turn(engine: Any, place: Place, ref: EngineRef) -> bool:
    return bool(engine._active_task_run_registry.is_active(place.project, ref.task_id))


def _state_of(halt: Any) -> RunState:
    if halt is None:
        return RunState.IDLE
    if halt.status == Checkpoint.BEING_RESUMED:
        return RunState.BUSY
    by_owner = halt.checkpoint_type == Checkpoint.STOPPED or halt.payload.get(Checkpoint.OWNER_STOPPED)
    return RunState.STOPPED if by_owner else RunState.CUT_OFF


async def _message_that_dispatches(engine: Any, ref: EngineRef) -> Message:
    task = await engine.store.get_task(ref.task_id)
    text = f'Resuming "{task.title}" of role {ref.role}.'
    if ref.item_id:
        return Message(f"{BRIDGE_VOICE} {text}", {MessageKey.CHECKPOINT: Checkpoint.RUN_PREFIX + ref.run_id})
    return _reply_to(await _checkpoint_of_request(engine, task, ref), text, {})


async def _checkpoint_of_request(engine: Any, task: Any, ref: EngineRef) -> Any:
    """Task mode has no dispatcher. Answering the request's checkpoint runs it again."""
    from opc_bridge.openopc.results import waiting

    async def find() -> Any:
        pending = await engine.store.get_pending_checkpoints(task.project_id, task.session_id, [Checkpoint.USER_INPUT])
        return next((checkpoint for checkpoint in pending if checkpoint.task_id == task.id), None)

    parked = waiting(task, f"Waiting for role {ref.role}.")
    if task.status != parked.status:  # A crash cut it off.
        task.status = parked.status
        await engine.store.save_task(task)
    if not await find():
        await engine._save_task_pause_checkpoint(task, parked)
    return await find()


def _reply_to(checkpoint: Any, text: str, metadata: dict[str, Any]) -> Message:
    names = {MessageKey.CHECKPOINT: checkpoint.checkpoint_id, MessageKey.CHECKPOINT_TYPE: checkpoint.checkpoint_type}
    return Message(f"{BRIDGE_VOICE} {text}", metadata | names)
