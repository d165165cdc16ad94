"""What the passing of time does to a task: it reminds, and it escalates. It never answers, approves or ends one."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AccountKind, AuditEntry, Grant, Kind, ReviewPolicy, Role, Task
from shadow_tasks.notifications.deriving import anything_configured
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.agenda import Agenda
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED

# The reminder comes when this share of the round's time is left, and never earlier than a day ahead.
REMIND_WITH_SHARE_LEFT = 0.25
EARLIEST_REMINDER = timedelta(days=1)
ENGINE_PATIENCE = timedelta(minutes=15)
TASKS_PER_TRANSACTION = 50


class Clock:
    """A server keeps one for as long as it runs. Each of its two chores may have a thread of its own."""

    def __init__(self) -> None:
        self._deadlines = Agenda(_unescalated, _deadlines)
        self._reminders = Agenda(_unreminded, _reminder_times)

    def escalate_overdue(self) -> None:
        _keep_to(self._deadlines, _escalate)

    def remind_due_soon(self) -> None:
        _keep_to(self._reminders, _remind)


def _unescalated(until: datetime) -> Q:
    return Q(status__in=UNANSWERED, escalated_at=None, deadline__lte=until)


def _deadlines(tasks: QuerySet[Task]) -> Iterator[tuple[str, datetime]]:
    return ((task_id, due) for task_id, due in tasks.values_list("id", "deadline") if due)


def _unreminded(until: datetime) -> Q:
    soon = Q(deadline__gt=timezone.now(), deadline__lte=until + EARLIEST_REMINDER)
    return Q(soon, status__in=UNANSWERED, reminded_at=None)


def _reminder_times(tasks: QuerySet[Task]) -> Iterator[tuple[str, datetime]]:
    times = tasks.filter(rounds__number=F("round")).values_list("id", "rounds__created_at", "deadline")
    for task_id, opened, due in times.iterator():
        if due:
            yield task_id, due - min((due - opened) * REMIND_WITH_SHARE_LEFT, EARLIEST_REMINDER)


def _keep_to(agenda: Agenda, change: Callable[[Task], None]) -> None:
    """Each task is checked again under the lock, because a person or another server may have got there first."""
    for ids in _batches(agenda.ripe()):
        with writing():
            for task in agenda.still_ripe(ids):
                change(task)
        agenda.done(ids)


def _batches(ids: list[str]) -> Iterator[list[str]]:
    return (ids[start : start + TASKS_PER_TRANSACTION] for start in range(0, len(ids), TASKS_PER_TRANSACTION))


def _waits_for(task: Task) -> str | None:
    """The holder, unless theirs was only a first offer, and it has lapsed."""
    lapsed = task.status in CLAIMABLE and not (task.reserved_until and task.reserved_until > timezone.now())
    return None if lapsed else task.holder_id


def _remind(task: Task) -> None:
    rows.update(task, reminded_at=timezone.now())
    audit.record(Action.REMINDED, None, task, holder=_waits_for(task))


def _escalate(task: Task) -> None:
    """Once for each deadline, so two roles that fall back to each other cannot pass a task to and fro."""
    role, holder = task.role, _waits_for(task)
    fallback = role.fallback_role
    obstacle = _why_it_stays(task, fallback) if fallback else ""
    rows.update(task, escalated_at=timezone.now())
    audit.record(Action.ESCALATED, None, task, note=obstacle, holder=holder)
    if fallback and not obstacle:
        claims.return_to_queue(task, role_id=fallback.name, attempts=0)
        signers.recuse_afresh(task)
        audit.record(Action.HANDED_OVER, None, task, previous_role=role.name)


def weakens(role: Role, fallback: Role) -> bool:
    """Whether work could pass in the fallback role with fewer people involved than its own role demands."""
    if (role.people_only and not fallback.people_only) or (fallback.own_work_allowed and not role.own_work_allowed):
        return True
    if role.review_policy == ReviewPolicy.ALL:
        return fallback.review_policy != ReviewPolicy.ALL
    if role.review_policy == ReviewPolicy.MACHINE:
        return fallback.review_policy == ReviewPolicy.NONE and not fallback.people_only
    return False


def _why_it_stays(task: Task, fallback: Role) -> str:
    takers = Grant.objects.filter(role=fallback, project__in=["", task.project], account__is_active=True)
    if fallback.people_only:
        takers = takers.filter(account__kind=AccountKind.PERSON)
    if task.kind == Kind.SIGN_OFF:
        why = "only its own role may give a sign-off"
    elif task.status not in CLAIMABLE:
        why = "it is not waiting in the queue"
    elif _waits_for(task) or task.drafts.exclude(text="", delegations=[]).exists():
        why = "someone has a draft of it, or it is kept for them"
    elif weakens(task.role, fallback):
        why = "that role's policy is weaker"
    elif not takers.exclude(account__in=task.recused.split()).exists():
        why = "nobody could take it there"
    elif task.kind == Kind.REVIEW and _reviews_work_of(task, fallback):
        why = "that role would review its own work"
    else:
        return ""
    return f"It has not moved to {fallback.name}, because {why}."


def _reviews_work_of(task: Task, role: Role) -> bool:
    return task.upstream.filter(round=current_round(task).upstream_round, direct=True, role=role.name).exists()


def report_absent_engines() -> None:
    """Record, once for each answer or ending, that no engine has come for it. The entry exists only to be sent."""
    if not anything_configured():
        return
    handed_in = AuditEntry.objects.filter(
        task_id=OuterRef("id"), action__in=[Action.SUBMITTED, Action.CANCELLED, Action.WAIVED]
    )
    reported = AuditEntry.objects.filter(task_id=OuterRef("id"), action=Action.ENGINE_OVERDUE, id__gt=OuterRef("since"))
    waiting = Task.objects.filter(engine_due=True, updated_at__lt=timezone.now() - ENGINE_PATIENCE)
    unreported = waiting.alias(since=Subquery(handed_in.order_by("-id").values("id")[:1])).filter(~Exists(reported))
    for ids in _batches(list(unreported.values_list("id", flat=True))):
        with writing():
            for task in unreported.filter(id__in=ids):
                audit.record(Action.ENGINE_OVERDUE, None, task)
