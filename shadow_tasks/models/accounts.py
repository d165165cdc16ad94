from functools import cached_property

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from shadow_tasks.db import rows
from shadow_tasks.limits import NAME_CHARACTERS
from shadow_tasks.models.base import Identified


class AccountKind(models.TextChoices):
    PERSON = "person"
    MACHINE = "machine"


class AccountManager(BaseUserManager["Account"]):
    def get_by_natural_key(self, username: str | None) -> "Account":
        return self.get(username__iexact=Account.normalize_username(username or "").strip())


class Account(Identified, AbstractBaseUser, PermissionsMixin):
    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    display_name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)
    kind = models.CharField(max_length=10, choices=AccountKind, default=AccountKind.PERSON)
    is_active = models.BooleanField("active", default=True)
    is_staff = models.BooleanField("staff", default=False)
    can_create_tasks = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects = AccountManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"), name="username_ignores_case", violation_error_message="That username is taken."
            ),
            models.CheckConstraint(
                condition=models.Q(kind="person") | models.Q(is_staff=False, is_superuser=False),
                name="only_people_are_staff",
                violation_error_message="A machine cannot be staff or an administrator.",
            ),
        ]

    def __str__(self) -> str:
        return self.display_name or self.username

    @property
    def is_machine(self) -> bool:
        return self.kind == AccountKind.MACHINE

    @property
    def can_triage(self) -> bool:
        return self.is_superuser or (self.is_staff and self.has_perm("shadow_tasks.triage_task"))

    @cached_property
    def held_grants(self) -> list["Grant"]:
        """Read once for each instance, and each request loads its own."""
        return rows.where(Grant, account_id=self.id)


class ReviewPolicy(models.TextChoices):
    NONE = "none", "No review here (the engine's manager still reviews)"
    MACHINE = "machine", "A machine drafts, a person signs"
    ALL = "all", "A second person approves everything"


class Role(models.Model):
    """A role of the company, named as in the engine's org file, and the policies for its work."""

    name = models.CharField(primary_key=True, max_length=NAME_CHARACTERS)
    review_policy = models.CharField(max_length=10, choices=ReviewPolicy, default=ReviewPolicy.NONE)
    people_only = models.BooleanField(default=False, help_text="No machine may claim this role's work.")
    signs_off = models.BooleanField(
        default=False, help_text="Its work is to approve or refuse. It stays a shadow role, whatever an org file says."
    )
    own_work_allowed = models.BooleanField(default=False, help_text="Its holders may sign and review their own work.")
    due_hours = models.PositiveIntegerField(
        null=True, blank=True, help_text="Each round is due this many hours after it opens."
    )
    fallback_role = models.ForeignKey(
        "self",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Overdue work moves to this role. Without one, it is escalated to staff.",
    )

    def __str__(self) -> str:
        return self.name


class Grant(models.Model):
    account = models.ForeignKey(Account, models.CASCADE, related_name="grants")
    role = models.ForeignKey(Role, models.PROTECT, related_name="grants")
    project = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty means every project.")
    can_review = models.BooleanField(default=False, help_text="May approve other people's work for this role.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["account", "role", "project"], name="one_grant")]

    def __str__(self) -> str:
        return f"{self.role_id} in {self.project or 'every project'}"

    def covers(self, role: str, project: str) -> bool:
        return self.role_id == role and self.project in ("", project)
