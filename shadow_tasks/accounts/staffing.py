"""Administrators changing who may do what. Whoever loses a right also loses the work that they held by it."""

import orjson
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access, sessions
from shadow_tasks.accounts.accounts import RoleGrant, save_grant, triage_group, validate
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Account, AccountLink, ApiToken, AuditEntry, Grant, Status, Task
from shadow_tasks.tasks.claims import why_not_holder
from shadow_tasks.tasks.transitions import CLAIMABLE
from shadow_tasks.tasks.triaging import free


def change_details(*, actor: Account, account_id: str, display_name: str, email: str) -> None:
    access.require_admin(actor)
    limits.check_text(display_name, "The name")
    with writing():
        account = Account.objects.get(id=account_id)
        if changed := _save(account, display_name=display_name, email=email):
            audit.record(Action.ACCOUNT_CHANGED, actor, account=account.id, changed=changed)


def change_rights(*, actor: Account, account_id: str, staff: bool, admin: bool, can_create_tasks: bool) -> None:
    access.require_admin(actor)
    with writing():
        account = Account.objects.get(id=account_id)
        if not admin:
            _keep_an_administrator(account)
        changed = _save(account, is_staff=staff or admin, is_superuser=admin, can_create_tasks=can_create_tasks)
        account.groups.set([triage_group()] if staff and not admin else [])
        if not changed:
            return
        audit.record(
            Action.ACCOUNT_CHANGED,
            actor,
            account=account.id,
            staff=account.is_staff,
            admin=admin,
            can_create_tasks=can_create_tasks,
        )
        if "is_superuser" in changed and not admin:
            _revoke_ways_back(actor, account)
            _free_work_out_of_reach(actor, account, "Its holder is no longer an administrator.")


def grant_role(*, actor: Account, account_id: str, grant: RoleGrant) -> Grant:
    """Granting the same role and project again only changes whether they review."""
    access.require_admin(actor)
    with writing():
        return save_grant(Account.objects.get(id=account_id), grant, actor)


def remove_grant(*, actor: Account, grant_id: int) -> None:
    access.require_admin(actor)
    with writing():
        if grant := Grant.objects.filter(id=grant_id).first():
            grant.delete()
            audit.record(
                Action.GRANT_REMOVED, actor, account=grant.account_id, role=grant.role_id, project=grant.project
            )
            _free_work_out_of_reach(actor, grant.account, "Its holder no longer has the role.")


def deactivate(*, actor: Account, account_id: str) -> None:
    access.require_admin(actor)
    with writing():
        shut_out(actor, Account.objects.get(id=account_id))


def shut_out(actor: Account | None, account: Account) -> None:
    """Inside `writing()`. Credentials are ended, not suspended, so that reactivation brings none back."""
    if not account.is_active:
        return
    _keep_an_administrator(account)
    account.is_active = False
    account.save(update_fields=["is_active"])
    audit.record(Action.ACCOUNT_DEACTIVATED, actor, account=account.id)
    account.sign_ins.all().delete()
    for session in Session.objects.filter(expire_date__gt=timezone.now()):
        if session.get_decoded().get(SESSION_KEY) == account.id:
            session.delete()
    for token in account.api_tokens.filter(revoked_at=None):
        sessions.revoke_api_token(actor=actor, token=token)
    _revoke_links(actor, account.links.all())
    if account.is_superuser:
        _revoke_ways_back(actor, account)
    _free_work_out_of_reach(actor, account, "Its holder was deactivated.")


def reactivate(*, actor: Account, account_id: str) -> None:
    access.require_admin(actor)
    with writing():
        if _save(Account.objects.get(id=account_id), is_active=True):
            audit.record(Action.ACCOUNT_REACTIVATED, actor, account=account_id)


def revoke_link(*, actor: Account, link_id: str) -> None:
    access.require_admin(actor)
    with writing():
        if not _revoke_links(actor, AccountLink.objects.filter(id=link_id)):
            raise Conflict("This link has already been used, or has expired.", "wrong_state")


def _save(account: Account, **values: object) -> list[str]:
    """Returns the names of the fields that changed."""
    changed = [name for name, value in values.items() if getattr(account, name) != value]
    for name in changed:
        setattr(account, name, values[name])
    validate(account)
    account.save(update_fields=changed)
    return changed


def _keep_an_administrator(leaving: Account) -> None:
    if not (leaving.is_superuser and leaving.is_active):
        return
    others = Account.objects.filter(is_superuser=True, is_active=True).exclude(id=leaving.id)
    if not any(other.has_usable_password() for other in others):
        raise Conflict(f"{leaving} is the last administrator who can sign in. Appoint another first.", "last_admin")


def _revoke_ways_back(actor: Account | None, former_admin: Account) -> None:
    """They saw each link and token that they issued. Workers' tokens stay, so that the company keeps running."""
    _revoke_links(actor, AccountLink.objects.filter(created_by=former_admin))
    issued = AuditEntry.objects.filter(task_id="", action=Action.TOKEN_ISSUED, actor_id=former_admin.id)
    ids = [orjson.loads(details)["token"] for details in issued.values_list("details", flat=True)]
    for token in ApiToken.objects.filter(id__in=ids, account__is_staff=True).exclude(account=former_admin):
        sessions.revoke_api_token(actor=actor, token=token)


def _revoke_links(actor: Account | None, links: QuerySet[AccountLink]) -> int:
    now = timezone.now()
    usable = list(links.filter(used_at=None, expires_at__gt=now))
    for link in usable:
        link.expires_at = now
        link.save(update_fields=["expires_at"])
        audit.record(Action.LINK_REVOKED, actor, link=link.id, account=link.account_id)
    return len(usable)


def _free_work_out_of_reach(actor: Account | None, account: Account, reason: str) -> None:
    account = Account.objects.get(id=account.id)  # An instance remembers the grants that it first read.
    for task in Task.objects.filter(holder=account, status__in=(*CLAIMABLE, Status.CLAIMED)):
        if why_not_holder(account, task, by_machine=account.is_machine):
            free(actor, task, reason)
