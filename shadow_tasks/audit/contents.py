"""Checks tasks, their texts and their files against the chain, a batch of tasks at a time."""

import hashlib
from collections.abc import Iterator, Sequence

from django.core.files.storage import default_storage

from artifacts.models import CorporateArtifact
from shadow_tasks.audit import facts
from shadow_tasks.audit.snapshot import snapshot, stream

BATCH = 500
# The next tasks that either side knows of, so that a forged task and a removed one are both met.
NEXT_TASKS = f"""
    SELECT id FROM (SELECT id FROM shadow_tasks_task WHERE id > %s ORDER BY id LIMIT {BATCH}) tasks
    UNION SELECT task_id FROM (
        SELECT DISTINCT task_id FROM shadow_tasks_auditentry WHERE task_id > %s ORDER BY task_id LIMIT {BATCH}
    ) entries
    ORDER BY 1 LIMIT {BATCH}"""


def problems() -> Iterator[str]:
    after = ""
    while task_ids := [task_id for (task_id,) in stream(NEXT_TASKS, [after, after])]:
        yield from problems_of(task_ids)
        after = task_ids[-1]
        if not isinstance(after, str):  # SQLite sorts bytes last, and the product never writes them.
            return


def problems_of(task_ids: Sequence[str]) -> Iterator[str]:
    with snapshot():
        recorded, stored = facts.recorded(task_ids), facts.stored(task_ids)
    yield from recorded.oddities
    for subject, expected in recorded.facts.items():
        found = stored.facts.pop(subject, None)
        if found is None:
            yield f"{_name(subject)} was removed."
        elif not expected.items() <= found.items():
            changed = [name for name, value in expected.items() if found[name] != value]
            yield f"{_name(subject)} was altered: {'; '.join(changed)}."
    for subject in stored.facts:
        yield f"{_name(subject)} has no audit entry, so the product did not write it."
    for task_id, file_id, path, size, digest in stored.files:
        # A file may be erased, with its row, after the snapshot.
        if (fault := _file_fault(path, size, digest)) and CorporateArtifact.objects.filter(id=file_id).exists():
            yield f"Task {task_id}: file {file_id} ({path}) {fault}."


def _name(subject: facts.Subject) -> str:
    task_id, kind, key = subject
    return f"Task {task_id}" if kind == "task" else f"Task {task_id}: {kind} {key}"


def _file_fault(path: str, size: int, digest: str) -> str:
    found, length = hashlib.sha256(), 0
    try:
        with default_storage.open(path, "rb") as file:
            for chunk in file.chunks():
                found.update(chunk)
                length += len(chunk)
    except FileNotFoundError:
        return "is missing from the storage"
    except Exception as error:  # Each storage backend has errors of its own.
        return f"cannot be read ({type(error).__name__})"
    return "" if (found.hexdigest(), length) == (digest, size) else "was altered in the storage"
