"""Knowing which tasks' time has come, without reading the whole queue each time."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from django.db.models import Case, Q, QuerySet, When
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.models import AuditEntry, Task

LOOKS_AHEAD = timedelta(hours=1)


class Agenda:
    """The queue is read once an hour. In between, only the tasks that new audit entries name are."""

    def __init__(
        self,
        candidates: Callable[[datetime], Q],
        times: Callable[[QuerySet[Task]], Iterable[tuple[str, datetime]]],
    ) -> None:
        """`candidates` selects the tasks whose time may come by a moment, and `times` gives each one's id and time."""
        self._candidates, self._times = candidates, times
        self._coming: dict[str, datetime] = {}
        self._until: datetime | None = None
        self._entry_id = 0

    def ripe(self) -> list[str]:
        """Each id stays until it is `done`. Its task may have changed since: see `still_ripe`."""
        now, newest = timezone.now(), audit.head()[0]
        if self._until is None or now >= self._until:
            self._coming = self._read(now + LOOKS_AHEAD)
            self._until = now + LOOKS_AHEAD
        elif newest != self._entry_id:
            changed = AuditEntry.objects.filter(id__gt=self._entry_id).values("task_id")
            self._coming |= self._read(self._until, Q(id__in=changed))
        self._entry_id = newest
        return [task_id for task_id, time in self._coming.items() if time <= now]

    def still_ripe(self, task_ids: list[str]) -> QuerySet[Task]:
        return Task.objects.filter(id__in=list(self._read(timezone.now(), Q(id__in=task_ids))))

    def done(self, task_ids: Iterable[str]) -> None:
        for task_id in task_ids:
            del self._coming[task_id]

    def _read(self, until: datetime, among: Q | None = None) -> dict[str, datetime]:
        wanted = self._candidates(until)
        # Inside CASE the condition has no index, so SQLite looks up the few ids and does not walk the queue.
        conditions = [Case(When(wanted, then=True), default=False), among] if among else [wanted]
        return {task_id: time for task_id, time in self._times(Task.objects.filter(*conditions)) if time <= until}
