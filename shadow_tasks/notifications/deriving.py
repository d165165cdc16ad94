"""Turns committed audit entries into notices. Actions pay nothing, and nothing is missed while servers are down."""

from collections.abc import Iterator
from datetime import timedelta

import orjson
from django.conf import settings
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, Channel, Destination, Notice, NoticeCursor, Task, Topic
from shadow_tasks.notifications import routing

MAIL = "mail"
BATCH = 200
# If mail was switched off for longer than this, what it missed is history.
OLDEST_MAIL_NEWS = timedelta(days=7)


def anything_configured() -> bool:
    return settings.EMAIL_CONFIGURED or Destination.objects.filter(is_active=True).exists()


def start_from_now(outlet: str) -> None:
    """Inside `writing()`."""
    NoticeCursor.objects.update_or_create(outlet=outlet, defaults={"entry_id": audit.head()[0]})


def start_mail() -> None:
    """The first server that can send mail marks where the news begins."""
    if settings.EMAIL_CONFIGURED and not NoticeCursor.objects.filter(outlet=MAIL).exists():
        with writing():
            NoticeCursor.objects.get_or_create(outlet=MAIL, defaults={"entry_id": audit.head()[0]})


def derive_notices() -> None:
    """A batch for each outlet in turn, so that one with a backlog delays no other."""
    while True:
        cursors = [one for one in rows.fetch(NoticeCursor, "") if one.outlet != MAIL or settings.EMAIL_CONFIGURED]
        if not any([_advance(cursor) for cursor in cursors]):  # noqa: C419
            return


def _advance(cursor: NoticeCursor) -> bool:
    """Returns whether more entries may be waiting."""
    entries = audit.entries_after(cursor.entry_id, BATCH)
    if not entries:
        return False
    notices = list(_notices(cursor.outlet, entries))
    with writing():
        # Of several servers that read the same entries, one moves the cursor, and only its notices are kept.
        unmoved = NoticeCursor.objects.filter(outlet=cursor.outlet, entry_id=cursor.entry_id)
        if unmoved.update(entry_id=entries[-1].id):
            rows.insert(*notices)
    return len(entries) == BATCH


def _notices(outlet: str, entries: list[AuditEntry]) -> Iterator[Notice]:
    destination = Destination.objects.filter(id=outlet).select_related("account").first()
    tasks = rows.by_id(Task, [entry.task_id for entry in entries])
    directory, oldest = routing.Directory(), (timezone.now() - OLDEST_MAIL_NEWS).isoformat()
    for entry in entries:
        task, details = tasks.get(entry.task_id), orjson.loads(entry.details)
        if entry.action == Action.ROLE_DROPPED:
            dropped = {"topic": Topic.ROLE_DROPPED.value, "entry_id": entry.id}
            if destination and routing.hears_of_role(destination, details["role"]):
                yield Notice(channel=destination.channel, destination_id=outlet, lane=outlet, **dropped)
            elif outlet == MAIL and entry.created_at > oldest:
                for person in directory.reachable_staff():
                    yield Notice(channel=Channel.EMAIL.value, account_id=person, lane=person, **dropped)
        if task is None or (topic := routing.topic_of(entry, details)) is None:
            continue
        about = {"task_id": task.id, "entry_id": entry.id}
        if destination and routing.wants(destination, topic, task, entry.role):
            yield Notice(channel=destination.channel, topic=topic.value, destination_id=outlet, lane=outlet, **about)
        elif outlet == MAIL and entry.created_at > oldest:
            for told, person in directory.recipients(entry, details, topic, task):
                yield Notice(channel=Channel.EMAIL.value, topic=told.value, account_id=person, lane=person, **about)
