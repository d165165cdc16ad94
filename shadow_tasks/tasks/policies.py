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
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED
from shadow_tasks.tasks.triaging import free, is_held

DUE_HOURS = range(1, 366 * 24 + 1)


def set_role_policy(
    *,
    actor: Account,
    name: str,
    review_policy: str = ReviewPolicy.NONE,
    people_only: bool = False,
    signs_off: bool = False,
    own_work_allowed: bool = False,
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
        role.signs_off, role.own_work_allowed = signs_off, own_work_allowed
        role.due_hours, role.fallback_role_id = due_hours, fallback_role
        validate(role)
        role.save()
        if new or _policy(role) != before:
            audit.record(Action.ROLE_CHANGED, actor, role=role.name, before=None if new else before, **_policy(role))
        if own_work_allowed != before["own_work_allowed"]:
            for task in Task.objects.filter(role=role, status__in=UNANSWERED, kind__in=signers.JUDGING):
                signers.recuse_afresh(task)
                if is_held(task) and str(task.holder_id) in task.recused:
                    free(actor, task, "The role's holders may no longer decide on their own work.")
        if people_only:
            held = Task.objects.filter(role=role, status__in=(*CLAIMABLE, Status.CLAIMED), holder__isnull=False)
            for task in held.filter(Q(holder__kind=AccountKind.MACHINE) | ~Q(claim_digest="")):
                free(actor, task, "The role is now for people only.")
    return role


def make_signer(*, name: str) -> bool:
    """For a command on the server's machine. Returns whether the role did not sign off already."""
    with writing():
        role = ensure_role(name)
        if changed := not role.signs_off:
            before, role.signs_off = _policy(role), True
            role.save()
            audit.record(Action.ROLE_CHANGED, role=role.name, before=before, **_policy(role))
    return changed


def _policy(role: Role) -> dict[str, Any]:
    return {
        "review_policy": role.review_policy,
        "people_only": role.people_only,
        "signs_off": role.signs_off,
        "own_work_allowed": role.own_work_allowed,
        "due_hours": role.due_hours,
        "fallback_role": role.fallback_role_id,
    }
