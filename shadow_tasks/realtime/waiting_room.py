"""The workers' open polls. Each task that becomes free wakes one poll that can take it, and no other.

Everything here runs on the server's event loop, except `_read_events` and `_tick`.
"""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any

import orjson
from django.db import connection
from django.utils import timezone

from shadow_tasks.accounts import nodes
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.errors import Throttled
from shadow_tasks.models import AuditEntry, Task
from shadow_tasks.realtime import feed
from shadow_tasks.tasks.transitions import CLAIMABLE
from shadow_tasks.tasks.work import Wanted, with_reservations_ending

MOST_POLLS = 1000
MOST_POLLS_PER_ACCOUNT = 250
TICK_SECONDS = 1
EVERYONE = "*"

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Poll:
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    # The task that it was woken for. If it leaves without that one, the next poll is woken.
    offer: Task | None = None
    # What happened while it was looking, too late to be sure that it saw it.
    missed_tasks: list[Task] = field(default_factory=list)
    missed_accounts: set[str] = field(default_factory=set)


class WaitingRoom:
    def __init__(self, in_thread: Callable[..., Awaitable[Any]]) -> None:
        self._in_thread = in_thread
        self._looking: set[Poll] = set()
        self._waiting: dict[Poll, Wanted] = {}  # Longest wait first.
        self._waiting_by_account: Counter[str] = Counter()
        self._starting = asyncio.Lock()
        self._watcher: asyncio.Task[None] | None = None

    async def enter(self, poll: Poll) -> None:
        """Call this before the poll first looks, so that no event falls between its looking and its waiting."""
        self._looking.add(poll)
        async with self._starting:
            if self._watcher is None:
                subscriber = partial(self._read_events, asyncio.get_running_loop())
                unsubscribe = await self._in_thread(feed.subscribe, subscriber)
                self._watcher = asyncio.create_task(self._watch(timezone.now(), unsubscribe))

    def wait(self, poll: Poll, wanted: Wanted) -> None:
        """The poll found nothing. `poll.woken` is set when it should look again."""
        if poll.offer and not wanted.allows(poll.offer):
            self._offer(poll.offer)
        poll.offer = None
        missed = not poll.missed_accounts.isdisjoint((EVERYONE, wanted.account_id))
        if missed or any(map(wanted.allows, poll.missed_tasks)):
            self._wake(poll)
            return
        if len(self._waiting) >= MOST_POLLS or self._waiting_by_account[wanted.account_id] >= MOST_POLLS_PER_ACCOUNT:
            raise Throttled(
                f"Too many workers are waiting: a server holds {MOST_POLLS} polls, "
                f"and {MOST_POLLS_PER_ACCOUNT} for one account."
            )
        poll.woken.clear()
        self._looking.discard(poll)
        self._waiting[poll] = wanted
        self._waiting_by_account[wanted.account_id] += 1

    def leave(self, poll: Poll, with_task_id: str | None) -> None:
        self._stop_waiting(poll)
        self._looking.discard(poll)
        if poll.offer and poll.offer.id != with_task_id:
            self._offer(poll.offer)

    def _stop_waiting(self, poll: Poll) -> None:
        if wanted := self._waiting.pop(poll, None):
            self._waiting_by_account[wanted.account_id] -= 1

    def _wake(self, poll: Poll) -> None:
        self._stop_waiting(poll)
        self._looking.add(poll)
        poll.missed_tasks, poll.missed_accounts = [], set()
        poll.woken.set()

    def _offer(self, task: Task) -> None:
        if poll := next((poll for poll, wanted in self._waiting.items() if wanted.allows(task)), None):
            self._wake(poll)
            poll.offer = task
        else:
            for poll in self._looking:
                poll.missed_tasks.append(task)

    def _announce(self, tasks: Iterable[Task], changed_accounts: set[str]) -> None:
        if changed_accounts:
            for poll in self._looking:
                poll.missed_accounts |= changed_accounts
            for poll, wanted in list(self._waiting.items()):
                if not changed_accounts.isdisjoint((EVERYONE, wanted.account_id)):
                    self._wake(poll)
        for task in tasks:
            self._offer(task)

    def _read_events(self, loop: asyncio.AbstractEventLoop, entries: list[AuditEntry]) -> None:
        freed, changed_accounts = [], set()
        for entry in entries:
            details = orjson.loads(entry.details)
            if entry.task_id:
                if details["status"] in CLAIMABLE:
                    freed.append(entry.task_id)
            elif entry.action == Action.ROLE_CHANGED:
                changed_accounts.add(EVERYONE)
            elif details.get("account") and entry.action != Action.SIGN_IN_FAILED:
                changed_accounts.add(details["account"])
        if freed or changed_accounts:
            loop.call_soon_threadsafe(self._announce, rows.by_id(Task, freed).values(), changed_accounts)

    async def _watch(self, since: datetime, unsubscribe: Callable[[], None]) -> None:
        """Runs while any poll is open, for what makes no event: a reservation's end, and nodes being seen."""
        while True:
            await asyncio.sleep(TICK_SECONDS)
            if idle := not (self._waiting or self._looking):
                self._watcher = None
                unsubscribe()
            since, unreserved = await self._in_thread(_tick, since)
            self._announce(unreserved, set())
            if idle:
                return


def _tick(since: datetime) -> tuple[datetime, list[Task]]:
    now = timezone.now()
    try:
        nodes.save_sightings()
        return now, with_reservations_ending(since, now)
    except Exception:
        logger.exception("Cannot look after the waiting workers; trying again")
        connection.close()
        return since, []
