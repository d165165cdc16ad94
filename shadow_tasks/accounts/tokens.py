"""Bearer tokens: short-lived JWTs for a sign-in, and revocable API tokens."""

import secrets
import time
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from django.conf import settings
from rest_framework_simplejwt.backends import TokenBackend
from rest_framework_simplejwt.exceptions import TokenBackendError, TokenBackendExpiredToken

from shadow_tasks.db import rows
from shadow_tasks.errors import NotSignedIn
from shadow_tasks.models import Account, ApiToken, SignIn
from shadow_tasks.text import sha256

API_TOKEN_PREFIX = "shw_"
EXPIRED = "The token has expired."
Use = Literal["access", "refresh"]

_BY_SIGN_IN = f"WHERE id = (SELECT account_id FROM {SignIn._meta.db_table} WHERE id = %s)"
_BY_API_TOKEN = (
    f"WHERE id = (SELECT account_id FROM {ApiToken._meta.db_table} WHERE digest = %s AND revoked_at IS NULL)"
)


@dataclass(frozen=True)
class Bearer:
    account: Account
    # Both are None for an API token, which has no sign-in and does not expire.
    sign_in_id: str | None = None
    expires_at: float | None = None


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def sign(use: Use, account_id: str, sign_in_id: str, expires_at: float) -> str:
    claims = {"token_type": use, "sub": account_id, "sid": sign_in_id, "iat": int(time.time()), "exp": int(expires_at)}
    return TokenBackend("HS256", settings.SECRET_KEY).encode(claims)


@lru_cache(maxsize=4096)
def _verified(token: str, use: Use, secret: str) -> tuple[str, float]:
    """A signature stays good, so it is checked once. Expiry and the account are checked on every request."""
    try:
        claims = TokenBackend("HS256", secret).decode(token)  # type: ignore[arg-type]
    except TokenBackendExpiredToken:
        raise NotSignedIn(EXPIRED, "token_expired") from None
    except TokenBackendError:
        raise NotSignedIn("The token is not valid.", "token_invalid") from None
    if claims.get("token_type") != use or not {"sid", "exp"} <= claims.keys():
        raise NotSignedIn(f"This route takes the {use} token.", "token_invalid")
    return claims["sid"], claims["exp"]


def authenticate(token: str, use: Use = "access") -> Bearer:
    sign_in_id = expires_at = None
    if token.startswith(API_TOKEN_PREFIX) and use == "access":
        accounts = rows.fetch(Account, _BY_API_TOKEN, [sha256(token)])
    else:
        sign_in_id, expires_at = _verified(token, use, settings.SECRET_KEY)
        if expires_at <= time.time():
            raise NotSignedIn(EXPIRED, "token_expired")
        accounts = rows.fetch(Account, _BY_SIGN_IN, [sign_in_id])
    if not accounts or not accounts[0].is_active:
        raise NotSignedIn("This token was revoked, or its account is no longer active.", "token_revoked")
    return Bearer(accounts[0], sign_in_id, expires_at)
