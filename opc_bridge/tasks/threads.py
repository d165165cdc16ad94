"""The bridge's threads for the shadow database, which may not be called on the engine's event loop.

The rest of this package imports Django's models, so await `open_database` before importing it. An organisation with no
shadow role never does, and so gets no shadow database.
"""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import ParamSpec, TypeVar

from shadowproject.config import SetupError

ERRAND_DELAY_SECONDS = 0.1  # Lets the rest of a burst of parks go first.

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
logger = logging.getLogger(__name__)

_parks = ThreadPoolExecutor(1, "shadow-park")  # Its own, so that no park queues behind the copy of a large file.
_chores = ThreadPoolExecutor(3, "shadow-chores")
_errands = ThreadPoolExecutor(1, "shadow-errands")
_opened = False


def database_exists() -> bool:
    """A bad setting is reported when a shadow role needs it, and not to other organisations."""
    if _opened:
        return True
    try:
        settings = import_module("shadowproject.settings")
    except SetupError:
        return False
    return bool(settings.SHADOW_DB_PATH.exists() or "sqlite" not in settings.DATABASES["default"]["ENGINE"])


async def open_database() -> None:
    """Boot Django and connect. Done ahead of time, it keeps the first park as quick as the rest."""
    global _opened
    if not _opened:
        await asyncio.wrap_future(for_parks(_warm_up))
        _opened = True


async def run(job: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
    return await asyncio.wrap_future(_chores.submit(_connected, partial(job, *args, **kwargs)))


def for_parks(job: Callable[[], Result]) -> Future[Result]:
    return _parks.submit(_connected, job)


def later(job: Callable[Arguments, object], *args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
    """For a job that nobody waits for, and that the next sweep repeats if it is lost."""
    not_before = time.monotonic() + ERRAND_DELAY_SECONDS

    def attempt() -> None:
        time.sleep(max(0, not_before - time.monotonic()))
        try:
            _connected(partial(job, *args, **kwargs))
        except Exception as error:
            logger.warning("OpenOPC Shadow could not update its tasks, and will try again: %s", error)

    _errands.submit(attempt)


def _warm_up() -> None:
    import_module("opc_bridge.tasks.turns")
    import_module("opc_bridge.tasks.settling")
    import_module("opc_bridge.tasks.parking").warm_up()


def _connected(job: Callable[[], Result]) -> Result:
    from shadowproject.boot import boot

    boot()
    try:
        return job()
    except Exception:
        disconnect()
        raise


def disconnect() -> None:
    """After a failure, since this thread's connection may be what broke."""
    from django.db import connection

    connection.close()
