"""The roles that the engines' org files list, and those that a file has taken from their people."""

from django.contrib import admin
from django.db.models import Q

from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, one_of
from shadow_tasks.admin.operations import Operation
from shadow_tasks.models import OrgRole
from shadow_tasks.signoffs import org_roles

DROPPED = Q(dropped_at__isnull=False)


class OrgRoles(Records):
    shows = OrgRole
    title = "Org files"
    introduction = "Each role, as an engine last read it. The engine's own editors can rewrite these files."
    operations = [
        Operation(
            "acknowledge",
            "Acknowledge",
            "This takes the change off the triage page, and records who saw it. It changes no org file, and releases "
            "no signer. To give the role back to its people, run: shadow-manage connect ROLE",
            lambda actor, role: org_roles.acknowledge_drop(actor=actor, org_role_id=role.id),
            "Acknowledged",
        )
    ]
    list_display = ["name", "org", "folder", "the_file_says"]
    list_filter = [one_of("State", "state", {"dropped": ("Dropped", lambda: DROPPED)})]
    ordering = ["org", "name", "home"]
    sortable_by = []

    @admin.display(description="Engine's folder")
    def folder(self, role: OrgRole) -> str:
        return role.home

    def the_file_says(self, role: OrgRole) -> str:
        if role.dropped_at:
            return display.badge("Dropped", "bad")
        return display.badge("Shadow role", "good") if role.held_since else display.badge("AI role")
