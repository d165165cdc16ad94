"""Pages of the queue, most urgent first. A page starts after a row, not at an offset, so depth costs nothing."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from shadow_tasks import access
from shadow_tasks.models import Account, Task

Position = tuple[int, datetime, str]


@dataclass(frozen=True)
class QueueFilter:
    statuses: tuple[str, ...] = ()
    role: str = ""
    project: str = ""
    search: str = ""
    mine: bool = False


def position_of(task: Task) -> Position:
    return task.priority, task.parked_at, task.id


def queue_page(account: Account, wanted: QueueFilter, *, limit: int, after: Position | None = None) -> list[Task]:
    tasks = Task.objects.filter(access.visible_tasks(account))
    if wanted.statuses:
        tasks = tasks.filter(status__in=wanted.statuses)
    if wanted.role:
        tasks = tasks.filter(role=wanted.role)
    if wanted.project:
        tasks = tasks.filter(project=wanted.project)
    if wanted.mine:
        tasks = tasks.filter(holder=account)
    for word in wanted.search.split():
        tasks = tasks.filter(title__icontains=word)
    if after:
        priority, parked_at, task_id = after
        later = Q(parked_at__gt=parked_at) | Q(parked_at=parked_at, id__gt=task_id)
        tasks = tasks.filter(Q(priority__gt=priority) | (Q(priority=priority) & later))
    return list(tasks.order_by("priority", "parked_at", "id")[:limit])
