"""Finding tasks by words of their titles, whatever the case, and in the middle of a word too."""

from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import BooleanField, Q, QuerySet
from django.db.models.expressions import RawSQL

from shadow_tasks.db.title_index import INDEX, PIECES, TASK
from shadow_tasks.models import Task
from shadow_tasks.text import storable

# With more matches than this, reading a queue in order fills a page sooner than sorting the matches would.
FEW = 3000
MOST_WORDS = 10


@dataclass(frozen=True)
class Search:
    sql: str
    params: list[Any]
    # True if `sql` names the few rows that can match, so that no other index should be used.
    narrow: bool = False


def search_for(text: str) -> Search:
    words = [word[:200] for word in storable(text).split()[:MOST_WORDS]]
    if connection.vendor == "postgresql":
        patterns = [f"%{connection.ops.prep_for_like_query(word)}%" for word in words]
        return Search(" AND ".join([f"{TASK}.title ILIKE %s"] * len(words)), patterns)
    # SQLite's LIKE ignores case only in ASCII.
    sql, patterns = " AND ".join([f"{TASK}.title GLOB %s"] * len(words)), [_glob(word) for word in words]
    candidates = _few_candidates(words)
    if candidates is None:
        return Search(sql, patterns)
    return Search(f"{TASK}.rowid IN (SELECT value FROM json_each(%s)) AND {sql}", [candidates, *patterns], narrow=True)


def matching(tasks: QuerySet[Task], text: str) -> QuerySet[Task]:
    if not text.split():
        return tasks
    search = search_for(text)
    return tasks.filter(RawSQL(search.sql, search.params, output_field=BooleanField()))


def _glob(word: str) -> str:
    def any_case(character: str) -> str:
        cases = {one for one in (character, character.lower(), character.upper()) if len(one) == 1}
        return f"[{''.join(cases)}]" if len(cases) > 1 or character in "*?[" else character

    return f"*{''.join(map(any_case, word))}*"


def _few_candidates(words: list[str]) -> str | None:
    """A JSON array of the rows that hold every piece of the words, or None if there are many."""
    pieces = {
        word[start : start + 3].replace('"', '""')
        for word in words
        if len(word) >= 3
        for start in (*range(0, len(word) - 3, 3), len(word) - 3)  # Overlapping pieces would add cost, and little else.
    }
    probes = [
        (f"SELECT doc FROM {PIECES} WHERE term >= %s AND term <= %s", [word.lower(), word.lower() + "\U0010ffff"])
        for word in words
        if len(word) < 3
    ]
    if pieces:
        probes.insert(0, (f"SELECT rowid AS doc FROM {INDEX}(%s)", [" ".join(f'"{piece}"' for piece in pieces)]))
    with connection.cursor() as cursor:
        for probe, params in probes:
            cursor.execute(f"SELECT COUNT(*), json_group_array(doc) FROM ({probe} LIMIT {FEW + 1})", params)
            count, rowids = cursor.fetchone()
            if count <= FEW:
                return str(rowids)
    return None


def in_run(run_id: str) -> Q:
    """It repeats the condition of the partial index, which is otherwise not used."""
    return Q(run_id=run_id) & ~Q(run_id="")
