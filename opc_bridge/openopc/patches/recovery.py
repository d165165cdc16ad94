"""An engine that starts takes all work in flight for the remains of a crash, even if another process is doing it.

Left alone, `opc work-item list` suspends a live run, and the result of the work in flight is thrown away.
"""

from __future__ import annotations

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE, EngineRef
from opc_bridge.openopc.patching import ENGINE, STORE, has_leases, patches
from opc_bridge.openopc.runs import database_of
from opc_bridge.resume.locks import SessionLocks
from opc_bridge.tasks import threads

WAITING = f"{BRIDGE_VOICE} Another process is running this session. Waiting for it."

logger = logging.getLogger(__name__)


class RecoveryMustWait(RuntimeError):
    pass


@asynccontextmanager
async def session_locked(engine: Any, session: str) -> AsyncIterator[None]:
    async def announce_wait() -> None:
        logger.warning(WAITING)  # `opc exec` shows no progress.
        if engine.on_progress:
            await engine.on_progress(WAITING)

    in_use = threads.database_exists()
    async with SessionLocks.of(engine.store.db_path).turn(session, announce_wait) if in_use else AsyncExitStack():
        yield


@patches.wrap(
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
        if not any((await _leases(engine)).values()):  # The engine skips a run whose lease has yet to run out.
            locks.forget_abandoned()
        return reconciled


@patches.wrap(f"{STORE}._sweep_stale_claims", "Clears no claims while a session of the project is locked.")
async def sweep_when_quiet(original: Any, store: Any) -> Any:
    async with SessionLocks.of(store.db_path).quiet() as quiet:
        return await original(store) if quiet else 0


async def recover_if_abandoned(engine: Any, ref: EngineRef) -> bool:
    """For a reserved run that is not live here. False while a lease on it lasts, which it may after its holder died.

    The engine recovers from a crash only as it starts. This one may have been up then, or have had to skip it.
    """
    locks, leases = SessionLocks.of(engine.store.db_path), await _leases(engine)
    if leases.get(ref.run_id):
        return False
    if locks.was_abandoned(ref.session) or ref.run_id in leases:
        async with locks.quiet() as quiet:
            if not quiet:
                raise RecoveryMustWait("A crash cut this run off. It is recovered once the project's other runs pause.")
        if not has_leases():  # Taking over a lease settles the claims, and needs them to be there.
            await engine.store._sweep_stale_claims()
        await engine._reconcile_interrupted_project_tasks()
    return True


async def _leases(engine: Any) -> dict[str, bool]:
    return await asyncio.to_thread(database_of(engine.store).leases) if has_leases() else {}
