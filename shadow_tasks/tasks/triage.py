"""What staff must look at. Each read goes through TaskCount or an index, so finished tasks cost nothing."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Sum
from django.utils import timezone

from shadow_tasks.models import AccountKind, Ending, EngineHost, Grant, Status, Task, TaskCount
from shadow_tasks.signoffs import eligible
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED

# Counting stops here, and the page says "or more".
MOST_COUNTED = 10_000
# An engine that is up takes an answer within seconds.
ENGINE_PATIENCE = timedelta(minutes=1)


def count_up_to_limit(found: QuerySet) -> int:
    return found.order_by().values("pk")[:MOST_COUNTED].count()


def count_tasks(**equal: str) -> int:
    """Exact at any size, by any of role, project and status."""
    return TaskCount.objects.filter(**equal).aggregate(total=Sum("tasks"))["total"] or 0


def known_projects() -> list[str]:
    return list(TaskCount.objects.filter(tasks__gt=0).order_by("project").values_list("project", flat=True).distinct())


def cut_to_first(count: int, tasks: QuerySet[Task], queues: QuerySet[TaskCount], *, newest: bool) -> QuerySet[Task]:
    """`tasks`, which all lie in `queues`, less most of those that cannot be among the first `count` by age.

    An index keeps each role and status in order of age, so the deepest of them gives a bound, and little is sorted.
    """
    depths = queues.filter(tasks__gt=0).values_list("status", "role").annotate(depth=Sum("tasks")).order_by("-depth")
    if not depths:
        return tasks.none()
    statuses, roles, _ = zip(*depths, strict=True)
    deepest = tasks.filter(status=statuses[0], role=roles[0]).order_by("-parked_at" if newest else "parked_at")
    tasks = tasks.filter(status__in=set(statuses), role__in=set(roles))
    for bound in deepest.values_list("parked_at", flat=True)[count - 1 : count]:
        return tasks.filter(parked_at__gte=bound) if newest else tasks.filter(parked_at__lte=bound)
    return tasks


def _queues_without_takers() -> QuerySet[TaskCount]:
    """Administrators hold every role, but a queue that only they could serve still needs someone."""
    takers = Grant.objects.filter(
        Q(project="") | Q(project=OuterRef("project")),
        Q(role__people_only=False) | Q(account__kind=AccountKind.PERSON),
        role=OuterRef("role"),
        account__is_active=True,
    )
    return TaskCount.objects.filter(~Exists(takers), status__in=CLAIMABLE, tasks__gt=0)


def _without_takers() -> Q:
    """Whole queues, and the sign-offs and reviews that too few accounts may decide."""
    projects = defaultdict(list)
    for role, project in _queues_without_takers().values_list("role", "project").distinct():
        projects[role].append(project)
    short = eligible.short_of_deciders(MOST_COUNTED)
    places = [Q(role=role, project__in=names, status__in=CLAIMABLE) for role, names in projects.items()]
    within = Q(status__in=eligible.UNDECIDED, role__in={*projects, *short.values()})
    return within & Q(*places, Q(id__in=list(short)), _connector=Q.OR)


def _queues_short_of_takers() -> QuerySet[TaskCount]:
    roles = set(eligible.short_of_deciders(MOST_COUNTED).values())
    return TaskCount.objects.filter(
        Q(id__in=_queues_without_takers()) | Q(role__in=roles, status__in=eligible.UNDECIDED)
    )


def _engine_is_up() -> Q:
    hosts = EngineHost.objects.filter(last_seen_at__gt=timezone.now() - EngineHost.SILENT_AFTER)
    return Q(engine_home__in=hosts.values("home"))


def _resume_delayed() -> Q:
    explained = Q(status=Status.SUBMITTED) & ~Q(status_reason="")
    return Q(engine_due=True) & _engine_is_up() & (explained | Q(updated_at__lt=timezone.now() - ENGINE_PATIENCE))


@dataclass(frozen=True)
class Concern:
    name: str
    title: str
    advice: str
    tone: str
    condition: Callable[[], Q]
    # The time that the tasks are listed by, earliest first.
    since: str = "parked_at"
    # Where its tasks lie, if it takes in whole queues.
    queues: Callable[[], QuerySet[TaskCount]] | None = None

    def tasks(self) -> QuerySet[Task]:
        return Task.objects.filter(self.condition())


CONCERNS = [
    Concern(
        "bypassed",
        "Completed without a submission",
        "The engine finished this work with no answer on record. Check what used the result, then acknowledge it.",
        "bad",
        lambda: Q(ending=Ending.BYPASSED, acknowledged_at=None),
    ),
    Concern(
        "failed",
        "Failed",
        "These could not be done, or went through too many rounds without agreement. Retry, assign or cancel them; "
        "until then the engine waits.",
        "bad",
        lambda: Q(status=Status.FAILED),
        queues=lambda: TaskCount.objects.filter(status=Status.FAILED),
    ),
    Concern(
        "overdue",
        "Overdue",
        "Past their due time. Time never approves anything: assign them, or give them longer.",
        "warn",
        lambda: Q(status__in=UNANSWERED, deadline__lt=timezone.now()),
        "deadline",
    ),
    Concern(
        "review",
        "Awaiting review",
        "A second person must approve these before they count.",
        "info",
        lambda: Q(status=Status.IN_REVIEW),
        queues=lambda: TaskCount.objects.filter(status=Status.IN_REVIEW),
    ),
    Concern(
        "unstaffed",
        "No one can take it",
        "Too few active accounts may do this work, or decide on it. An administrator can grant the role. "
        "A sign-off's or a review's page says who is left out, and why.",
        "warn",
        _without_takers,
        queues=_queues_short_of_takers,
    ),
    Concern(
        "engine-down",
        "Waiting for an engine that is down",
        "The decision is stored. The run resumes when its engine starts, as with shadow-serve or opc ui.",
        "warn",
        lambda: Q(engine_due=True) & ~_engine_is_up(),
        "updated_at",
    ),
    Concern(
        "delayed",
        "Resume delayed",
        "The engine is up, but has not taken the decision yet.",
        "warn",
        _resume_delayed,
        "updated_at",
    ),
]


@dataclass
class Queue:
    role: str
    tasks: Counter[str] = field(default_factory=Counter)
    oldest: datetime = field(default_factory=timezone.now)

    @property
    def depth(self) -> int:
        return self.tasks.total()


def queues() -> list[Queue]:
    """Each role's unanswered tasks by status, and when the oldest of them arrived. The deepest comes first."""
    oldest = Task.objects.filter(status=OuterRef("status"), role=OuterRef("role")).order_by("parked_at")
    counts = TaskCount.objects.filter(status__in=UNANSWERED, tasks__gt=0)
    by_role: dict[str, Queue] = {}
    for role, status, tasks, parked_at in counts.values_list(
        "role", "status", "tasks", Subquery(oldest.values("parked_at")[:1])
    ):
        queue = by_role.setdefault(role, Queue(role))
        queue.tasks[status] += tasks
        queue.oldest = min(queue.oldest, parked_at)
    return sorted(by_role.values(), key=lambda queue: (-queue.depth, queue.role))
