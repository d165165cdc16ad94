from django.db import models
from django.utils import timezone

from shadow_tasks.limits import NAME_CHARACTERS
from shadow_tasks.models.accounts import Role
from shadow_tasks.models.base import Identified


class Gate(Identified):
    """Before any turn of one role, or before the final delivery, another role must sign. It is never edited.

    To change one, its successor is added before it is removed, so that nothing slips through in between.
    """

    signer = models.ForeignKey(Role, models.PROTECT, related_name="gates")
    before = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty means the final delivery.")
    project = models.CharField(max_length=NAME_CHARACTERS, blank=True, help_text="Empty means every project.")
    approvals = models.PositiveIntegerField(default=1)
    named = models.JSONField(default=list, blank=True, help_text="The ids of the only accounts that count, if any.")
    machines_may_sign = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    def __str__(self) -> str:
        what = f"any turn of {self.before}" if self.before else "the final delivery"
        where = f"project {self.project}" if self.project else "every project"
        return f"{self.signer_id} signs before {what}, in {where}"


class OrgRole(models.Model):
    """A role as it was last seen in an engine's org file, which the engine rewrites."""

    home = models.TextField()
    org = models.CharField(max_length=NAME_CHARACTERS)
    name = models.CharField(max_length=NAME_CHARACTERS)
    held_since = models.DateTimeField(null=True, blank=True, help_text="Empty unless it is a shadow role there.")
    # Set when the file stops calling it a shadow role. Cleared when staff have seen that, or the file is mended.
    dropped_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["home", "org", "name"], name="one_org_role")]

    def __str__(self) -> str:
        return f"{self.name} of {self.org}"
