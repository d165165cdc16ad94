"""A role's policies. They apply from now on: changing one never approves, or takes back, an answer already given."""

from typing import Any

from django.db.models import Q

from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.accounts.accounts import ensure_role, validate
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, AccountKind, ReviewPolicy, Role, Status, Task
from shadow_tasks.tasks.transitions import CLAIMABLE
from shadow_tasks.tasks.triaging import free

DUE_HOURS = range(1, 366 * 24 + 1)


def set_role_policy(
    *,
    actor: Account,
    name: str,
    review_policy: str = ReviewPolicy.NONE,
    people_only: bool = False,
    due_hours: int | None = None,
    fallback_role: str | None = None,
    new: bool = False,
) -> Role:
    """With `new`, a name that is taken is refused, so that adding a role cannot reset another's policies."""
    access.require_admin(actor)
    if due_hours is not None and due_hours not in DUE_HOURS:
        raise Invalid(f"The due time is from {DUE_HOURS[0]} to {DUE_HOURS[-1]} hours.")
    with writing():
        if new and Role.objects.filter(name=name.strip()).exists():
            raise Conflict(f"There is already a role named {name}.", "role_exists")
        role = ensure_role(name)
        if fallback_role == role.name:
            raise Invalid("A role cannot be its own fallback.")
        before = _policy(role)
        role.review_policy, role.people_only = str(review_policy), people_only
        role.due_hours, role.fallback_role_id = due_hours, fallback_role
        validate(role)
        role.save()
        if new or _policy(role) != before:
            audit.record(Action.ROLE_CHANGED, actor, role=role.name, before=None if new else before, **_policy(role))
        if people_only:
            held = Task.objects.filter(role=role, status__in=(*CLAIMABLE, Status.CLAIMED), holder__isnull=False)
            for task in held.filter(Q(holder__kind=AccountKind.MACHINE) | ~Q(claim_digest="")):
                free(actor, task, "The role is now for people only.")
    return role


def _policy(role: Role) -> dict[str, Any]:
    return {
        "review_policy": role.review_policy,
        "people_only": role.people_only,
        "due_hours": role.due_hours,
        "fallback_role": role.fallback_role_id,
    }
