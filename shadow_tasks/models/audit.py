from django.db import models

from shadow_tasks.models.tasks import Task


class AuditEntry(models.Model):
    """One link of the hash chain. It holds ids and digests, never content, and it outlives what it names."""

    id = models.BigIntegerField(primary_key=True)
    # Text, as is `details`, so that the bytes that were hashed are the bytes that are stored.
    created_at = models.CharField(max_length=32)
    action = models.CharField(max_length=40)
    actor_id = models.CharField(max_length=36, blank=True)
    task_id = models.CharField(max_length=36, blank=True)
    role = models.TextField(blank=True)
    project = models.TextField(blank=True)
    details = models.TextField()
    hash = models.CharField(max_length=64)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["task_id", "id"], name="audit_of_task")]

    def __str__(self) -> str:
        return f"#{self.id} {self.action}"


class Note(models.Model):
    """The words that go with an audit entry: a message, a reason, or mail from the engine."""

    entry_id = models.BigIntegerField(primary_key=True)
    task = models.ForeignKey(Task, models.PROTECT, related_name="notes")
    text = models.TextField()
