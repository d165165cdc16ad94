"""Reading much of the database while others write to it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connection


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read in the block sees one moment, and no writer waits. `atomic()` would take SQLite's write lock."""
    if connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def stream(statement: str, params: Sequence[Any] = ()) -> Iterator[tuple[Any, ...]]:
    """Plain rows, a few at a time, because one row may hold megabytes of text."""
    with connection.chunked_cursor() as cursor:
        cursor.execute(statement, params)
        yield from cursor
