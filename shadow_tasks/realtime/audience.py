"""Decides which open socket hears which event.

All of it runs on one thread, in order. So a socket joins either before a revocation, and is checked again, or after
it, and reads the new state; and no event that follows a revocation overtakes it.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Generic, TypeVar

import orjson
from django.db import connection

from shadow_tasks.accounts import access, tokens
from shadow_tasks.db import rows
from shadow_tasks.errors import NotSignedIn
from shadow_tasks.models import Account, AuditEntry, Task
from shadow_tasks.realtime import feed

SOCKETS_PER_ACCOUNT = 100
# Past this, one `resync` says as much, and a slow client's backlog stays small.
EVENTS_PER_MESSAGE = 100

logger = logging.getLogger(__name__)


class Close(IntEnum):
    BAD_MESSAGE = 4400
    NOT_SIGNED_IN = 4401
    TOO_SLOW = 4408
    TOO_MANY = 4429
    SERVER_FAULT = 4503


@dataclass(frozen=True)
class Ready:
    expires_at: float | None


Socket = TypeVar("Socket", bound=Hashable)
Notice = str | Ready | Close
RESYNC = '{"type":"resync"}'


@dataclass
class _Listener:
    token: str
    account: Account


class Audience(Generic[Socket]):
    """`join` and `leave` return at once, from any thread. What each socket must be told goes to `deliver`."""

    def __init__(self, deliver: Callable[[list[tuple[Socket, Notice]]], None]) -> None:
        self._deliver = deliver
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="shadow-sockets")
        self._listeners: dict[Socket, _Listener] = {}
        self._sockets_of: dict[str, set[Socket]] = defaultdict(set)
        self._unsubscribe: Callable[[], None] | None = None

    def join(self, socket: Socket, token: str) -> None:
        self._in_turn(lambda: [(socket, self._join(socket, token))], at_risk=lambda: [socket])

    def leave(self, socket: Socket) -> None:
        self._thread.submit(self._leave, socket)

    def _hear(self, entries: list[AuditEntry]) -> None:
        self._in_turn(lambda: self._recheck(entries) + self._events(entries), at_risk=lambda: list(self._listeners))

    def _in_turn(self, step: Callable[[], list[tuple[Socket, Notice]]], at_risk: Callable[[], list[Socket]]) -> None:
        def run() -> None:
            sockets = at_risk()
            try:
                notices = step()
            except Exception:
                # They may have missed a revocation. Reconnecting checks them afresh.
                logger.exception("Closing sockets that could not be checked")
                connection.close()
                notices = [(socket, self._dismiss(socket, Close.SERVER_FAULT)) for socket in sockets]
            if notices:
                self._deliver(notices)

        self._thread.submit(run)

    def _join(self, socket: Socket, token: str) -> Notice:
        self._unsubscribe = self._unsubscribe or feed.subscribe(self._hear)
        try:
            bearer = tokens.authenticate(token)
        except NotSignedIn:
            return Close.NOT_SIGNED_IN
        if len(self._sockets_of[bearer.account.id]) >= SOCKETS_PER_ACCOUNT:
            return Close.TOO_MANY
        self._listeners[socket] = _Listener(token, bearer.account)
        self._sockets_of[bearer.account.id].add(socket)
        # Read now and kept on the account, so that the first event does not wait for every account's rights.
        access.visible_tasks(bearer.account)
        return Ready(bearer.expires_at)

    def _leave(self, socket: Socket) -> None:
        if listener := self._listeners.pop(socket, None):
            self._sockets_of[listener.account.id].remove(socket)
        if self._unsubscribe and not self._listeners:
            self._unsubscribe()
            self._unsubscribe = None

    def _dismiss(self, socket: Socket, why: Close) -> Close:
        self._leave(socket)
        return why

    def _recheck(self, entries: Iterable[AuditEntry]) -> list[tuple[Socket, Notice]]:
        """Whatever happened to an account, its sockets prove themselves again."""
        changed = {orjson.loads(entry.details).get("account") for entry in entries if not entry.task_id}
        notices: list[tuple[Socket, Notice]] = []
        for socket in [socket for account_id in changed for socket in self._sockets_of.get(account_id, ())]:
            listener = self._listeners[socket]
            try:
                listener.account = tokens.authenticate(listener.token).account
                notices.append((socket, RESYNC))
            except NotSignedIn:
                notices.append((socket, self._dismiss(socket, Close.NOT_SIGNED_IN)))
        return notices

    def _events(self, entries: list[AuditEntry]) -> list[tuple[Socket, Notice]]:
        tasks = rows.by_id(Task, [entry.task_id for entry in entries])
        entries = [entry for entry in entries if entry.task_id in tasks]
        if not entries:
            return []
        # Tasks that agree in these are seen by the same accounts, so one stands for them all.
        circle_of = {task.id: (task.role_id, task.project, task.created_by_id) for task in tasks.values()}
        examples = {circle_of[task.id]: task for task in tasks.values()}
        messages: dict[frozenset[Any], str] = {}
        notices: list[tuple[Socket, Notice]] = []
        for socket, listener in self._listeners.items():
            if seen := frozenset(key for key, task in examples.items() if access.can_see(listener.account, task)):
                if seen not in messages:
                    messages[seen] = _message([entry for entry in entries if circle_of[entry.task_id] in seen])
                notices.append((socket, messages[seen]))
        return notices


def _message(entries: list[AuditEntry]) -> str:
    if len(entries) > EVENTS_PER_MESSAGE:
        return RESYNC
    events = [
        {"id": one.id, "action": one.action, "task_id": one.task_id, "status": orjson.loads(one.details).get("status")}
        for one in entries
    ]
    return orjson.dumps({"type": "events", "events": events}).decode()
