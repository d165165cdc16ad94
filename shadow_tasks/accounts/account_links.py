"""Links that work once: the first administrator's, invitations and password resets."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.utils import timezone

from shadow_tasks import audit, links
from shadow_tasks.accounts import access
from shadow_tasks.accounts.accounts import RoleGrant, new_account, save_new_account
from shadow_tasks.accounts.tokens import new_secret
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden
from shadow_tasks.models import Account, AccountLink
from shadow_tasks.text import sha256

Purpose = AccountLink.Purpose
LIFETIMES = {
    Purpose.SETUP: timedelta(days=1),
    Purpose.INVITATION: timedelta(days=14),
    Purpose.RESET: timedelta(hours=2),
}


def issue_link(purpose: Purpose, actor: Account | None, **fields: Any) -> str:
    """Inside `writing()`. Returns the token, which is not stored."""
    token = new_secret()
    link = AccountLink.objects.create(
        purpose=purpose,
        digest=sha256(token),
        created_by=actor,
        expires_at=timezone.now() + LIFETIMES[purpose],
        **fields,
    )
    audit.record(Action.LINK_ISSUED, actor, link=link.id, purpose=purpose, account=link.account_id)
    return token


def usable_link(token: str, purpose: Purpose) -> AccountLink:
    link = AccountLink.objects.filter(
        digest=sha256(token), purpose=purpose, used_at=None, expires_at__gt=timezone.now()
    ).first()
    if link is None or (purpose == Purpose.SETUP and _has_admin()):
        raise Forbidden("This link has been used, has expired, or is incomplete. Ask for a new one.", "link_invalid")
    return link


def use_link(token: str, purpose: Purpose) -> AccountLink:
    """Inside `writing()`."""
    link = usable_link(token, purpose)
    link.used_at = timezone.now()
    link.save(update_fields=["used_at"])
    return link


def _has_admin() -> bool:
    return Account.objects.filter(is_superuser=True).exists()


def issue_setup_token() -> str | None:
    """A token for creating the first administrator, or None if there is one."""
    if _has_admin():
        return None
    with writing():
        return issue_link(Purpose.SETUP, None)


def create_first_admin(*, token: str, username: str, password: str) -> Account:
    usable_link(token, Purpose.SETUP)
    account = new_account(username, password, is_staff=True, is_superuser=True)
    with writing():
        use_link(token, Purpose.SETUP)
        save_new_account(account, [], None)
    return account


def invite(*, actor: Account | None, grants: Iterable[RoleGrant], email: str = "") -> str:
    """Returns the invitation's token."""
    if actor:
        access.require_admin(actor)
    with writing():
        return issue_link(Purpose.INVITATION, actor, email=email, grants=[asdict(grant) for grant in grants])


def accept_invitation(*, token: str, username: str, password: str, display_name: str = "", email: str = "") -> Account:
    invited_email = usable_link(token, Purpose.INVITATION).email
    account = new_account(username, password, display_name=display_name, email=invited_email or email)
    with writing():
        link = use_link(token, Purpose.INVITATION)
        save_new_account(account, [RoleGrant(**grant) for grant in link.grants], link.created_by)
        link.account = account
        link.save(update_fields=["account"])
    return account


def issue_reset(actor: Account | None, account: Account) -> str:
    """Returns the token of a link that sets this account's password."""
    if actor:
        access.require_admin(actor)
    if not account.is_active:
        raise Conflict(f"{account} is deactivated, so a new password would not let them in.", "wrong_state")
    with writing():
        return issue_link(Purpose.RESET, actor, account=account)


# The token follows a #, so that it reaches no server's or proxy's log.
def invitation_url(token: str) -> str:
    return f"{links.public_url()}/invite#{token}"


def reset_url(token: str) -> str:
    return f"{links.public_url()}/reset#{token}"
