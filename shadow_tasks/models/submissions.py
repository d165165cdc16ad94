from django.db import models
from django.db.models import Q
from django.utils import timezone

from artifacts.models import CorporateArtifact
from shadow_tasks.models.accounts import Account, AccountKind
from shadow_tasks.models.base import Identified
from shadow_tasks.models.tasks import Task, Upstream


class Outcome(models.TextChoices):
    DELIVER = "deliver"
    DECLINE = "decline"
    APPROVE = "approve"
    REJECT = "reject"
    DELEGATE = "delegate"
    REQUEST_CHANGES = "request_changes"


class Submission(Identified):
    """One account's answer to one round. It never changes."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="submissions")
    round = models.PositiveIntegerField()
    place = models.PositiveIntegerField(default=0, help_text="How many approvals this round had before it.")
    author = models.ForeignKey(Account, models.PROTECT, related_name="submissions")
    # Machine also when a person's account was used by a worker.
    author_kind = models.CharField(max_length=10, choices=AccountKind)
    outcome = models.CharField(max_length=20, choices=Outcome)
    text = models.TextField(blank=True)
    text_sha256 = models.CharField("text SHA-256", max_length=64)
    # A manager's assignments: {"role", "title", "brief", "deliverables", "acceptance_criteria", "after"}, where
    # `after` lists the positions, from 0, of earlier assignments that this one waits for.
    delegations = models.JSONField(default=list, blank=True)
    # With a request for changes: the `item_id` of each piece of upstream work that goes back to its author.
    send_back = models.JSONField(default=list, blank=True)
    # How a machine made it: {"machine", "provider", "model", "input_tokens", "output_tokens", "duration_ms"}.
    provenance = models.JSONField(default=dict, blank=True)
    # A digest of the whole request, by which a retry is recognised.
    fingerprint = models.CharField(max_length=64)
    late = models.BooleanField(default=False, help_text="It came after the claim had ended: kept, but never used.")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["author"], name="approvals_by", condition=Q(outcome="approve"))]
        constraints = [
            models.UniqueConstraint(
                fields=["task", "round", "place"], condition=Q(late=False), name="one_answer_per_place"
            )
        ]

    def __str__(self) -> str:
        return f"Round {self.round}: {self.outcome}"


class Review(models.Model):
    """A second person's decision on one submission."""

    submission = models.OneToOneField(Submission, models.PROTECT, related_name="review")
    reviewer = models.ForeignKey(Account, models.PROTECT, related_name="reviews")
    approved = models.BooleanField()
    comment = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class Attachment(models.Model):
    """Ties a file to the submission or the ancestor's output that it came with."""

    artifact = models.OneToOneField(CorporateArtifact, models.CASCADE, related_name="attachment")
    task = models.ForeignKey(Task, models.PROTECT, related_name="attachments")
    submission = models.ForeignKey(Submission, models.PROTECT, null=True, related_name="attachments")
    upstream = models.ForeignKey(Upstream, models.PROTECT, null=True, related_name="attachments")

    class Meta:
        ordering = ["id"]


class Draft(models.Model):
    """One person's unsent text. Only they see it, and it outlives their claim."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="drafts", db_index=False)
    account = models.ForeignKey(Account, models.CASCADE, related_name="drafts")
    text = models.TextField(blank=True)
    delegations = models.JSONField(default=list, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "account"], name="one_draft")]
