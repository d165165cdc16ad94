"""Connections to the engine's databases. Opening one parses the whole schema, which takes longer than most reads."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

# Long enough for the reads that resume a run, and too short to be in the way of moving or deleting a project.
KEPT_SECONDS = 1.0

_lock = threading.Lock()
_closing = threading.Event()
_kept: dict[tuple[Path, int], sqlite3.Connection] = {}


def connect(path: Path, mode: str = "ro") -> sqlite3.Connection:
    return sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, timeout=10, check_same_thread=False)


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    key = path, path.stat().st_ino if path.exists() else 0  # Another file may have taken its place.
    with _lock:
        connection = _kept.pop(key, None)
    with ExitStack() as unless_kept:
        connection = connection or connect(path)
        unless_kept.callback(connection.close)
        yield connection
        with _lock:
            _close_later()
            if _kept.setdefault(key, connection) is connection:
                unless_kept.pop_all()


def _close_later() -> None:
    if not _closing.is_set():
        _closing.set()
        timer = threading.Timer(KEPT_SECONDS, _close_all)
        timer.daemon = True
        timer.start()


def _close_all() -> None:
    with _lock:
        _closing.clear()
        while _kept:
            _kept.popitem()[1].close()
