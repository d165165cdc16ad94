"""What proves who someone is. Secrets are stored only as digests."""

from django.db import models
from django.utils import timezone

from shadow_tasks.models.accounts import Account
from shadow_tasks.models.base import Identified


class SignIn(Identified):
    """One password sign-in. Its access and refresh tokens work only while this row exists."""

    account = models.ForeignKey(Account, models.CASCADE, related_name="sign_ins")
    expires_at = models.DateTimeField(db_index=True)


class SignInFailure(models.Model):
    """Counted for throttling, and forgotten after a few minutes."""

    username_digest = models.CharField(max_length=64)
    address = models.CharField(max_length=64, db_index=True)
    created_at = models.DateTimeField(default=timezone.now)


class ApiToken(Identified):
    account = models.ForeignKey(Account, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100, blank=True)
    prefix = models.CharField(max_length=12, editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revoked_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"


class AccountLink(Identified):
    """A link that works once: to create the first administrator, accept an invitation, or reset a password."""

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        RESET = "reset"

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    account = models.ForeignKey(Account, models.CASCADE, null=True, blank=True, related_name="links")
    email = models.EmailField(blank=True)
    # What an invited account receives: a list of {"role", "project", "can_review"}.
    grants = models.JSONField(default=list, blank=True)
    created_by = models.ForeignKey(Account, models.SET_NULL, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True, blank=True)
