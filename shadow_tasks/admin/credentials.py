"""Invitations, password links and API tokens. Each is a way into an account, so only administrators see them."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from shadow_tasks import limits
from shadow_tasks.accounts import account_links, sessions, staffing
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, link_to, one_of
from shadow_tasks.admin.operations import Form, Operation, Secret
from shadow_tasks.models import Account, AccountLink, ApiToken, Role


class RolesToGrant(Form):
    roles = forms.ModelMultipleChoiceField(
        Role.objects.order_by("name"),
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="If a role is missing, add it under Roles first.",
    )
    project = forms.CharField(
        max_length=limits.NAME_CHARACTERS,
        required=False,
        help_text="The engine's project id, to keep one client's work from another's. Left empty: every project.",
    )
    can_review = forms.BooleanField(
        label="Reviewer", required=False, help_text="May approve other people's work in these roles, in the portal."
    )


class Invitation(RolesToGrant):
    email = forms.EmailField(
        max_length=254, required=False, help_text="For the new account's notices. You send the link yourself."
    )


def role_grants(roles: Iterable[Role], project: str, can_review: bool) -> list[RoleGrant]:
    return [RoleGrant(role.name, project, can_review) for role in roles]


def lifetime(purpose: AccountLink.Purpose) -> str:
    return display.duration(account_links.LIFETIMES[purpose])


def _invite(actor: Account, email: str, **roles: Any) -> Secret:
    token = account_links.invite(actor=actor, grants=role_grants(**roles), email=email)
    advice = f"Send it to the person. It works once, for {lifetime(AccountLink.Purpose.INVITATION)}."
    return Secret("Invitation link", account_links.invitation_url(token), advice)


class Links(Records):
    shows = AccountLink
    title = "Invitations"
    introduction = "Invitations and password links. Each works once, and cannot be shown again."
    admin_only = True
    adding = Operation(
        "invite",
        "Invite a person",
        "Whoever opens the link chooses a username and a password, and gets these roles.",
        _invite,
        form=Invitation,
        admin_only=True,
    )
    operations = [
        Operation(
            "revoke",
            "Revoke link",
            "The link stops working at once.",
            lambda actor, link: staffing.revoke_link(actor=actor, link_id=link.id),
            "Revoked",
            admin_only=True,
            grave=True,
        )
    ]
    list_display = ["purpose", "recipient", "roles", "state", "made_by", "made"]
    ordering = ["-created_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[AccountLink]:
        return super().get_queryset(request).select_related("account", "created_by")

    @admin.display(description="For")
    def recipient(self, link: AccountLink) -> str | None:
        return link_to(link.account) or link.email or None

    def roles(self, link: AccountLink) -> str | None:
        grants = [RoleGrant(**grant) for grant in link.grants]
        return ", ".join(f"{one.role} ({one.project})" if one.project else one.role for one in grants) or None

    def state(self, link: AccountLink) -> str:
        if link.used_at:
            return display.badge("Used", "good")
        return display.badge("Open", "busy") if link.expires_at > timezone.now() else display.badge("Ended")

    def made_by(self, link: AccountLink) -> str | None:
        return link_to(link.created_by)

    @admin.display(ordering="created_at")
    def made(self, link: AccountLink) -> str | None:
        return display.relative(link.created_at)


class Tokens(Records):
    shows = ApiToken
    title = "API tokens"
    introduction = "Issue a token from its account's page."
    admin_only = True
    operations = [
        Operation(
            "revoke",
            "Revoke token",
            "The token stops working at once. A worker that uses it stops, and its lease runs out.",
            lambda actor, token: sessions.revoke_api_token(actor=actor, token=token),
            "Revoked",
            admin_only=True,
            grave=True,
        )
    ]
    list_display = ["name", "prefix", "owner", "state", "issued"]
    list_filter = [
        one_of(
            "State",
            "state",
            {"live": ("Live", lambda: Q(revoked_at=None)), "revoked": ("Revoked", lambda: ~Q(revoked_at=None))},
        )
    ]
    ordering = ["-created_at"]
    search_fields = ["name", "prefix", "account__username"]
    search_help_text = "Name, prefix or account"

    def get_queryset(self, request: HttpRequest) -> QuerySet[ApiToken]:
        return super().get_queryset(request).select_related("account")

    @admin.display(description="Account")
    def owner(self, token: ApiToken) -> str | None:
        return link_to(token.account)

    def state(self, token: ApiToken) -> str:
        return display.badge("Revoked") if token.revoked_at else display.badge("Live", "good")

    @admin.display(ordering="created_at")
    def issued(self, token: ApiToken) -> str | None:
        return display.relative(token.created_at)
