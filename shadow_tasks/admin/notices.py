"""Where notices go, and what became of each."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from shadow_tasks import limits
from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, choice, link_to, one_of
from shadow_tasks.admin.fields import role_choice
from shadow_tasks.admin.operations import Form, Operation, Secret, page
from shadow_tasks.models import Account, Channel, Destination, Notice, Role
from shadow_tasks.notifications import destinations

UNDELIVERED = ~Q(error="")
LATEST_SHOWN = 10


class Settings(Form):
    name = forms.CharField(max_length=100)
    url = forms.CharField(
        label="URL",
        max_length=2000,
        widget=forms.TextInput({"autocomplete": "off"}),
        help_text="For chat, an Apprise URL such as slack://, feishu://, dingtalk:// or tgram://. For a webhook, "
        "an https:// address. It is never shown again, because it often holds a token.",
    )
    role = role_choice(required=False, empty_label="Every role")
    project = forms.CharField(max_length=limits.NAME_CHARACTERS, required=False, help_text="Left empty: every project.")
    account = forms.ModelChoiceField(
        Account.objects.filter(Q(can_create_tasks=True) | Q(is_staff=True)).order_by("username"),
        label="Results for",
        required=False,
        empty_label="Nobody: news of tasks, without their results",
        help_text="A webhook then gets the results of the tasks that this account creates, and nothing else.",
    )
    is_active = forms.BooleanField(label="Switched on", required=False, initial=True)

    def prepare(self, records: Sequence[Destination]) -> None:
        if records:
            self.initial = forms.model_to_dict(records[0], exclude=["url"])
            self.fields["url"].required = False
            self.fields["url"].help_text = f"Left empty, it stays {records[0].where}"


class NewDestination(Settings):
    channel = forms.ChoiceField(
        choices=[(Channel.CHAT, "Team chat"), (Channel.WEBHOOK, "Signed webhook")], widget=forms.RadioSelect
    )
    field_order = ["name", "channel"]


def _save(actor: Account, role: Role | None, account: Account | None, **values: Any) -> Destination:
    return destinations.save_destination(
        actor=actor, role=role.name if role else "", account_id=account.id if account else None, **values
    )


def _signing_secret(destination: Destination, secret: str) -> Secret:
    advice = "The receiver checks each request's signature with it, using any Standard Webhooks library."
    return Secret(f"Signing secret for {destination}", secret, advice)


def _add(actor: Account, **values: Any) -> Destination | Secret:
    destination = _save(actor, **values)
    return _signing_secret(destination, destination.secret) if destination.secret else destination


class Destinations(Records):
    shows = Destination
    title = "Destinations"
    introduction = "Team chats and webhooks. Email needs no destination: it goes to each account's own address."
    admin_only = True
    has_pages = True
    adding = Operation(
        "create",
        "Add a destination",
        "It hears of what happens from now on. Everyone who reads it learns the titles of these tasks.",
        _add,
        "Destination added",
        NewDestination,
        admin_only=True,
    )
    operations = [
        Operation(
            "send_test",
            "Send a test",
            "A test notice joins the outbox. Its fate shows on the destination's page.",
            lambda actor, one: destinations.send_test(actor=actor, destination_id=one.id),
            "Test queued",
            offered=lambda one: one.is_active,
            admin_only=True,
        ),
        Operation(
            "edit",
            "Edit destination",
            "While it is switched off, nothing is queued for it.",
            lambda actor, one, **values: _save(actor, destination_id=one.id, channel=one.channel, **values),
            form=Settings,
            admin_only=True,
            bulk=False,
        ),
        Operation(
            "replace_secret",
            "Replace the secret",
            "Requests are signed with the new secret at once, so the receiver refuses them until it has it too.",
            lambda actor, one: _signing_secret(one, destinations.replace_secret(actor=actor, destination_id=one.id)),
            offered=lambda one: one.channel == Channel.WEBHOOK,
            admin_only=True,
            bulk=False,
            grave=True,
        ),
        Operation(
            "remove",
            "Remove destination",
            "Its notices go with it, including those that have not been sent.",
            lambda actor, one: destinations.remove_destination(actor=actor, destination_id=one.id),
            "Removed",
            removes=True,
            admin_only=True,
            grave=True,
        ),
    ]
    list_display = ["destination", "channel", "where", "role", "project", "account", "state"]
    list_select_related = ["account"]
    ordering = ["name"]

    def destination(self, destination: Destination) -> str | None:
        return link_to(destination)

    def state(self, destination: Destination) -> str:
        return display.badge("On", "good") if destination.is_active else display.badge("Off")

    def record_page(self, request: HttpRequest, record: Destination) -> Any:
        return page(
            request,
            "destination",
            record.name,
            destination=record,
            state=self.state(record),
            notices=[(notice, state_of(notice)) for notice in record.notices.order_by("-id")[:LATEST_SHOWN]],
            buttons=self.buttons(request, record),
        )


def state_of(notice: Notice) -> str:
    if notice.state == Notice.State.WAITING:
        return display.badge("Trying again", "warn") if notice.error else display.badge("Waiting")
    return display.badge("Sent", "good") if notice.state == Notice.State.SENT else display.badge("Failed", "bad")


class Notices(Records):
    shows = Notice
    title = "Notices"
    introduction = "Each email, chat message and webhook call. One that fails is tried again before it is given up."
    operations = [
        Operation(
            "retry",
            "Retry",
            "The notice is sent now, with a full set of attempts. Its error stays until one succeeds.",
            lambda actor, notice: destinations.retry_notice(actor=actor, notice_id=notice.id),
            "Queued again",
        )
    ]
    list_display = ["topic", "recipient", "channel", "for_task", "fate", "attempts", "error", "queued"]
    list_filter = [
        one_of(
            "State",
            "state",
            {
                "undelivered": ("Not delivered", lambda: UNDELIVERED),
                "waiting": ("Waiting", lambda: Q(state=Notice.State.WAITING)),
                "sent": ("Sent", lambda: Q(state=Notice.State.SENT)),
            },
        ),
        choice("Channel", "channel", lambda: Channel.choices),
    ]
    ordering = ["-id"]
    sortable_by = []

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notice]:
        return super().get_queryset(request).select_related("account", "destination", "task")

    @admin.display(description="Task")
    def for_task(self, notice: Notice) -> str | None:
        return link_to(notice.task)

    @admin.display(description="State")
    def fate(self, notice: Notice) -> str:
        return state_of(notice)

    def queued(self, notice: Notice) -> str | None:
        return display.relative(notice.created_at)
