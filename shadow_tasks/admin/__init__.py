"""The staff console. Records are read-only here: every change goes through an action."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from artifacts.models import CorporateArtifact
from shadow_tasks.models import Account, AuditEntry, Grant, Role, Round, Submission, Task


class ReadOnlyAdmin(admin.ModelAdmin):
    exclude = ["password", "engine_ref", "claim_digest"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


admin.site.site_header = admin.site.site_title = "OpenOPC Shadow"
admin.site.register([Account, AuditEntry, CorporateArtifact, Grant, Role, Round, Submission, Task], ReadOnlyAdmin)
