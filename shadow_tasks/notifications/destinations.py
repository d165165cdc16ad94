"""Administrators choosing where notices go, and staff sending one again."""

import base64
import secrets

import httpx
from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.accounts.accounts import validate
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid, NotFound
from shadow_tasks.models import Account, Channel, Destination, Notice, NoticeCursor, Role, Topic
from shadow_tasks.notifications import deriving, transports


def save_destination(
    *,
    actor: Account,
    destination_id: str | None = None,
    name: str,
    channel: str,
    url: str,
    role: str = "",
    project: str = "",
    account_id: str | None = None,
    is_active: bool = True,
) -> Destination:
    """It hears of what happens from now on. When editing, an empty URL keeps the old one."""
    access.require_admin(actor)
    for text in (name, url, role, project):
        limits.check_text(text, "A field")
    url, role, project = url.strip(), role.strip(), project.strip()
    if url:
        _check_url(channel, url)
    if account_id and channel != Channel.WEBHOOK:
        raise Invalid("Only a webhook can receive an account's results.")
    with writing():
        destination = _get(destination_id) if destination_id else Destination(channel=str(channel))
        if destination.channel != channel:
            raise Invalid("A destination cannot change its channel. Add another one.")
        if role and not Role.objects.filter(name=role).exists():
            raise Invalid(f"There is no role named {role!r}.", "unknown_role")
        url_changed = url not in ("", destination.url)
        destination.name, destination.url = name.strip(), url or destination.url
        destination.role, destination.project = role, project
        destination.account_id, destination.is_active = account_id, is_active
        if channel == Channel.WEBHOOK and not destination.secret:
            destination.secret = _new_secret()
        validate(destination)
        if destination.account and not (destination.account.can_create_tasks or destination.account.can_triage):
            raise Invalid(f"{destination.account} may not create tasks, so it has no results to receive.")
        destination.save()
        _record(actor, destination, "edited" if destination_id else "added", url_changed=url_changed)
        cursor = NoticeCursor.objects.filter(outlet=destination.id)
        if not is_active:
            cursor.delete()
        elif not cursor.exists():
            deriving.start_from_now(destination.id)
    return destination


def replace_secret(*, actor: Account, destination_id: str) -> str:
    access.require_admin(actor)
    with writing():
        destination = _get(destination_id)
        if destination.channel != Channel.WEBHOOK:
            raise Invalid("Only a webhook has a signing secret.")
        destination.secret = _new_secret()
        destination.save(update_fields=["secret"])
        _record(actor, destination, "secret_replaced")
    return destination.secret


def remove_destination(*, actor: Account, destination_id: str) -> None:
    """Its notices go with it."""
    access.require_admin(actor)
    with writing():
        destination = _get(destination_id)
        _record(actor, destination, "removed")
        NoticeCursor.objects.filter(outlet=destination.id).delete()
        destination.delete()


def send_test(*, actor: Account, destination_id: str) -> Notice:
    access.require_admin(actor)
    with writing():
        destination = _get(destination_id)
        if not destination.is_active:
            raise Conflict("This destination is switched off.", "wrong_state")
        _record(actor, destination, "tested")
        return Notice.objects.create(
            channel=destination.channel, topic=Topic.TEST, destination=destination, lane=destination.id
        )


def retry_notice(*, actor: Account, notice_id: int) -> Notice:
    """Send it now, with a full set of attempts. Its error stays until one succeeds."""
    access.require_staff(actor)
    with writing():
        notice = Notice.objects.filter(id=notice_id).first()
        if notice is None:
            raise NotFound("There is no such notice.")
        if not notice.error:
            raise Conflict("This notice has not failed.", "wrong_state")
        if notice.topic == Topic.ACCOUNT and not notice.sealed:
            raise Conflict("The link in this mail was not kept. Issue a new one.", "wrong_state")
        notice.state, notice.attempts, notice.due_at = Notice.State.WAITING, 0, timezone.now()
        notice.save(update_fields=["state", "attempts", "due_at"])
        audit.record(Action.NOTICE_RETRIED, actor, notice=notice.id, entry=notice.entry_id)
    return notice


def _get(destination_id: str) -> Destination:
    destination = Destination.objects.filter(id=destination_id).first()
    if destination is None:
        raise NotFound("There is no such destination.")
    return destination


def _check_url(channel: str, url: str) -> None:
    if channel == Channel.CHAT:
        if transports.chat_service(url) is None:
            raise Invalid(
                "Apprise does not understand this URL. One for Slack looks like slack://TokenA/TokenB/TokenC."
            )
        return
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise Invalid(f"The URL is not valid: {error}") from None
    if parsed.scheme not in ("http", "https") or not parsed.host or not 0 < (parsed.port or 1) < 2**16:
        raise Invalid("A webhook's URL looks like https://host/path.")


def _new_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def _record(actor: Account, destination: Destination, change: str, url_changed: bool = False) -> None:
    audit.record(
        Action.DESTINATION_CHANGED,
        actor,
        destination=destination.id,
        change=change,
        channel=destination.channel,
        role=destination.role,
        project=destination.project,
        results_for=destination.account_id,
        active=destination.is_active,
        url_changed=url_changed,
    )
