"""Gates: which role must sign, and before what."""

from collections.abc import Sequence
from typing import Any, cast

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from shadow_tasks import limits
from shadow_tasks.admin import display, policy_words
from shadow_tasks.admin.base import Records, link_to
from shadow_tasks.admin.fields import account_label, role_choice, understood
from shadow_tasks.admin.operations import Form, Operation
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Gate, Role
from shadow_tasks.signoffs import gates
from shadow_tasks.signoffs.terms import DELIVERY

# Each choice starts with this, so that the final delivery is a choice that is made, and not an empty one.
BEFORE = "before:"
NO_ROLES_YET = "Roles are listed once an engine has read its org file. Until then, there is only the final delivery."


class Signers(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, account: Any) -> str:
        return f"{account_label(account)}: {', '.join(sorted({grant.role_id for grant in account.grants.all()}))}"


class NewGate(Form):
    signer = role_choice(label="Who signs", help_text="Only accounts that are granted this role can sign.")
    before = forms.ChoiceField(label="Before")
    project = forms.CharField(max_length=limits.NAME_CHARACTERS, required=False, help_text="Left empty: every project.")
    approvals = forms.IntegerField(
        required=False,
        min_value=gates.APPROVALS[0],
        max_value=gates.APPROVALS[-1],
        help_text="How many different accounts must approve. Left empty: one, or all of those named below.",
    )
    named = Signers(
        Account.objects.filter(is_active=True, grants__isnull=False)
        .distinct()
        .prefetch_related("grants")
        .order_by("username"),
        label="Named signers",
        required=False,
        help_text="If you tick any, only they can sign.",
    )
    machines_may_sign = forms.BooleanField(
        required=False, help_text="A machine's approval then counts like a person's, so no person need see the work."
    )

    def prepare(self, records: Sequence[Gate]) -> None:
        before, roles = cast(forms.ChoiceField, self.fields["before"]), gates.engine_roles()
        before.choices = [
            ("", "Choose…"),
            (BEFORE + DELIVERY, "The final delivery"),
            *((BEFORE + role, f"Any turn of {role}") for role in roles),
        ]
        before.help_text = "" if roles else NO_ROLES_YET


class Removal(Form):
    understood = understood("I understand that this work will no longer wait for that sign-off.")


def _add(actor: Account, signer: Role, before: str, **values: Any) -> Gate:
    return gates.add_gate(actor=actor, signer=signer.name, before=before.removeprefix(BEFORE), **values)


def with_terms(found: QuerySet[Gate]) -> list[Any]:
    """Each gate gains its `terms` in words, and `stops_nothing` if no org file has the role that it stands before."""
    listed: list[Any] = list(found)
    accounts, roles = rows.by_id(Account, [one for gate in listed for one in gate.named]), gates.engine_roles()
    for gate in listed:
        gate.terms = policy_words.terms(gate.approvals, [accounts[one] for one in gate.named], gate.machines_may_sign)
        gate.stops_nothing = bool(roles) and gate.before not in (DELIVERY, *roles)
    return listed


class Gates(Records):
    shows = Gate
    title = "Gates"
    introduction = "The work behind a gate waits for its sign-off, whatever a manager plans."
    adding = Operation(
        "create",
        "Add a gate",
        "From now on, and in runs that are under way, the work that you choose waits until the signer has approved "
        "what it builds on. If the plan has no such sign-off, one is opened. The signer stays a shadow role, whatever "
        "an org file says. To change a gate, add the new one first, and then remove the old one.",
        _add,
        "Gate added",
        NewGate,
        admin_only=True,
    )
    operations = [
        Operation(
            "remove",
            "Remove gate",
            "The sign-offs that it has open are withdrawn, and work that waited only for them goes ahead, with "
            "nobody's approval. If the signer has no other gate and is not set to sign off, an org file can then give "
            "its work to an AI. Your name goes on the record.",
            lambda actor, gate, understood: gates.remove_gate(actor=actor, gate_id=gate.id),
            "Gate removed",
            Removal,
            admin_only=True,
            grave=True,
        )
    ]
    list_display = ["who_signs", "stands_before", "in_project", "needs", "added"]
    list_select_related = ["signer"]
    ordering = ["signer", "before", "project"]

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        listing.result_list = with_terms(listing.result_list)
        return listing

    def who_signs(self, gate: Gate) -> str | None:
        return link_to(gate.signer)

    @admin.display(description="Before")
    def stands_before(self, gate: Any) -> str:
        if gate.stops_nothing:
            return format_html("Any turn of {} {}", gate.before, display.badge("No org file has this role", "warn"))
        return f"Any turn of {gate.before}" if gate.before else "The final delivery"

    @admin.display(description="Project")
    def in_project(self, gate: Gate) -> str:
        return gate.project or "Every project"

    def needs(self, gate: Any) -> str:
        return gate.terms

    def added(self, gate: Gate) -> str | None:
        return display.relative(gate.created_at)
