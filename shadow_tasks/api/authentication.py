from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from shadow_tasks.accounts.tokens import Bearer, authenticate
from shadow_tasks.errors import NotSignedIn
from shadow_tasks.models import Account


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Account, Bearer]:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            raise NotSignedIn("Sign in, and send the token as `Authorization: Bearer <token>`.")
        bearer = authenticate(token.strip())
        return bearer.account, bearer
