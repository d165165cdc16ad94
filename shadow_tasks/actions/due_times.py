"""What the passing of time does to a task: it reminds, and it escalates. It never answers, approves or ends one."""

from collections.abc import Callable
from datetime import timedelta

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.actions import claims
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AccountKind, AuditEntry, Grant, Kind, ReviewPolicy, Role, Task
from shadow_tasks.notifications.deriving import anything_configured
from shadow_tasks.selectors.rounds import current_round
from shadow_tasks.transitions import CLAIMABLE, UNANSWERED

# The reminder comes when this share of the round's time is left, and never earlier than a day ahead.
REMIND_WITH_SHARE_LEFT = 0.25
EARLIEST_REMINDER = timedelta(days=1)
ENGINE_PATIENCE = timedelta(minutes=15)
TASKS_PER_TRANSACTION = 50


def escalate_overdue() -> None:
    _each(Task.objects.filter(status__in=UNANSWERED, escalated_at=None, deadline__lte=timezone.now()), _escalate)


def remind_due_soon() -> None:
    now = timezone.now()
    waiting = Task.objects.filter(status__in=UNANSWERED)
    soon = waiting.filter(reminded_at=None, deadline__gt=now, deadline__lte=now + EARLIEST_REMINDER)
    times = soon.filter(rounds__number=F("round")).values_list("id", "rounds__created_at", "deadline")
    ripe = [task_id for task_id, opened, due in times if due and due - now <= (due - opened) * REMIND_WITH_SHARE_LEFT]
    _each(soon, _remind, ripe)


def _each(tasks: QuerySet[Task], change: Callable[[Task], None], ids: list[str] | None = None) -> None:
    """The filter is applied again under the lock, because a person or another server may have got there first."""
    ids = list(tasks.values_list("id", flat=True)) if ids is None else ids
    for start in range(0, len(ids), TASKS_PER_TRANSACTION):
        with writing():
            for task in tasks.filter(id__in=ids[start : start + TASKS_PER_TRANSACTION]):
                change(task)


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
        audit.record(Action.HANDED_OVER, None, task, previous_role=role.name)


def weakens(role: Role, fallback: Role) -> bool:
    """Whether work could pass in the fallback role with fewer people involved than its own role demands."""
    if role.people_only and not fallback.people_only:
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
    if task.status not in CLAIMABLE:
        why = "it is not waiting in the queue"
    elif _waits_for(task) or task.drafts.exclude(text="", delegations=[]).exists():
        why = "someone has a draft of it, or it is kept for them"
    elif weakens(task.role, fallback):
        why = "that role's policy is weaker"
    elif not takers.exists():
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
    _each(unreported, _report_absent_engine)


def _report_absent_engine(task: Task) -> None:
    audit.record(Action.ENGINE_OVERDUE, None, task)
