"""Taking the record out of the product, which is itself recorded. Each function returns a rewound temporary file."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from artifacts.names import disk_names
from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action, Change, bundle, export, run_bundle
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Invalid, NotFound
from shadow_tasks.models import Account, Task
from shadow_tasks.tasks.search import in_run


def evidence_bundle(*, actor: Account | None, task_id: str) -> IO[bytes]:
    """A ZIP archive of one task."""
    if actor:
        access.require_staff(actor)
    with writing():
        task = rows.one(Task, id=task_id)
        if task is None:
            raise NotFound("There is no such task.")
        audit.record(Action.EXPORTED, actor, task, format="bundle")
    with _spooled() as file:
        bundle.write_bundle(task.id, file)
    return file


def run_evidence(*, actor: Account | None, run_id: str) -> IO[bytes]:
    """A ZIP archive of all the tasks of one run."""
    if actor:
        access.require_staff(actor)
    limits.check_text(run_id, "The run's id")
    with writing():
        tasks = Task.objects.filter(in_run(run_id))
        if not tasks:
            raise NotFound("There is no task of such a run.")
        audit.record_all(Change(Action.EXPORTED, actor, task, {"format": "run"}) for task in tasks)
    with _spooled() as file:
        run_bundle.write_run_bundle(run_id, file)
    return file


def run_file_name(run_id: str) -> str:
    """The engine chooses a run's id, so it may hold anything."""
    return disk_names([f"evidence-run-{run_id.replace('/', '_')}.zip"])[0]


def export_trail(*, actor: Account | None, format: str) -> IO[bytes]:
    with _spooled() as file:
        write_trail(actor=actor, format=format, file=file)
    return file


def write_trail(*, actor: Account | None, format: str, file: IO[bytes]) -> None:
    if actor:
        access.require_staff(actor)
    if format not in export.WRITERS:
        raise Invalid(f"The format is one of: {', '.join(export.WRITERS)}.")
    with writing():
        audit.record(Action.EXPORTED, actor, format=format)
    export.WRITERS[format](export.entry_rows(), file)


@contextmanager
def _spooled() -> Iterator[IO[bytes]]:
    """Closed, and so deleted, only if the block fails."""
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile())
        yield file
        file.seek(0)
        on_failure.pop_all()
