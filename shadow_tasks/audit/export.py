"""The trail as a file, with every column that its hashes cover."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import orjson
from django.db import connection

from shadow_tasks.audit import chain
from shadow_tasks.models import AuditEntry

COLUMNS = (*chain.HASHED_COLUMNS, "hash")
PAGE = 5000
# A spreadsheet runs a cell that starts with one of these, even after spaces. The quote is here so that the
# escape can be undone without doubt.
FORMULA_STARTS = tuple("=+-@＝＋－＠'")


def entry_rows() -> Iterator[tuple[Any, ...]]:
    """COLUMNS of every entry, oldest first. A page at a time, so that no read stays open."""
    select = f"SELECT {', '.join(COLUMNS)} FROM {AuditEntry._meta.db_table}"
    after = ""
    while True:
        with connection.cursor() as cursor:
            cursor.execute(f"{select} {after} ORDER BY id LIMIT {PAGE}")
            page = cursor.fetchall()
        yield from page
        if len(page) < PAGE:
            return
        after = f"WHERE id > {int(page[-1][0])}"


def write_jsonl(entries: Iterable[Sequence[Any]], file: IO[bytes]) -> None:
    for entry in entries:
        file.write(orjson.dumps(dict(zip(COLUMNS, entry, strict=True)), option=orjson.OPT_APPEND_NEWLINE))


def write_csv(entries: Iterable[Sequence[Any]], file: IO[bytes]) -> None:
    # Without the byte order mark, Excel reads UTF-8 in the machine's own encoding.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    writer.writerows([number, *map(_inert, cells)] for number, *cells in entries)
    text.detach()


def _inert(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) or cell.startswith(("\t", "\r", "\n")) else cell


WRITERS = {"jsonl": write_jsonl, "csv": write_csv}
