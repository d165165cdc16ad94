"""The portal's five views of the queue, and how many tasks each holds."""

from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.utils import timezone

from shadow_tasks.accounts import access
from shadow_tasks.models import Account, Role, Status, Submission, Task, TaskCount
from shadow_tasks.signoffs import signers


@dataclass(frozen=True)
class View:
    statuses: tuple[str, ...]
    claimable: bool = False  # In roles that the account holds, and not reserved for someone else.
    reviewing: bool = False  # In roles that the account reviews, less its own work unless the role allows that.
    own: bool = False  # Held or answered by the account.
    with_approvals: bool = False  # Also the sign-offs that the account approved beside others.
    newest_first: bool = False


# Each of the account's approvals that did not end its round. The last to decide is the task's holder.
APPROVED_BY = f"""id IN (
    SELECT answer.task_id FROM {Submission._meta.db_table} answer JOIN {Task._meta.db_table} signed
    ON signed.id = answer.task_id AND signed.round = answer.round
    WHERE answer.author_id = %s AND outcome = 'approve' AND NOT late AND place + 1 < signed.approvals_needed
)"""
OWN_WORK_ALLOWED = f"role_id IN (SELECT name FROM {Role._meta.db_table} WHERE own_work_allowed)"
ANSWERED = (Status.IN_REVIEW, Status.SUBMITTED, Status.RESUMED, Status.COMPLETED, Status.CANCELLED)
VIEWS = {
    "available": View((Status.PENDING.value,), claimable=True),
    "mine": View((Status.CLAIMED.value,), own=True),
    "rework": View((Status.REWORK_REQUESTED.value,), claimable=True),
    "review": View((Status.IN_REVIEW.value,), reviewing=True),
    "done": View(tuple(status.value for status in ANSWERED), own=True, with_approvals=True, newest_first=True),
}


@dataclass(frozen=True)
class Scope:
    """Part of the task table. An empty field matches anything."""

    role: str = ""
    project: str = ""
    creator: str = ""

    def covers(self, role: str, project: str) -> bool:
        return not self.creator and self.role in ("", role) and self.project in ("", project)


def scopes_of(account: Account, view: View, *, role: str = "", project: str = "") -> list[Scope]:
    """Where a view looks for this account, within the role and project asked for."""
    if account.is_superuser or (not view.claimable and account.can_triage):
        return [Scope(role, project)]
    scopes = [
        Scope(grant.role_id, grant.project or project)
        for grant in account.held_grants
        if grant.covers(role or grant.role_id, project or grant.project) and (grant.can_review or not view.reviewing)
    ]
    if account.can_create_tasks and not (view.claimable or view.reviewing or view.own):
        scopes.append(Scope(role, project, account.id))
    return scopes


Group = tuple[str, str, str, int]  # A role, a project, a status, and how many tasks have all three.


@dataclass(frozen=True)
class Overview:
    counts: dict[str, int]
    # What there is to filter by.
    roles: list[str]
    projects: list[str]


def overview(account: Account, *, role: str = "", project: str = "") -> Overview:
    queues = _groups(f"SELECT role, project, status, tasks FROM {TaskCount._meta.db_table} WHERE tasks > 0")
    # Given the bare column, SQLite would walk the whole status index to save itself a sort.
    grouped = f"SELECT role_id, project, status || '', COUNT(*) FROM {Task._meta.db_table} WHERE {{}} GROUP BY 3, 1, 2"
    own = _groups(grouped.format("holder_id = %s"), account.id)
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    reserved = _groups(grouped.format("reserved_until > %s AND holder_id != %s"), now, account.id)
    # For a person this repeats the condition of a partial index. A machine is barred by more than that holds.
    restricted = "kind IN ('sign_off', 'review')" if account.is_machine else "(NOT named = '' OR NOT recused = '')"
    barred = f"""{restricted} AND status IN ('pending', 'rework_requested')
        AND NOT {signers.MAY_TAKE} AND (reserved_until IS NULL OR reserved_until <= %s OR holder_id = %s)"""
    terms = signers.may_take_parameters(account.id, by_machine=account.is_machine)
    reserved += _groups(grouped.format(barred), *terms, now, account.id)
    beside_others = f"{APPROVED_BY} AND (holder_id IS NULL OR holder_id != %s)"
    approved = _groups(grouped.format(beside_others), account.id, account.id)
    own_in_review = f"holder_id = %s AND status = 'in_review' AND NOT {OWN_WORK_ALLOWED}"
    for_others = _groups(grouped.format(own_in_review), account.id)

    counts = {}
    for name, view in VIEWS.items():
        scopes = scopes_of(account, view, role=role, project=project)
        if view.own:
            counts[name] = _total(own, view, scopes)
            if view.with_approvals:
                counts[name] += _total(approved, View(tuple(Status.values)), scopes)
        else:
            left_out = for_others if view.reviewing else reserved
            counts[name] = _total(queues, view, scopes) - _total(left_out, view, scopes)
    visible = queues if account.can_triage else [one for one in queues if access.holds_role(account, *one[:2])]
    return Overview(counts, sorted({one[0] for one in visible}), sorted({one[1] for one in visible}))


def _groups(statement: str, *params: Any) -> list[Group]:
    with connection.cursor() as cursor:
        cursor.execute(statement, params)
        return list(cursor.fetchall())


def _total(groups: list[Group], view: View, scopes: list[Scope]) -> int:
    return sum(
        tasks
        for role, project, status, tasks in groups
        if status in view.statuses and any(scope.covers(role, project) for scope in scopes)
    )
