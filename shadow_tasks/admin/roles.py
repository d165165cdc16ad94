"""Roles and their policies."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q
from django.http import HttpRequest

from shadow_tasks import limits
from shadow_tasks.admin.base import Records, link_to
from shadow_tasks.admin.fields import role_choice
from shadow_tasks.admin.gates import Gates, with_terms
from shadow_tasks.admin.operations import Form, Operation, actor_of, page
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.models import Account, Gate, ReviewPolicy, Role
from shadow_tasks.tasks import due_times, policies


class Policies(Form):
    review_policy = forms.ChoiceField(
        label="Review",
        choices=ReviewPolicy.choices,
        initial=ReviewPolicy.NONE,
        widget=forms.RadioSelect,
        help_text="Staff and the role's reviewers approve. A sign-off is not reviewed: the second choice keeps "
        "machines from giving one, and the third also makes it need two people, unless its gate names its signers.",
    )
    people_only = forms.BooleanField(
        required=False, help_text="No machine may claim this role's work. Machines' present claims end."
    )
    signs_off = forms.BooleanField(
        required=False,
        help_text="Each of its items asks for approval, changes or rejection, and it stays a shadow role whatever an "
        "org file says. To release the role, untick this and remove its gates.",
    )
    own_work_allowed = forms.BooleanField(
        required=False,
        help_text="Its holders may sign and review what they wrote themselves, as a company of one person must. "
        "This also applies to open tasks.",
    )
    due_hours = forms.IntegerField(
        label="Due after (hours)",
        required=False,
        min_value=policies.DUE_HOURS[0],
        max_value=policies.DUE_HOURS[-1],
        help_text="For each new task or round. A reminder comes first, then escalation. Time never approves anything.",
    )
    fallback_role = role_choice(label="Overdue work goes to", required=False, empty_label="Staff")

    def prepare(self, records: Sequence[Role]) -> None:
        if records:
            self.initial = forms.model_to_dict(records[0])


class NewRole(Policies):
    name = forms.CharField(max_length=limits.NAME_CHARACTERS, help_text="The role's id in the engine's org file.")
    field_order = ["name"]


def _set(actor: Account, name: str, fallback_role: Role | None, **values: Any) -> Role:
    fallback = fallback_role.name if fallback_role else None
    return policies.set_role_policy(actor=actor, name=name, fallback_role=fallback, **values)


class Roles(Records):
    shows = Role
    title = "Roles"
    introduction = "A role appears by itself when the engine first parks work for it. Add it sooner to set it up."
    has_pages = True
    adding = Operation(
        "create",
        "Add a role",
        "Its policies apply from its first task.",
        lambda actor, **values: _set(actor, new=True, **values),
        "Role added",
        NewRole,
        admin_only=True,
    )
    operations = [
        Operation(
            "set_policies",
            "Change policies",
            "They apply from now on. Work that awaits review still needs its approval, an open sign-off needs the "
            "approvals that its round began with, and due dates that are already set stay as they are.",
            lambda actor, role, **values: _set(actor, role.name, **values),
            "Policies saved",
            Policies,
            admin_only=True,
            bulk=False,
        )
    ]
    list_display = ["role", "signs", "review_policy", "open_to", "due_after", "overdue_work_goes_to"]
    ordering = ["name"]
    search_fields = ["name"]
    search_help_text = "Name"

    def role(self, role: Role) -> str | None:
        return link_to(role)

    @admin.display(description="Signs off")
    def signs(self, role: Role) -> str | None:
        return "Yes" if role.signs_off else None

    def open_to(self, role: Role) -> str:
        return "People only" if role.people_only else "People and machines"

    @admin.display(ordering="due_hours")
    def due_after(self, role: Role) -> str | None:
        return f"{role.due_hours} h" if role.due_hours else None

    def overdue_work_goes_to(self, role: Role) -> str:
        return role.fallback_role_id or "Staff"

    def record_page(self, request: HttpRequest, record: Role) -> Any:
        return page(
            request,
            "role",
            record.name,
            role=record,
            weak_fallback=record.fallback_role and due_times.weakens(record, record.fallback_role),
            grants=record.grants.select_related("account").order_by("account__username", "project"),
            gates=with_terms(Gate.objects.filter(Q(signer=record) | Q(before=record.name)).order_by(*Gates.ordering)),
            gates_url=Gates.list_url(),
            gate_buttons=[one for one in Gates.operations if one.allows(actor_of(request))],
            tasks_url=Tasks.list_url(role=record.name),
            buttons=self.buttons(request, record),
        )
