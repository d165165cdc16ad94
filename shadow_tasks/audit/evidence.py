"""Taking the record out of the product, which is itself recorded. Each function returns a rewound temporary file."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO

from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action, bundle, export
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Invalid, NotFound
from shadow_tasks.models import Account, Task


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
