"""Pages of the queue, at a cost that does not grow with it.

A page is merged from lanes. Each lane is one stretch of one index, already in order, and is read from the last page's
final row, so neither the queue's size nor the page's depth matters.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection
from django.utils import timezone
from django.utils.dateparse import parse_datetime

from shadow_tasks.db import rows
from shadow_tasks.models import Account, Status, Task, TaskCount
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks.search import search_for
from shadow_tasks.tasks.views import APPROVED_BY, OWN_WORK_ALLOWED, VIEWS, Scope, View, scopes_of

# SQLite joins at most 500 SELECTs.
LANES_PER_STATEMENT = 200
TABLE = Task._meta.db_table

Position = tuple[int, datetime, str]
Row = dict[str, Any]
Condition = tuple[str, list[Any]]


@dataclass(frozen=True)
class QueueFilter:
    view: str = ""
    statuses: tuple[str, ...] = ()
    role: str = ""
    project: str = ""
    search: str = ""
    mine: bool = False

    @property
    def chosen_view(self) -> View:
        return VIEWS[self.view] if self.view else View(tuple(Status.values))


def position_of(row: Row, wanted: QueueFilter) -> Position:
    priority, moment = (
        (0, row["updated_at"]) if wanted.chosen_view.newest_first else (row["priority"], row["parked_at"])
    )
    return priority, parse_datetime(moment) if isinstance(moment, str) else moment, row["id"]  # type: ignore[return-value]


def queue_page(
    account: Account,
    wanted: QueueFilter,
    *,
    limit: int,
    after: Position | None = None,
    columns: dict[str, str],
) -> list[Row]:
    """`columns` maps each key of a row to a task's field, and must include those of the order."""
    view = wanted.chosen_view
    lanes, shared = list(_lanes(account, wanted, view)), list(_shared_conditions(account, view, after))
    search = search_for(wanted.search) if wanted.search.split() else None
    if search:
        shared.append((search.sql, search.params))
    keys = "updated_at, id" if view.newest_first else "priority, parked_at, id"
    order = f"ORDER BY {'updated_at DESC, id DESC' if view.newest_first else keys} LIMIT {limit:d}"

    tasks: list[Row] = []
    for start in range(0, len(lanes), LANES_PER_STATEMENT):
        some = lanes[start : start + LANES_PER_STATEMENT]
        if len(some) == 1 or (search and search.narrow):
            sql, params = _joined("AND", [*shared, _joined("OR", some)])
            rest = f"{'NOT INDEXED' if search and search.narrow else ''} WHERE {sql} {order}"
        else:
            wheres = [_joined("AND", [lane, *shared]) for lane in some]
            heads = [f"SELECT * FROM (SELECT {keys} FROM {TABLE} WHERE {sql} {order}) AS lane" for sql, _ in wheres]
            rest = f"WHERE id IN (SELECT id FROM ({' UNION '.join(heads)} {order}) AS page) {order}"
            params = [param for _, lane_params in wheres for param in lane_params]
        tasks += rows.fetch_for_json(Task, columns, rest, params)
    if len(lanes) > LANES_PER_STATEMENT:
        unique = {task["id"]: task for task in tasks}.values()
        tasks = sorted(unique, key=lambda task: position_of(task, wanted), reverse=view.newest_first)[:limit]
    return tasks


def _joined(word: str, conditions: Sequence[Condition]) -> Condition:
    sql = f" {word} ".join(sql for sql, _ in conditions)
    return f"({sql})", [param for _, params in conditions for param in params]


def _equal(**values: str | None) -> Condition:
    return _joined("AND", [(f"{column} = %s", [value]) for column, value in values.items() if value])


def _lanes(account: Account, wanted: QueueFilter, view: View) -> Iterator[Condition]:
    statuses = [status for status in view.statuses if not wanted.statuses or status in wanted.statuses]
    scopes = scopes_of(account, view, role=wanted.role, project=wanted.project)
    if not scopes:
        return
    if wanted.mine or view.own:
        # Unary plus keeps SQLite from choosing the role's index over the holder's.
        column = "+role_id" if connection.vendor == "sqlite" else "role_id"
        visible = [_equal(**{column: one.role}, project=one.project, created_by_id=one.creator) for one in scopes]
        limited = [_joined("OR", visible)] if all(params for _, params in visible) else []
        for status in statuses:
            yield _joined("AND", [_equal(holder_id=account.id, status=status), *limited])
        if view.with_approvals and not wanted.mine:
            # Given the bare column, SQLite would walk the status index.
            in_status = (f"status || '' IN ({rows.marks(wanted.statuses)})", list(wanted.statuses))
            yield _joined("AND", [(APPROVED_BY, [account.id]), *limited, *([in_status] if wanted.statuses else [])])
        return
    for scope in scopes:
        for status, role in _queues(scope, statuses):
            yield _equal(status=status, role_id=role, project=scope.project, created_by_id=scope.creator)


def _queues(scope: Scope, statuses: list[str]) -> list[tuple[str, str]]:
    """Each (status, role) to read. A scope that names no role has a lane for every role that has such tasks."""
    if scope.role or scope.creator:
        return [(status, scope.role) for status in statuses]
    sql, params = f"tasks > 0 AND status IN ({rows.marks(statuses)})", statuses
    if scope.project:
        sql, params = f"{sql} AND project = %s", [*params, scope.project]
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT status, role FROM {TaskCount._meta.db_table} WHERE {sql}", params)
        return list(cursor.fetchall())


def _shared_conditions(account: Account, view: View, after: Position | None) -> Iterator[Condition]:
    stored = connection.ops.adapt_datetimefield_value
    if view.claimable:
        yield "(reserved_until IS NULL OR reserved_until <= %s OR holder_id = %s)", [stored(timezone.now()), account.id]
        yield signers.MAY_TAKE, signers.may_take_parameters(account.id, by_machine=account.is_machine)
    if view.reviewing:
        yield f"(holder_id != %s OR {OWN_WORK_ALLOWED})", [account.id]
    if after and view.newest_first:
        yield "(updated_at, id) < (%s, %s)", [stored(after[1]), after[2]]
    elif after:
        yield "(priority, parked_at, id) > (%s, %s, %s)", [after[0], stored(after[1]), after[2]]
