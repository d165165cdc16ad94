"""The write transaction that every action runs in."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from django.conf import settings
from django.db import connection, transaction
from filelock import FileLock, Timeout

from shadow_tasks.errors import Unavailable

POSTGRES_WRITE_LOCK = 0x5AD0
BUSY = "The database is locked by another writer. Nothing was changed; try again."

_one_thread = threading.Lock()
_turns = 0
# Behind a stuck writer only this many threads keep waiting, which leaves a server the rest for reads.
_patient = threading.Semaphore(6)
STUCK_AFTER_SECONDS = 1.5


@cache
def _gate() -> FileLock:
    return FileLock(f"{settings.SHADOW_DB_PATH}.write.lock", thread_local=False)


@contextmanager
def writing() -> Iterator[None]:
    """Writers take turns, across threads and processes, so what an action reads stays true until it commits.

    That makes claims race-free, and puts the audit chain in commit order. Never wait on a network or a file in here.
    """
    if connection.in_atomic_block:
        with transaction.atomic():
            _lock_postgres()
            yield
        return

    patience = settings.SHADOW_LOCK_TIMEOUT_SECONDS
    with ExitStack() as held:
        _wait_for_turn(patience)
        held.callback(_one_thread.release)
        if connection.vendor == "sqlite":
            # SQLite lets a busy writer begin again before a waiting one wakes. Whoever waits holds this gate,
            # which the busy one must pass first.
            try:
                with _gate().acquire(timeout=patience, poll_interval=0.001):
                    held.enter_context(transaction.atomic())
            except Timeout:
                raise Unavailable(BUSY) from None
        else:
            held.enter_context(transaction.atomic())
            _lock_postgres()
        yield


def _wait_for_turn(patience: float) -> None:
    global _turns
    give_up, turns_seen = time.monotonic() + patience, _turns
    with ExitStack() as place:
        has_place = False
        while not _one_thread.acquire(timeout=STUCK_AFTER_SECONDS):
            stuck, turns_seen = _turns == turns_seen, _turns
            if stuck and not has_place and (has_place := _patient.acquire(blocking=False)):
                place.callback(_patient.release)
            if (stuck and not has_place) or time.monotonic() > give_up:
                raise Unavailable(BUSY)
    _turns += 1


def _lock_postgres() -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [POSTGRES_WRITE_LOCK])
