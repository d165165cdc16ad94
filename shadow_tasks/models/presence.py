"""Who is running now. These rows are readings, not decisions, so they leave no audit entries."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from shadow_tasks.models.accounts import Account
from shadow_tasks.models.base import Identified


class EngineHost(Identified):
    """A long-lived engine process that resumes runs."""

    SILENT_AFTER = timedelta(seconds=30)

    home = models.TextField(help_text="The engine's data folder.")
    label = models.CharField(max_length=100)
    machine = models.CharField(max_length=255)
    pid = models.IntegerField()
    problem = models.TextField(blank=True, help_text="What keeps it from checking its runs.")
    last_seen_at = models.DateTimeField(default=timezone.now)

    @property
    def online(self) -> bool:
        return self.last_seen_at > timezone.now() - self.SILENT_AFTER


class WorkerNode(Identified):
    """A worker process, as it describes itself."""

    SILENT_AFTER = timedelta(seconds=120)

    account = models.ForeignKey(Account, models.CASCADE, related_name="nodes")
    machine = models.CharField(max_length=255)
    provider = models.CharField(max_length=100, blank=True)
    model = models.CharField(max_length=255, blank=True)
    last_seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "machine"], name="one_node")]

    @property
    def online(self) -> bool:
        return self.last_seen_at > timezone.now() - self.SILENT_AFTER
