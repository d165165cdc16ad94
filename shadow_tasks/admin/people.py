"""Accounts and their grants. Staff may look; only administrators change them."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse

from shadow_tasks.accounts import account_links, accounts, sessions, staffing
from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, link_to, one_of
from shadow_tasks.admin.credentials import RolesToGrant, Tokens, lifetime, role_grants
from shadow_tasks.admin.fields import Erasure
from shadow_tasks.admin.operations import Form, Operation, Secret, actor_of, page
from shadow_tasks.admin.records import AuditTrail
from shadow_tasks.admin.tasks import Tasks, role_filter
from shadow_tasks.audit import erasing
from shadow_tasks.models import Account, AccountKind, AccountLink, Grant, Status

HELD_SHOWN = 20
LEVELS = [
    ("none", "None: only the portal and the API, for the roles granted"),
    ("staff", "Staff (the Triage group): sees, steers and reviews every task, but changes no account or policy"),
    ("admin", "Administrator: holds every role and every right"),
]


class Details(Form):
    display_name = forms.CharField(label="Name", max_length=150, required=False)
    email = forms.EmailField(max_length=254, required=False, help_text="Notices go here.")

    def prepare(self, records: Sequence[Account]) -> None:
        self.initial = {"display_name": records[0].display_name, "email": records[0].email} if records else {}


class Rights(Form):
    level = forms.ChoiceField(label="Console access", choices=LEVELS, widget=forms.RadioSelect)
    can_create_tasks = forms.BooleanField(label="May create tasks over REST", required=False)

    def prepare(self, records: Sequence[Account]) -> None:
        account = records[0]
        level = "admin" if account.is_superuser else "staff" if account.is_staff else "none"
        self.initial = {"level": level, "can_create_tasks": account.can_create_tasks}


class NewAccount(Details, RolesToGrant):
    username = forms.CharField(max_length=150)
    kind = forms.ChoiceField(
        choices=[(AccountKind.MACHINE, "A machine"), (AccountKind.PERSON, "A person")],
        widget=forms.RadioSelect,
        help_text="Everything that the account submits is labelled so. It cannot be changed later.",
    )
    field_order = ["username", "kind", "display_name", "email"]


class Granting(RolesToGrant):
    def prepare(self, records: Sequence[Account]) -> None:
        self.fields["roles"].required = True


class TokenName(Form):
    name = forms.CharField(max_length=100, help_text="Where it will be used, so that you know which to revoke.")


def _create(actor: Account, username: str, kind: str, display_name: str, email: str, **roles: Any) -> Account:
    return accounts.create_account(
        actor=actor,
        username=username,
        password=None,
        display_name=display_name,
        email=email,
        machine=kind == AccountKind.MACHINE,
        grants=role_grants(**roles),
    )


def _grant(actor: Account, account: Account, **roles: Any) -> None:
    for grant in role_grants(**roles):
        staffing.grant_role(actor=actor, account_id=account.id, grant=grant)


def _change_rights(actor: Account, account: Account, level: str, can_create_tasks: bool) -> None:
    staffing.change_rights(
        actor=actor,
        account_id=account.id,
        staff=level == "staff",
        admin=level == "admin",
        can_create_tasks=can_create_tasks,
    )


def _issue_token(actor: Account, account: Account, name: str) -> Secret:
    token = sessions.issue_api_token(actor=actor, account=account, name=name)
    advice = "Pass it to shadow-worker as --token, or send it as a Bearer token. It works until it is revoked."
    return Secret(f"API token for {account}", token, advice)


def _issue_reset(actor: Account, account: Account) -> Secret:
    url = account_links.reset_url(account_links.issue_reset(actor, account))
    advice = f"Send it to them. It works once, for {lifetime(AccountLink.Purpose.RESET)}."
    return Secret(f"Password link for {account}", url, advice)


def _is_active(account: Account) -> bool:
    return account.is_active


ACCOUNT_OPERATIONS = [
    Operation(
        "grant",
        "Grant roles",
        "The account sees and may claim these roles' tasks, and reads the work that feeds them.",
        _grant,
        "Granted",
        Granting,
        admin_only=True,
    ),
    Operation(
        "change_details",
        "Edit details",
        "The username, and whether this is a person or a machine, never change.",
        lambda actor, account, **values: staffing.change_details(actor=actor, account_id=account.id, **values),
        form=Details,
        admin_only=True,
        bulk=False,
    ),
    Operation(
        "change_rights",
        "Change rights",
        "Only a person can be staff or an administrator, and the last administrator cannot step down.",
        _change_rights,
        form=Rights,
        admin_only=True,
        bulk=False,
    ),
    Operation(
        "issue_token",
        "Issue a token",
        "Whoever has the token acts as this account over REST. It is shown once.",
        _issue_token,
        form=TokenName,
        offered=_is_active,
        admin_only=True,
        bulk=False,
    ),
    Operation(
        "issue_reset",
        "Make a password link",
        "Whoever opens the link chooses this account's password. It is shown once.",
        _issue_reset,
        offered=_is_active,
        admin_only=True,
        bulk=False,
    ),
    Operation(
        "deactivate",
        "Deactivate",
        "The account is signed out everywhere. Its tokens and unused links are revoked, and its claims go back to "
        "the queue. Its submissions and its grants are kept.",
        lambda actor, account: staffing.deactivate(actor=actor, account_id=account.id),
        "Deactivated",
        offered=_is_active,
        admin_only=True,
        grave=True,
    ),
    Operation(
        "reactivate",
        "Reactivate",
        "The account can sign in with its password, and holds its roles again. Its old tokens stay revoked.",
        lambda actor, account: staffing.reactivate(actor=actor, account_id=account.id),
        "Reactivated",
        offered=lambda account: not account.is_active,
        admin_only=True,
    ),
    Operation(
        "erase",
        "Erase details",
        "The account is deactivated, and its username, name, email, password and drafts are deleted for good. What "
        "it submitted stays with the tasks, under its id. The erasure is recorded.",
        lambda actor, account, understood: erasing.erase_account(actor=actor, account_id=account.id),
        "Erased",
        Erasure,
        admin_only=True,
        bulk=False,
        grave=True,
    ),
]


def rights_of(account: Account) -> str | None:
    rights = ["Administrator" if account.is_superuser else "Staff" if account.is_staff else ""]
    rights.append("Creates tasks" if account.can_create_tasks else "")
    return ", ".join(filter(None, rights)) or None


class Accounts(Records):
    shows = Account
    title = "Accounts"
    has_pages = True
    adding = Operation(
        "create",
        "Add an account",
        "It starts without a password. Next, issue a token for a machine, or make a password link for a person. "
        "To let a person choose their own username, invite them instead.",
        _create,
        "Account added",
        NewAccount,
        admin_only=True,
    )
    operations = ACCOUNT_OPERATIONS

    list_display = ["account", "username", "kind", "state", "rights", "roles", "email"]
    list_filter = [
        one_of(
            "Kind",
            "kind",
            {
                "person": ("People", lambda: Q(kind=AccountKind.PERSON)),
                "machine": ("Machines", lambda: Q(kind=AccountKind.MACHINE)),
                "staff": ("Staff and administrators", lambda: Q(is_staff=True)),
            },
        ),
        one_of(
            "State",
            "state",
            {"active": ("Active", lambda: Q(is_active=True)), "off": ("Deactivated", lambda: Q(is_active=False))},
        ),
    ]
    ordering = ["username"]
    search_fields = ["username", "display_name", "email"]
    search_help_text = "Name or email"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Account]:
        return super().get_queryset(request).prefetch_related("grants")

    def shortcuts(self, request: HttpRequest) -> list[tuple[str, str]]:
        invite = ("Invite a person", reverse("admin:shadow_tasks_accountlink_add"))
        return [invite] if actor_of(request).is_superuser else []

    def account(self, account: Account) -> str | None:
        return link_to(account)

    def state(self, account: Account) -> str:
        return display.badge("Active", "good") if account.is_active else display.badge("Deactivated")

    def rights(self, account: Account) -> str | None:
        return rights_of(account)

    def roles(self, account: Account) -> str | None:
        grants = account.grants.all()
        return ", ".join(f"{one.role_id} ({one.project})" if one.project else one.role_id for one in grants) or None

    def record_page(self, request: HttpRequest, record: Account) -> Any:
        return page(
            request,
            "account",
            str(record),
            account=record,
            state=self.state(record),
            rights=rights_of(record),
            grants=record.grants.order_by("role", "project"),
            tokens=record.api_tokens.filter(revoked_at=None) if actor_of(request).is_superuser else [],
            grant_buttons=Grants.operations if actor_of(request).is_superuser else [],
            token_buttons=Tokens.operations,
            held=record.tasks.filter(status=Status.CLAIMED).order_by("updated_at")[:HELD_SHOWN],
            tasks_url=Tasks.list_url(holder=record.id),
            audit_url=AuditTrail.list_url(actor_id=record.id),
            buttons=self.buttons(request, record),
        )


class Grants(Records):
    shows = Grant
    title = "Grants"
    introduction = "Who holds which role. Grant roles from an account's page, or to several from the list of accounts."
    operations = [
        Operation(
            "remove",
            "Remove grant",
            "The account stops seeing this work at once. What it has claimed through this grant goes back to the "
            "queue.",
            lambda actor, grant: staffing.remove_grant(actor=actor, grant_id=grant.id),
            "Removed",
            admin_only=True,
            grave=True,
        )
    ]
    list_display = ["holder", "role_name", "in_project", "reviewer"]
    list_filter = [role_filter()]
    ordering = ["role", "project", "account__username"]
    search_fields = ["account__username", "account__display_name", "project"]
    search_help_text = "Account or project"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Grant]:
        return super().get_queryset(request).select_related("account", "role")

    @admin.display(description="Account")
    def holder(self, grant: Grant) -> str | None:
        return link_to(grant.account)

    @admin.display(description="Role")
    def role_name(self, grant: Grant) -> str | None:
        return link_to(grant.role)

    @admin.display(description="Project")
    def in_project(self, grant: Grant) -> str:
        return grant.project or "Every project"

    def reviewer(self, grant: Grant) -> str | None:
        return "Yes" if grant.can_review else None
