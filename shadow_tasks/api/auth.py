"""Signing in and out, and joining by invitation."""

import time
from dataclasses import dataclass
from typing import Any, Literal, cast

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.accounts import account_links, sessions, tokens
from shadow_tasks.api import refresh_cookie
from shadow_tasks.api.base import Input, PublicView, Shape, View, client_address
from shadow_tasks.errors import Forbidden, Invalid
from shadow_tasks.models import Account, AccountKind


@dataclass(slots=True)
class GrantShape(Shape):
    role: str
    project: str | None
    can_review: bool


@dataclass(slots=True)
class AccountShape(Shape):
    id: str
    username: str
    email: str | None
    display_name: str
    kind: AccountKind
    roles: list[str]
    grants: list[GrantShape]
    is_active: bool
    is_staff: bool
    is_admin: bool
    can_create_tasks: bool


def account_shape(account: Account) -> AccountShape:
    return AccountShape(
        id=account.id,
        username=account.username,
        email=account.email or None,
        display_name=str(account),
        kind=AccountKind(account.kind),
        roles=sorted({grant.role_id for grant in account.held_grants}),
        grants=[GrantShape(grant.role_id, grant.project or None, grant.can_review) for grant in account.held_grants],
        is_active=account.is_active,
        is_staff=account.can_triage,
        is_admin=account.is_superuser,
        can_create_tasks=account.can_create_tasks or account.can_triage,
    )


@dataclass(slots=True)
class Session(Shape):
    access_token: str
    refresh_token: str | None
    token_type: Literal["bearer"]
    expires_in: int
    contractor: AccountShape


def session(account: Account, sign_in_id: str, refresh_token: str | None) -> Session:
    seconds = settings.SHADOW_ACCESS_TOKEN_SECONDS
    access_token = tokens.sign("access", account.id, sign_in_id, time.time() + seconds)
    return Session(access_token, refresh_token, "bearer", seconds, account_shape(account))


def password_field(**options: Any) -> serializers.CharField:
    return serializers.CharField(max_length=limits.PASSWORD_CHARACTERS, trim_whitespace=False, **options)


class Credentials(Input):
    username = serializers.CharField(max_length=150)
    password = password_field()


class LoginInput(Credentials):
    cookie = serializers.BooleanField(default=False, help_text="Put the refresh token in an HttpOnly cookie instead.")


class Login(PublicView):
    @extend_schema(request=LoginInput, responses=Session)
    def post(self, request: Request) -> Response:
        """Exchange a username and password for tokens."""
        given = LoginInput.read(request.data)
        if in_cookie := given.pop("cookie"):
            refresh_cookie.require_json(request)
        sign_in = sessions.sign_in(**given, address=client_address(request))
        refresh_token = tokens.sign("refresh", sign_in.account_id, sign_in.id, sign_in.expires_at.timestamp())
        response = Response(session(sign_in.account, sign_in.id, None if in_cookie else refresh_token))
        if in_cookie:
            refresh_cookie.write(request, response, refresh_token, sign_in.expires_at)
        return response


class RefreshInput(Input):
    refresh_token = serializers.CharField(max_length=2000, required=False, help_text="Leave out to use the cookie.")


class Refresh(PublicView):
    @extend_schema(request=RefreshInput, responses=Session)
    def post(self, request: Request) -> Response:
        """Get a new access token. The refresh token stays the same, so two clients may refresh at once."""
        refresh_token = RefreshInput.read(request.data).get("refresh_token")
        bearer = tokens.authenticate(refresh_token or refresh_cookie.read(request), "refresh")
        return Response(session(bearer.account, str(bearer.sign_in_id), refresh_token))


class Logout(View):
    @extend_schema(request=None)
    def post(self, request: Request) -> Response:
        """End this sign-in: its access and refresh tokens stop working at once."""
        sign_in_id = cast(tokens.Bearer, request.auth).sign_in_id
        if sign_in_id is None:
            raise Invalid("An API token has no sign-in to end. An administrator can revoke it.")
        sessions.sign_out(actor=self.account, sign_in_id=sign_in_id)
        response = Response(status=204)
        refresh_cookie.remove(request, response)
        return response


class Me(View):
    @extend_schema(responses=AccountShape)
    def get(self, request: Request) -> Response:
        """The signed-in account and its roles."""
        return Response(account_shape(self.account))


class RegisterInput(Credentials):
    invitation = serializers.CharField(max_length=200, default="", help_text="The token in the invitation's link.")
    display_name = serializers.CharField(max_length=150, allow_blank=True, default="")
    email = serializers.EmailField(allow_blank=True, default="")


class Register(PublicView):
    @extend_schema(request=RegisterInput, responses={201: AccountShape})
    def post(self, request: Request) -> Response:
        """Create the account that an invitation offers."""
        given = RegisterInput.read(request.data)
        if not (token := given.pop("invitation")):
            raise Forbidden("Registration needs an invitation. Ask an administrator for one.", "invitation_required")
        return Response(account_shape(account_links.accept_invitation(token=token, **given)), 201)
