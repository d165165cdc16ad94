"""Emptying the outbox. Each recipient has a lane, which one thread of one server holds while it sends."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.conf import settings
from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.audit.snapshot import snapshot
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, Channel, Notice, NoticeLane, Topic
from shadow_tasks.notifications import outbox, payloads, routing, transports, wording
from shadow_tasks.notifications.dropped_roles import dropped_role

State = Notice.State
BACK_OFF_SECONDS = (5, 30, 120, 600, 1800, 3600, 2 * 3600, 4 * 3600, 8 * 3600, 8 * 3600)
# A reset link lasts two hours, and these attempts take under one.
ATTEMPTS_FOR_A_LINK = 6
# Longer than any attempt. If a server dies while sending, another takes over after this.
LEASE = timedelta(minutes=3)
# What arrives in this time after a mail or a chat message goes into one digest.
QUIET = timedelta(seconds=60)
PAUSE_AFTER_FAILURE = timedelta(seconds=5)
DIGEST_NOTICES = 2000
MAIL_THREADS = 4
FINISH_SECONDS = 3
SENT_KEPT, FAILED_KEPT = timedelta(days=7), timedelta(days=30)

logger = logging.getLogger(__name__)
_starting = threading.Lock()
_busy: dict[str, tuple[str, threading.Thread]] = {}


def send_notices() -> None:
    """Start a thread for each lane that has something due, and wait for none of them."""
    if not rows.fetch(Notice, "WHERE state = %s LIMIT 1", [State.WAITING.value]):
        return
    closed = NoticeLane.objects.filter(closed_until__gt=timezone.now()).values("name")
    lanes = list(_due().exclude(lane__in=closed).values_list("lane", "channel").distinct())
    with _starting:
        for lane in [lane for lane, (_, thread) in _busy.items() if not thread.is_alive()]:
            del _busy[lane]
        for lane, channel in lanes:
            mailing = sum(busy == Channel.EMAIL for busy, _ in _busy.values())
            if lane not in _busy and (channel != Channel.EMAIL or mailing < MAIL_THREADS):
                thread = threading.Thread(target=_empty, args=[lane], name="shadow-notices", daemon=True)
                _busy[lane] = channel, thread
                thread.start()


def finish_sending() -> None:
    """For a server that is stopping. A message cut off now would be sent twice, and only after the lease."""
    with _starting:
        threads = [thread for _, thread in _busy.values()]
        _busy.clear()
    give_up = time.monotonic() + FINISH_SECONDS
    for thread in threads:
        thread.join(max(0, give_up - time.monotonic()))


def _due() -> QuerySet[Notice]:
    due = Notice.objects.filter(state=State.WAITING, due_at__lte=timezone.now())
    due = due.filter(Q(destination=None) | Q(destination__is_active=True))
    return due if settings.EMAIL_CONFIGURED else due.exclude(channel=Channel.EMAIL)


def _empty(lane: str) -> None:
    try:
        while lane in _busy and send_next(lane):
            pass
    except Exception:
        logger.exception("Sending notices failed, and will be tried again")
    finally:
        connection.close()


def send_next(lane: str) -> bool:
    """Send one message. Returns whether the lane is free for another at once."""
    with writing():
        if NoticeLane.objects.filter(name=lane, closed_until__gt=timezone.now()).exists():
            return False
        first = _due().filter(lane=lane).order_by("due_at", "id").first()
        if first is None:
            return False
        NoticeLane(lane, timezone.now() + LEASE).save()

    alone = first.channel == Channel.WEBHOOK or first.topic == Topic.ACCOUNT
    erased = AuditEntry.objects.filter(
        task_id=OuterRef("task_id"), action=Action.TASK_ERASED, id__gt=OuterRef("entry_id")
    )
    role = AuditEntry.objects.filter(id=OuterRef("entry_id")).values("role")
    due = _due().filter(lane=lane).annotate(erased=Exists(erased), role=Subquery(role)).order_by("id")
    due = due.select_related("task").prefetch_related("account", "destination__account")
    notices: list[Notice] = [first]
    stale: list[int] = []
    error = ""
    try:
        with snapshot():
            found = list(due.filter(id=first.id) if alone else due[:DIGEST_NOTICES])
            stale = [notice.id for notice in found if notice.erased or not _is_owed(notice, notice.role)]
            notices = [notice for notice in found if notice.id not in stale]
            send = _compose(notices) if notices else None
        if send:
            send()
    except transports.Undelivered as refusal:
        error = str(refusal)
    except Exception as fault:
        logger.exception("Notice %s cannot be sent", first.id)
        error = f"An unexpected {type(fault).__name__}. The server's log has the details."

    pause = PAUSE_AFTER_FAILURE if error else QUIET if notices and not alone else timedelta()
    with writing():
        Notice.objects.filter(id__in=stale).delete()
        _mark(notices, error)
        NoticeLane(lane, timezone.now() + pause).save()
    return not pause


def _is_owed(notice: Notice, role: str) -> bool:
    """Asked at the last moment, because rights and tasks change while a notice waits."""
    task, account, destination = notice.task, notice.account, notice.destination
    if notice.topic == Topic.ROLE_DROPPED:
        if destination:
            return routing.hears_of_role(destination, dropped_role(notice).role)
        return bool(account and account.email and account.is_active and account.can_triage)
    if task is None:
        return True
    if destination and not routing.wants(destination, notice.topic, task, role):
        return False
    if account and not (account.email and access.can_see(account, task)):
        return False
    if account and routing.is_barred_from_offer(account, notice.topic, task):
        return False
    return notice.channel == Channel.WEBHOOK or routing.is_still_news(notice.topic, task)


def _compose(notices: list[Notice]) -> Callable[[], None]:
    first = notices[0]
    if first.account:
        return partial(transports.send_mail, first.account.email, *wording.for_mail(notices))
    if first.destination is None:
        return partial(transports.send_mail, first.address, *outbox.unseal(first))
    if first.channel == Channel.CHAT:
        return partial(transports.send_chat, first.destination.url, wording.for_chat(notices))
    # The same on every attempt, so that a receiver can tell a repeat.
    message_id = f"msg_{first.destination.id}_{first.id}"
    url, secret = first.destination.url, first.destination.secret
    return partial(transports.send_webhook, url, secret, message_id, payloads.payload(first))


def _mark(notices: list[Notice], error: str) -> None:
    """Only after the attempt, so that a crash repeats a notice and never loses one."""
    now = timezone.now()
    for before in {notice.attempts for notice in notices}:
        allowed = ATTEMPTS_FOR_A_LINK if notices[0].topic == Topic.ACCOUNT else len(BACK_OFF_SECONDS) + 1
        changes: dict[str, object]
        if not error:
            changes = {"state": State.SENT, "sent_at": now, "sealed": ""}
        elif before + 1 < allowed:
            changes = {"due_at": now + timedelta(seconds=BACK_OFF_SECONDS[before])}
        else:
            changes = {"state": State.FAILED, "sealed": ""}
        alike = [notice.id for notice in notices if notice.attempts == before]
        Notice.objects.filter(id__in=alike).update(attempts=before + 1, error=error, **changes)


def forget_old_notices() -> None:
    now = timezone.now()
    for old in (
        Notice.objects.filter(state=State.SENT, sent_at__lt=now - SENT_KEPT),
        Notice.objects.filter(state__in=[State.FAILED, State.WAITING], due_at__lt=now - FAILED_KEPT),
        NoticeLane.objects.filter(closed_until__lt=now),
    ):
        if old.exists():
            with writing():
                old.delete()
