"""Appending to the chain, and reading its tail."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.db import connection, transaction
from django.utils import timezone

from shadow_tasks.db import rows
from shadow_tasks.models import Account, AuditEntry, Note, Task
from shadow_tasks.text import sha256

GENESIS = "0" * 64
HASHED_COLUMNS = ("id", "created_at", "action", "actor_id", "task_id", "role", "project", "details")

# Set after each commit in this process, so that its own feed need not wait for the next poll.
appended = threading.Event()


@dataclass(frozen=True)
class Change:
    action: str
    actor: Account | None = None
    task: Task | None = None
    # Ids, numbers and digests only. Words go in `note`, which can be erased.
    details: dict[str, Any] = field(default_factory=dict)
    note: str = ""


def link_hash(previous: str, columns: Sequence[Any]) -> str:
    """SHA-256 of the previous entry's hash, followed by this entry's HASHED_COLUMNS as a compact JSON array."""
    return hashlib.sha256(previous.encode() + orjson.dumps(columns)).hexdigest()


def head() -> tuple[int, str]:
    """The id and hash of the newest entry."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT id, hash FROM {AuditEntry._meta.db_table} ORDER BY id DESC LIMIT 1")
        return cursor.fetchone() or (0, GENESIS)


def record(
    action: str, actor: Account | None = None, task: Task | None = None, *, note: str = "", **details: Any
) -> AuditEntry:
    """Append one entry, inside `writing()` and after the change, so that it records the task's new status."""
    return record_all([Change(action, actor, task, details, note)])[0]


def record_all(changes: Iterable[Change]) -> list[AuditEntry]:
    if not connection.in_atomic_block:
        raise RuntimeError("An audit entry belongs in the transaction of its change. Use writing().")
    number, previous = head()
    now = timezone.now().isoformat(timespec="microseconds").replace("+00:00", "Z")
    entries, notes = [], []
    for change in changes:
        number += 1
        task, details = change.task, dict(change.details)
        if task:
            details = {"status": task.status, "round": task.round} | details
            if change.note:
                details["note_sha256"] = sha256(change.note)
                notes.append(Note(entry_id=number, task_id=task.id, text=change.note))
        columns = (
            number,
            now,
            str(change.action),
            change.actor.id if change.actor else "",
            *((task.id, task.role_id, task.project) if task else ("", "", "")),
            orjson.dumps(details, option=orjson.OPT_SORT_KEYS | orjson.OPT_UTC_Z).decode(),
        )
        previous = link_hash(previous, columns)
        entries.append(rows.new(AuditEntry, **dict(zip(HASHED_COLUMNS, columns, strict=True)), hash=previous))
    rows.insert(*entries)
    rows.insert(*notes)
    transaction.on_commit(appended.set)
    return entries


def entries_after(entry_id: int, limit: int = 1000) -> list[AuditEntry]:
    return rows.fetch(AuditEntry, "WHERE id > %s ORDER BY id LIMIT %s", [entry_id, limit])
