"""Where notices go, and the outbox that they wait in."""

from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils import timezone

from shadow_tasks.limits import NAME_CHARACTERS
from shadow_tasks.models.accounts import Account
from shadow_tasks.models.base import Identified
from shadow_tasks.models.tasks import Task


class Channel(models.TextChoices):
    EMAIL = "email"
    CHAT = "chat"
    WEBHOOK = "webhook"


class Topic(models.TextChoices):
    """What a notice says. Each label is the heading that its reader sees."""

    NEW_WORK = "new_work", "New work"
    UNSTAFFED = "unstaffed", "Nobody can take this work"
    ASSIGNED = "assigned", "Assigned to you"
    REASSIGNED = "reassigned", "No longer yours"
    CHANGED = "changed", "The request has changed"
    REWORK = "rework", "Rework requested"
    REVIEW_WANTED = "review_wanted", "Review wanted"
    REPLY = "reply", "New message"
    DUE_SOON = "due_soon", "Due soon"
    OVERDUE = "overdue", "Overdue"
    FAILED = "failed", "Failed"
    CANCELLED = "cancelled", "Cancelled"
    WITHDRAWN = "withdrawn", "Withdrawn by the engine"
    BYPASSED = "bypassed", "Alarm: completed without a submission"
    ENGINE_OVERDUE = "engine_overdue", "Still waiting for the engine"
    WENT_AHEAD = "went_ahead", "New work began without this answer"
    ROLE_DROPPED = "role_dropped", "An org file has taken a role from its people"
    COMPLETED = "completed", "Completed"
    ACCOUNT = "account", "Invitation or password reset"
    TEST = "test", "Test"


class Destination(Identified):
    """A team chat or a webhook. Mail needs none: it goes to each account's own address."""

    name = models.CharField(max_length=100)
    channel = models.CharField(
        max_length=10, choices=[(Channel.CHAT.value, "Chat"), (Channel.WEBHOOK.value, "Webhook")]
    )
    # Often holds a token, so pages show `where` instead.
    url = models.CharField(
        "URL", max_length=2000, help_text="An Apprise URL for chat, or an http(s) address for a webhook."
    )
    secret = models.CharField(max_length=100, blank=True, editable=False)
    role = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty means every role.")
    project = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty means every project.")
    account = models.ForeignKey(
        Account,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="destinations",
        verbose_name="results for",
        help_text="This webhook gets the results of the tasks that this account creates, and nothing else.",
    )
    is_active = models.BooleanField("active", default=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def where(self) -> str:
        """As much of the URL as is safe to show. In a chat URL even the host can be a token."""
        if self.channel == Channel.WEBHOOK:
            parts = urlsplit(self.url)
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}/…"
        return f"{self.url.partition('://')[0]}://…"


class Notice(models.Model):
    """One thing to tell one recipient. It names its task, and is put into words only when it is sent."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENT = "sent"
        FAILED = "failed"

    channel = models.CharField(max_length=10, choices=Channel)
    topic = models.CharField(max_length=20, choices=Topic)
    task = models.ForeignKey(Task, models.CASCADE, null=True, blank=True, related_name="notices")
    entry_id = models.BigIntegerField(null=True, blank=True, editable=False)
    # The recipient is one of these three.
    account = models.ForeignKey(Account, models.CASCADE, null=True, blank=True, related_name="notices")
    destination = models.ForeignKey(Destination, models.CASCADE, null=True, blank=True, related_name="notices")
    address = models.EmailField(blank=True)
    # Mail that holds a secret link: encrypted, and emptied once it is sent or given up. Never shown.
    sealed = models.TextField(blank=True, editable=False)
    lane = models.CharField(max_length=80, editable=False)

    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField("last error", blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField("next attempt", default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "lane", "due_at"], name="notice_outbox"),
            models.Index(fields=["state"], name="notice_trouble", condition=~Q(error="")),
        ]

    def __str__(self) -> str:
        return f"{self.get_topic_display()} for {self.recipient}"

    @property
    def recipient(self) -> str:
        return str(self.destination or self.account or self.address)


class NoticeLane(models.Model):
    """One recipient's turn. It is closed while a server sends to them, and for a pause afterwards."""

    name = models.CharField(primary_key=True, max_length=80)
    closed_until = models.DateTimeField()


class NoticeCursor(models.Model):
    """The last audit entry that mail, or one destination, has had its notices for."""

    outlet = models.CharField(primary_key=True, max_length=36)
    entry_id = models.BigIntegerField()
