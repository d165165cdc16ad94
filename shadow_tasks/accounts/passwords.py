"""Changing a password, and replacing a forgotten one."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.accounts import account_links, sessions
from shadow_tasks.accounts.account_links import Purpose
from shadow_tasks.accounts.accounts import set_new_password
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid, NotSignedIn, Throttled
from shadow_tasks.models import Account, AccountKind, SignIn, SignInFailure
from shadow_tasks.notifications.outbox import queue_email

RESET_REQUESTS_PER_ADDRESS = 10
RESET_MAILS_PER_HOUR = 3
RESET_MAIL = """\
Someone asked to reset the password of {username} on OpenOPC Shadow.

Choose a new password here. The link works once, for {hours:.0f} hours:

{url}

If that was not you, ignore this message. Your password has not changed.
"""


def change_password(*, actor: Account, current: str, new: str, sign_in_id: str | None, address: str) -> None:
    """Every sign-in but `sign_in_id` ends. Wrong guesses are throttled as they are at sign-in."""
    try:
        sessions.confirm_password(username=actor.username, password=current, address=address)
    except NotSignedIn:
        raise Invalid("The current password is wrong.", "wrong_password") from None
    set_new_password(actor, new)
    with writing():
        _save_password(actor, keep=sign_in_id)


def reset_password(*, token: str, password: str) -> Account:
    account = Account.objects.get(links=account_links.usable_link(token, Purpose.RESET))
    set_new_password(account, password)
    with writing():
        account_links.use_link(token, Purpose.RESET)
        _save_password(account, keep=None)
    return account


def _save_password(account: Account, keep: str | None) -> None:
    account.save(update_fields=["password"])
    SignIn.objects.filter(account=account).exclude(id=keep or "").delete()
    account.links.filter(purpose=Purpose.RESET, used_at=None).update(expires_at=timezone.now())
    audit.record(Action.PASSWORD_CHANGED, account, account=account.id)


def request_reset(*, name_or_email: str, address: str) -> None:
    """Mail a reset link. The caller learns nothing of whether the account exists."""
    if not settings.EMAIL_CONFIGURED:
        raise Conflict("This server sends no email. Ask its staff for a reset link.", "no_email")
    now, asker = timezone.now(), f"reset {address}"
    named = Q(username__iexact=Account.normalize_username(name_or_email)) | Q(email__iexact=name_or_email)
    with writing():
        recent = SignInFailure.objects.filter(address=asker, created_at__gt=now - sessions.FAILURES_COUNT_FOR)
        if recent.count() >= RESET_REQUESTS_PER_ADDRESS:
            raise Throttled(f"Too many requests. Wait {sessions.FAILURES_COUNT_FOR.seconds // 60} minutes.")
        SignInFailure.objects.create(address=asker)
        for account in Account.objects.filter(named, is_active=True, kind=AccountKind.PERSON).exclude(email=""):
            mailed = account.links.filter(purpose=Purpose.RESET, created_at__gt=now - timedelta(hours=1)).count()
            if account.has_usable_password() and mailed < RESET_MAILS_PER_HOUR:
                body = RESET_MAIL.format(
                    username=account.username,
                    hours=account_links.LIFETIMES[Purpose.RESET] / timedelta(hours=1),
                    url=account_links.reset_url(account_links.issue_reset(None, account)),
                )
                queue_email(to=account.email, subject="Reset your OpenOPC Shadow password", body=body)
