"""Which task a worker gets next. Each lookup reads the head of an index, so its cost does not grow with the queue."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import connection
from django.utils import timezone

from shadow_tasks.db import rows
from shadow_tasks.errors import Forbidden
from shadow_tasks.models import Account, Kind, Role, Task
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks.transitions import CLAIMABLE

EVERY_PROJECT = ""
# In place of a project: the role is held by being an administrator, which is not enough for its sign-offs.
AS_ADMINISTRATOR = None
_FIRST = "ORDER BY priority, parked_at, id LIMIT 1"


@dataclass(frozen=True)
class Wanted:
    account_id: str
    # Pairs of role and project.
    queues: frozenset[tuple[str, str | None]]
    kinds: tuple[str, ...]
    # A task's id and round, for a worker that lost its lease and still has the work in hand.
    only: tuple[str, int] | None = None

    def allows(self, task: Task) -> bool:
        """The rule that `next_task` asks of the database."""
        projects = [EVERY_PROJECT, task.project, *([] if task.kind == Kind.SIGN_OFF else [AS_ADMINISTRATOR])]
        return (
            task.status in CLAIMABLE
            and any((task.role_id, project) in self.queues for project in projects)
            and task.kind in self.kinds
            and (not task.reserved_until or task.holder_id == self.account_id or task.reserved_until <= timezone.now())
            and signers.may_take(self.account_id, task, by_machine=True)
            and self.only in (None, (task.id, task.round))
        )


def worker_queues(account: Account, roles: Collection[str]) -> frozenset[tuple[str, str | None]]:
    """Naming no role means the granted ones, also for an administrator, whose worker must not take everyone's work."""
    queues: set[tuple[str, str | None]] = {(grant.role_id, grant.project) for grant in account.held_grants}
    granted = sorted({role for role, _ in queues})
    if account.is_superuser:
        queues |= {(role, AS_ADMINISTRATOR) for role in roles}
    elif lacking := sorted(set(roles) - set(granted)):
        held = ", ".join(granted) or "none"
        raise Forbidden(
            f"{account.username} does not hold the role {', '.join(lacking)}. Its roles: {held}.", "role_not_granted"
        )
    asked = list(roles) or granted
    if not asked:
        advice = "Name the roles to work on" if account.is_superuser else "An administrator can grant one"
        raise Forbidden(f"{account.username} has not been granted any role. {advice}.", "role_not_granted")
    barred = {role.name for role in rows.fetch(Role, f"WHERE people_only AND name IN ({rows.marks(asked)})", asked)}
    if barred and (roles or len(barred) == len(asked)):
        raise Forbidden(f"Only people may do the work of {', '.join(sorted(barred))}.", "people_only")
    return frozenset((role, project) for role, project in queues if role in asked and role not in barred)


def next_task(wanted: Wanted) -> Task | None:
    if wanted.only:
        task = rows.one(Task, id=wanted.only[0])
        return task if task and wanted.allows(task) else None
    free = (
        f"kind IN ({rows.marks(wanted.kinds)}) AND (reserved_until IS NULL OR holder_id = %s OR reserved_until <= %s)"
    )
    free_values = [*wanted.kinds, wanted.account_id, _for_database(timezone.now())]
    if set(wanted.kinds).intersection(signers.JUDGING):
        free += f" AND {signers.MAY_TAKE}"
        free_values += signers.may_take_parameters(wanted.account_id, by_machine=True)
    heads, values = [], []
    for role, project in wanted.queues:
        place, names = ("role_id = %s AND project = %s", [role, project]) if project else ("role_id = %s", [role])
        if project is AS_ADMINISTRATOR:
            place += " AND kind != 'sign_off'"
        for status in CLAIMABLE:
            heads.append(f"(SELECT id FROM {Task._meta.db_table} WHERE status = %s AND {place} AND {free} {_FIRST})")
            values += [status.value, *names, *free_values]
    return next(iter(rows.fetch(Task, f"WHERE id IN ({', '.join(heads)}) {_FIRST}", values)), None)


def with_expired_leases() -> list[Task]:
    return rows.fetch(Task, "WHERE lease_expires_at <= %s", [_for_database(timezone.now())])


def with_reservations_ending(after: datetime, until: datetime) -> list[Task]:
    span = [_for_database(after), _for_database(until)]
    return rows.fetch(Task, "WHERE reserved_until > %s AND reserved_until <= %s", span)


def _for_database(moment: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(moment)
