"""Who may see, take and review what. Every route, socket and action asks here."""

from django.db.models import Q

from shadow_tasks.db import rows
from shadow_tasks.errors import Forbidden, NotFound
from shadow_tasks.models import Account, Task


def holds_role(account: Account, role: str, project: str) -> bool:
    return account.is_superuser or any(grant.covers(role, project) for grant in account.held_grants)


def can_see(account: Account, task: Task) -> bool:
    return account.is_active and (
        holds_role(account, task.role_id, task.project)
        or (account.can_create_tasks and task.created_by_id == account.id)
        or account.can_triage
    )


def visible_tasks(account: Account) -> Q:
    """`can_see`, as a filter."""
    if account.can_triage:
        return Q()
    visible = Q(created_by=account) if account.can_create_tasks else Q(pk__in=[])
    for grant in account.held_grants:
        visible |= Q(role=grant.role_id, project=grant.project) if grant.project else Q(role=grant.role_id)
    return visible


def can_review(account: Account, task: Task) -> bool:
    if account.is_machine:
        return False
    granted = any(grant.can_review and grant.covers(task.role_id, task.project) for grant in account.held_grants)
    return granted or account.can_triage


def get_task(account: Account, task_id: str) -> Task:
    task = rows.one(Task, id=task_id)
    if task is None or not can_see(account, task):
        raise NotFound("There is no such task.")
    return task


def require_staff(account: Account) -> None:
    if not (account.is_active and account.can_triage):
        raise Forbidden("Only staff may do this.")


def require_admin(account: Account) -> None:
    if not (account.is_active and account.is_superuser):
        raise Forbidden("Only an administrator may do this.")
