"""File locks by which engine processes keep out of each other's way. The system frees them when a process dies."""

from __future__ import annotations

import asyncio
import hashlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

RETRY_SECONDS = 0.05
GATE = "gate"  # Held while taking or testing the other locks of its folder, so that a test is never taken for a holder.


def _take(path: Path) -> BaseFileLock | None:
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return None
    return lock


def _is_held(path: Path) -> bool:
    if lock := _take(path):
        lock.release()
    return lock is None


@dataclass
class _Held:
    lock: BaseFileLock
    users: list[object] = field(default_factory=list)  # A host for each reservation, and None for each turn.


class SessionLocks:
    """A lock for each chat session of one engine database. A run belongs to one session."""

    _by_database: dict[str, SessionLocks] = {}

    @classmethod
    def of(cls, database: str | Path) -> SessionLocks:
        path = os.path.realpath(database)
        return cls._by_database.setdefault(path, cls(path))

    def __init__(self, database: str | Path) -> None:
        self.folder = Path(f"{database}.shadow")
        self._held: dict[Path, _Held] = {}

    def reserve(self, session: str, host: object = None, *, alone: bool = False) -> ExitStack | None:
        """Keep the session from other processes and hosts until the result is closed. None if one of them has it.

        With `alone`, also None while another process has any session of the database.
        """
        path = self._path(session, ".lock")
        if path not in self._held and (gate := _take(self.folder / GATE)):
            try:
                if not (alone and self._taken_elsewhere()) and (lock := _take(path)):
                    self._held[path] = _Held(lock)
            finally:
                gate.release()
        held = self._held.get(path)
        if held is None or (host and any(user not in (None, host) for user in held.users)):
            return None
        held.users.append(host)
        reservation = ExitStack()
        reservation.callback(self._release, path, host)
        return reservation

    @asynccontextmanager
    async def turn(self, session: str, announce_wait: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
        """Hold the session while the engine handles a message. Waits for another process that has it."""
        tries = 0
        while not (reservation := self.reserve(session)):
            if (tries := tries + 1) == 20:
                await announce_wait()
            await asyncio.sleep(RETRY_SECONDS)
        with reservation:
            self._path(session, ".busy").touch()
            try:
                yield
            finally:
                if self._turns_in(session) == 1:
                    self._path(session, ".busy").unlink(missing_ok=True)

    def was_abandoned(self, session: str) -> bool:
        """For a reserved session: whether a process died in the middle of a turn."""
        return not self._turns_in(session) and self._path(session, ".busy").exists()

    @asynccontextmanager
    async def quiet(self) -> AsyncIterator[bool]:
        """Yields whether no session is being worked on. None can start before the block ends."""
        if not self.folder.exists():
            yield True
            return
        while not (gate := _take(self.folder / GATE)):
            await asyncio.sleep(RETRY_SECONDS)
        try:
            yield not self.busy_here() and not self._taken_elsewhere()
        finally:
            gate.release()

    def busy_here(self) -> bool:
        return any(None in held.users for held in self._held.values())

    def forget_abandoned(self) -> None:
        for mark in self.folder.glob("*.busy"):
            mark.unlink(missing_ok=True)

    def _taken_elsewhere(self) -> bool:
        """Under the gate. It removes the free locks that it passes, or it would slow down with every session."""
        for path in self.folder.glob("*.lock"):
            if path not in self._held:
                if _is_held(path):
                    return True
                path.unlink(missing_ok=True)
        return False

    def _turns_in(self, session: str) -> int:
        held = self._held.get(self._path(session, ".lock"))
        return held.users.count(None) if held else 0

    def _release(self, path: Path, host: object) -> None:
        self._held[path].users.remove(host)
        if not self._held[path].users:
            self._held.pop(path).lock.release()

    def _path(self, session: str, suffix: str) -> Path:
        """A channel's session id can hold any character."""
        return self.folder / (hashlib.sha256(session.encode()).hexdigest()[:32] + suffix)


class HostLock:
    """One long-lived host's place among those of its OPC home."""

    def __init__(self, opc_home: Path, name: str) -> None:
        self._path = opc_home / "shadow" / "hosts" / f"{name}.lock"
        self._lock: BaseFileLock | None = None

    def others(self) -> set[str]:
        """Take this place if it is not taken yet, and name the other hosts that are up."""
        folder = self._path.parent
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / GATE):
            self._lock = self._lock or _take(self._path)
            for path in folder.glob("*.lock"):
                if path != self._path and not _is_held(path):
                    path.unlink(missing_ok=True)
            return {path.stem for path in folder.glob("*.lock") if path != self._path}

    def release(self) -> None:
        if self._lock:
            self._lock.release()
