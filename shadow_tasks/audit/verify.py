"""Finding tampering: first in the chain, then in everything that the chain vouches for."""

from collections.abc import Iterator

from django.db import connection

from shadow_tasks.audit import chain, contents
from shadow_tasks.audit.export import entry_rows
from shadow_tasks.models import AuditEntry


def problems(earlier_head: tuple[int, str] | None = None) -> Iterator[str]:
    """One sentence for each thing that is wrong. `earlier_head` is a `chain.head()` that was kept elsewhere."""
    if connection.vendor == "sqlite":
        # SQLite lets a column hold any bytes, and by default a read of bad ones fails without naming the row.
        connection.connection.text_factory = lambda raw: raw.decode(errors="replace")
    try:
        yield from _broken_links()
        if earlier_head:
            yield from _against(*earlier_head)
        yield from contents.problems()
    finally:
        if connection.vendor == "sqlite" and connection.connection:
            connection.connection.text_factory = str


def _broken_links() -> Iterator[str]:
    last, previous = 0, chain.GENESIS
    for *columns, stored in entry_rows():
        number = columns[0]
        if number < 1:
            yield f"Entry {number} was inserted: the chain starts at 1."
            continue
        if number == last + 2:
            yield f"Entry {last + 1} was removed."
        elif number > last + 2:
            yield f"Entries {last + 1} to {number - 1} were removed."
        elif not _follows(previous, columns, stored):
            yield f"Entry {number} ({columns[2]}) was edited or moved, or the entry before it was replaced."
        last, previous = number, str(stored)


def _follows(previous: str, columns: list[object], stored: str) -> bool:
    try:
        return chain.link_hash(previous, columns) == stored
    except TypeError:  # Bytes, where the product only ever writes text.
        return False


def _against(number: int, digest: str) -> Iterator[str]:
    found = AuditEntry.objects.filter(id=number).values_list("hash", flat=True).first() if number else chain.GENESIS
    if found is None:
        yield f"The chain was cut off: it once reached entry {number}, which is gone."
    elif found != digest:
        yield f"The chain was rewritten: entry {number} no longer has the hash of the given head."
