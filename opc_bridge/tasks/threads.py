"""The bridge's threads for the shadow database. Django may not be called on the engine's event loop.

Nothing here loads Django until it is used, so an organisation with no shadow role never gets a shadow database.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from opc_bridge.contract import Question

if TYPE_CHECKING:
    from opc_bridge.tasks.parking import Parked

HOLD_LOOP_SECONDS = 0.03
ERRAND_DELAY_SECONDS = 0.1  # Lets the rest of a burst of parks go first.

Result = TypeVar("Result")
logger = logging.getLogger(__name__)

_parking = ThreadPoolExecutor(1, "shadow-park")  # Its own, so that no park queues behind the copy of a large file.
_chores = ThreadPoolExecutor(2, "shadow-chores")
_errands = ThreadPoolExecutor(1, "shadow-errands")  # For jobs that nobody waits for.
_bursts: dict[asyncio.AbstractEventLoop, tuple[list[Question], asyncio.Task[list[Parked]]]] = {}
_ledger: Any = None


@cache
def open_ledger() -> None:
    """Boot Django and connect. Done ahead of time, it keeps the first park as quick as the rest."""
    _parking.submit(_with_ledger, lambda ledger: ledger.warm_up()).result()


def ledger_exists() -> bool:
    if _ledger:
        return True
    settings = import_module("shadowproject.settings")
    return bool(settings.SHADOW_DB_PATH.exists() or "sqlite" not in settings.DATABASES["default"]["ENGINE"])


async def call(job: Callable[[Any], Result]) -> Result:
    """Run `job(ledger)`, where `ledger` is the package `opc_bridge.tasks.calls`."""
    return await asyncio.wrap_future(_chores.submit(_with_ledger, job))


def call_later(job: Callable[[Any], object]) -> None:
    """For a job that a host's next sweep repeats if it is lost."""
    not_before = time.monotonic() + ERRAND_DELAY_SECONDS

    def attempt() -> None:
        time.sleep(max(0, not_before - time.monotonic()))
        try:
            _with_ledger(job)
        except Exception as error:
            logger.warning("OpenOPC Shadow could not update its tasks, and will try again: %s", error)

    _errands.submit(attempt)


async def park(question: Question) -> Parked:
    """Returns once the task is on disk. Later parks in the same pass of the event loop share one transaction."""
    loop = asyncio.get_running_loop()
    if loop in _bursts:
        questions, recorded = _bursts[loop]
        position = len(questions)
        questions.append(question)
        return (await asyncio.shield(recorded))[position]

    _bursts[loop] = [], loop.create_task(_record_burst(loop))
    alone = _record([question])
    # The engine runs its own SQL on the loop, for up to hundreds of milliseconds at a stretch. A park that gave way
    # at once would wait behind that, so it first holds the loop for about as long as one commit takes.
    wait([alone], HOLD_LOOP_SECONDS)
    return (alone.result() if alone.done() else await asyncio.wrap_future(alone))[0]


async def _record_burst(loop: asyncio.AbstractEventLoop) -> list[Parked]:
    questions, _ = _bursts.pop(loop)
    return await asyncio.wrap_future(_record(questions)) if questions else []


def _record(questions: list[Question]) -> Future[list[Parked]]:
    return _parking.submit(_with_ledger, lambda ledger: ledger.park_all(questions))


def _with_ledger(job: Callable[[Any], Result]) -> Result:
    global _ledger
    if _ledger is None:
        import_module("shadowproject.boot").boot()
        _ledger = import_module("opc_bridge.tasks.calls")
    try:
        return job(_ledger)
    except Exception:
        _ledger.reconnect()
        raise
