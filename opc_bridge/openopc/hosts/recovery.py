"""An engine that starts takes all work in flight for the remains of a crash, even if another process is doing it.

Left alone, `opc work-item list` suspends a live run, and the result of the work in flight is thrown away.
"""

from __future__ import annotations

import logging
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE, EngineRef
from opc_bridge.openopc.patching import SeamGroup
from opc_bridge.resume.locks import SessionLocks
from opc_bridge.resume.service import shadow_in_use

ENGINE = "opc.engine:OPCEngine"
STORE = "opc.database.store"
WAITING = f"{BRIDGE_VOICE} Another process is running this session. Waiting for it."

logger = logging.getLogger(__name__)
group = SeamGroup("Leave other processes' runs alone")
store_group = SeamGroup("Leave other processes' claims alone", after_import=STORE)  # `opc status` loads no engine.


class RecoveryMustWait(RuntimeError):
    pass


@group.wrap(f"{ENGINE}._handle_message", "Locks a session for the length of a turn, so that one process runs it.")
async def hold_session(original: Any, engine: Any, message: Any) -> Any:
    async def announce_wait() -> None:
        logger.warning(WAITING)  # `opc exec` shows no progress.
        if engine.on_progress:
            await engine.on_progress(WAITING)

    if not shadow_in_use():
        return await original(engine, message)
    async with SessionLocks.of(engine.store.db_path).turn(message.session_id, announce_wait):
        return await original(engine, message)


@group.wrap(
    f"{ENGINE}._reconcile_interrupted_project_tasks", "Suspends nothing while a session of the project is locked."
)
async def reconcile_when_quiet(original: Any, engine: Any) -> Any:
    database = getattr(engine.store, "db_path", None)
    if database is None:
        return await original(engine)
    locks = SessionLocks.of(database)
    async with locks.quiet() as quiet:
        if not quiet:
            return 0
        reconciled = await original(engine)
        locks.forget_abandoned()
        return reconciled


@store_group.wrap(f"{STORE}:OPCStore._sweep_stale_claims", "Clears no claims while a session of the project is locked.")
async def sweep_when_quiet(original: Any, store: Any) -> Any:
    async with SessionLocks.of(store.db_path).quiet() as quiet:
        return await original(store) if quiet else 0


async def recover_if_abandoned(engine: Any, ref: EngineRef) -> None:
    """The engine recovers from a crash only as it starts. This one may have been up then, or have had to skip it."""
    locks = SessionLocks.of(ref.database)
    if locks.was_abandoned(ref.session):
        await engine.store._sweep_stale_claims()
        await engine._reconcile_interrupted_project_tasks()
    if locks.was_abandoned(ref.session):
        raise RecoveryMustWait("A crash cut this run off. OpenOPC can recover it once the project's other runs pause.")
