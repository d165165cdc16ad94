"""Chores that each server does in the background. Any number of servers may do them at once."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import connection

from shadow_tasks.accounts import sessions
from shadow_tasks.notifications import deriving, sending
from shadow_tasks.tasks import claims, due_times, files

Chore = tuple[Callable[[], object], float]  # With the seconds between its runs.
logger = logging.getLogger(__name__)


def chores() -> list[Chore]:
    clock = due_times.Clock()
    return [
        (claims.expire_leases, 1),
        (deriving.derive_notices, 1),
        (sending.send_notices, 1),
        (clock.escalate_overdue, 5),
        (clock.remind_due_soon, 30),
        (due_times.report_absent_engines, 60),
        (sending.forget_old_notices, 3600),
        (files.sweep_abandoned_files, 60),
        (sessions.forget_expired, 600),
    ]


@contextmanager
def running(*more: Chore) -> Iterator[None]:
    """A thread for each chore, so that a slow one delays no other."""
    stopping = threading.Event()
    deriving.start_mail()

    def repeat(chore: Callable[[], object], seconds: float) -> None:
        while not stopping.wait(seconds):
            try:
                chore()
            except Exception:
                logger.exception("%s failed, and will be tried again", chore.__name__)
                connection.close()
        connection.close()

    for chore, seconds in (*chores(), *more):
        threading.Thread(target=repeat, args=[chore, seconds], name=f"shadow-{chore.__name__}", daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
        sending.finish_sending()
