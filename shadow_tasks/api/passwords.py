"""Passwords, and what a one-time link offers."""

from dataclasses import dataclass
from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks.accounts import passwords, tokens
from shadow_tasks.accounts.account_links import Purpose, usable_link
from shadow_tasks.api.auth import password_field
from shadow_tasks.api.base import Input, PublicView, Shape, View, client_address


class PasswordChange(Input):
    current_password = password_field(source="current")
    new_password = password_field(source="new")


class ChangePassword(View):
    @extend_schema(request=PasswordChange)
    def post(self, request: Request) -> Response:
        """Change this account's password, which ends its other sign-ins."""
        passwords.change_password(
            actor=self.account,
            sign_in_id=cast(tokens.Bearer, request.auth).sign_in_id,
            address=client_address(request),
            **PasswordChange.read(request.data),
        )
        return Response(status=204)


class ForgottenPassword(Input):
    name_or_email = serializers.CharField(max_length=254)


class RequestReset(PublicView):
    @extend_schema(request=ForgottenPassword)
    def post(self, request: Request) -> Response:
        """Mail a reset link. The reply is the same whether or not the account exists."""
        passwords.request_reset(address=client_address(request), **ForgottenPassword.read(request.data))
        return Response(status=204)


class PasswordReset(Input):
    token = serializers.CharField(max_length=200)
    password = password_field()


class ResetPassword(PublicView):
    @extend_schema(request=PasswordReset)
    def post(self, request: Request) -> Response:
        """Set a password with the token of a reset link, which ends all of the account's sign-ins."""
        passwords.reset_password(**PasswordReset.read(request.data))
        return Response(status=204)


class LinkInput(Input):
    token = serializers.CharField(max_length=200, allow_blank=True)
    purpose = serializers.ChoiceField([Purpose.INVITATION.value, Purpose.RESET.value])


@dataclass(slots=True)
class LinkOffer(Shape):
    username: str | None
    email: str | None
    roles: list[str]


class ReadLink(PublicView):
    @extend_schema(request=LinkInput, responses=LinkOffer)
    def post(self, request: Request) -> Response:
        """What an invitation or a reset link is for. This does not use it up."""
        link = usable_link(**LinkInput.read(request.data))
        roles = sorted({grant["role"] for grant in link.grants})
        return Response(LinkOffer(link.account.username if link.account else None, link.email or None, roles))
