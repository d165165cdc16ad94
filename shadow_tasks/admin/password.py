"""Changing one's own password, through the same throttled and audited action as the portal."""

from django import forms
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import reverse

from shadow_tasks.accounts import passwords
from shadow_tasks.admin.operations import Form, Operation, ask_then_create
from shadow_tasks.errors import Invalid
from shadow_tasks.models import Account


def _password(label: str, autocomplete: str) -> forms.CharField:
    return forms.CharField(label=label, strip=False, widget=forms.PasswordInput({"autocomplete": autocomplete}))


class Passwords(Form):
    current = _password("Current password", "current-password")
    new = _password("New password", "new-password")
    again = _password("New password, again", "new-password")


def change_own_password(request: HttpRequest) -> HttpResponseBase:
    def change(actor: Account, current: str, new: str, again: str) -> None:
        if new != again:
            raise Invalid("The two new passwords differ.")
        passwords.change_password(
            actor=actor, current=current, new=new, sign_in_id=None, address=request.META["REMOTE_ADDR"]
        )
        update_session_auth_hash(request, actor)

    explanation = "You stay signed in here. Every other sign-in ends, the portal's included."
    operation = Operation("password", "Change password", explanation, change, "Password changed", Passwords)
    return ask_then_create(request, operation, reverse("admin:index"))
