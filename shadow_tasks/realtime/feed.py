"""Tails the audit table on one thread, and hands each batch of new entries to this process's subscribers."""

import logging
import threading
import time
from collections.abc import Callable

from django.db import connection

from shadow_tasks.audit import chain
from shadow_tasks.models import AuditEntry

Subscriber = Callable[[list[AuditEntry]], None]

POLL_SECONDS = 0.02
# A burst of commits becomes a few batches, not one each.
SHORTEST_GAP_SECONDS = 0.005

logger = logging.getLogger(__name__)
_lock = threading.Lock()
_subscribers: list[tuple[Subscriber, float]] = []
_tailing = False


def subscribe(subscriber: Subscriber, poll_seconds: float = POLL_SECONDS) -> Callable[[], None]:
    """Deliver every entry committed from now on; returns the function that stops it.

    This reads the database, so call it off the event loop. The subscriber runs on the feed's thread, and must be quick.
    """
    global _tailing
    with _lock:
        if not _tailing:
            threading.Thread(target=_tail, args=[chain.head()[0]], name="shadow-feed", daemon=True).start()
            _tailing = True
        _subscribers.append((subscriber, poll_seconds))
    return lambda: _subscribers.remove((subscriber, poll_seconds))


def _tail(cursor: int) -> None:
    global _tailing
    while True:
        poll_seconds = min((seconds for _, seconds in list(_subscribers)), default=POLL_SECONDS)
        chain.appended.wait(poll_seconds - SHORTEST_GAP_SECONDS)
        chain.appended.clear()
        with _lock:
            if not _subscribers:
                _tailing = False
                break
        try:
            entries = chain.entries_after(cursor)
        except Exception as error:  # If this thread ended, no event would ever come again.
            logger.warning("Cannot read new events: %s", error)
            connection.close()
            time.sleep(1)
            continue
        if entries:
            cursor = entries[-1].id
            for subscriber, _ in list(_subscribers):
                try:
                    subscriber(entries)
                except Exception:
                    logger.exception("A subscriber to the event feed failed")
        time.sleep(SHORTEST_GAP_SECONDS)
    connection.close()
