"""Erasing content for good. The chain holds only ids and digests, so it stays valid, and it records the erasure."""

import logging

from django.contrib.admin.models import LogEntry
from django.db import connection
from django.db.models import F, Q
from django.utils import timezone

from artifacts.models import CorporateArtifact, PendingFile
from shadow_tasks import audit
from shadow_tasks.accounts import access, staffing
from shadow_tasks.audit import Action, erased
from shadow_tasks.db import rows, title_index
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, NotFound
from shadow_tasks.models import Account, AccountLink, Notice, Review, Task, Upstream
from shadow_tasks.tasks import files
from shadow_tasks.tasks.transitions import OPEN, words

logger = logging.getLogger(__name__)


def erase_task(*, actor: Account | None, task_id: str) -> Task:
    """Every text and file goes. Who did what, when, with which outcome and which hashes, stays."""
    if actor:
        access.require_admin(actor)
    with writing():
        task = rows.one(Task, id=task_id)
        if task is None:
            raise NotFound("There is no such task.")
        _check_finished_with(task)
        stored = CorporateArtifact.objects.filter(attachment__task=task)
        paths = list(stored.values_list("storage_path", flat=True))
        # Dated as abandoned, so that the next sweep removes any that this process cannot.
        abandoned = timezone.now() - files.ABANDONED_AFTER
        rows.insert(*(PendingFile(storage_path=path, created_at=abandoned) for path in paths))
        stored.delete()
        for related in (task.upstream, task.notes, task.drafts, task.notices):
            related.all().delete()
        LogEntry.objects.filter(object_id=task.id).delete()
        Upstream.objects.filter(submission__task=task).update(title=erased.TITLE)
        Review.objects.filter(submission__task=task).update(comment="")
        task.submissions.update(text=erased.TEXT, delegations=[], provenance={})
        task.rounds.update(turn=erased.TURN, brief=erased.TEXT, description="", feedback="", dependants=[], reports=[])
        engine_ref = {name: value for name, value in task.engine_ref.items() if name != "shown"}  # It names files.
        rows.update(task, title=erased.TITLE, status_reason="", engine_ref=engine_ref, updated_at=timezone.now())
        _compact_title_index()
        audit.record(Action.TASK_ERASED, actor, task, file_count=len(paths))
    try:
        files.remove_pending(PendingFile.objects.filter(storage_path__in=paths))
    except Exception as error:  # Each storage backend has errors of its own.
        logger.warning("Erased files stay in the storage until the next sweep: %s", error)
    _empty_write_ahead_log()
    return task


def _check_finished_with(task: Task) -> None:
    if task.engine_due:
        raise Conflict("The engine has yet to take this task's result. Start the engine first.", "engine_needs_it")
    if task.status in OPEN:
        raise Conflict(f"This task is {words(task.status)}. Only a finished one can be erased.", "wrong_state")
    fed = Upstream.objects.filter(
        submission__task=task,
        task__status__in=OPEN,
        task__rounds__number=F("task__round"),
        task__rounds__upstream_round=F("round"),
    )
    if reader := fed.values_list("task_id", flat=True).first():
        raise Conflict(f"The open task {reader} is built on this one's answer. Finish that first.", "still_read")


def erase_account(*, actor: Account | None, account_id: str) -> Account:
    """The account is closed, and keeps its id under a new name. What it submitted belongs to the tasks, and stays."""
    if actor:
        access.require_admin(actor)
    with writing():
        account = Account.objects.filter(id=account_id).first()
        if account is None:
            raise NotFound("There is no such account.")
        staffing.shut_out(actor, account)
        notices, links = Q(account=account), Q(account=account)
        if account.email:
            notices |= Q(address__iexact=account.email)
            links |= Q(email__iexact=account.email, used_at=None)
        Notice.objects.filter(notices).delete()
        AccountLink.objects.filter(links).delete()
        LogEntry.objects.filter(Q(object_id=account.id) | Q(user=account)).delete()
        for related in (account.drafts, account.api_tokens, account.nodes):
            related.all().delete()
        account.username, account.display_name, account.email = f"erased-{account.id}", "Erased account", ""
        account.last_login = None
        account.set_unusable_password()
        account.save()
        audit.record(Action.ACCOUNT_ERASED, actor, account=account.id)
    _empty_write_ahead_log()
    return account


def _compact_title_index() -> None:
    """Until SQLite merges the index, it keeps the pieces of a removed title, and one piece can be a whole name."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {title_index.INDEX} ({title_index.INDEX}) VALUES ('optimize')")


def _empty_write_ahead_log() -> None:
    """SQLite zeroes deleted text in the database, but its log keeps earlier copies of each page."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if cursor.fetchone()[0]:
                logger.warning("The database was busy, so its log may hold erased text until every process has stopped")
