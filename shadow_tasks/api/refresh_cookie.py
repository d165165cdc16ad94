"""Keeps a browser's refresh token where no script can read it."""

from datetime import datetime

from django.utils.crypto import salted_hmac
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks.errors import Invalid, NotSignedIn

PATH = "/api/v1/auth"


def _name() -> str:
    """Cookies ignore ports, so two installs on one host need two names."""
    return f"shadow_refresh_{salted_hmac('cookie name', '', algorithm='sha256').hexdigest()[:8]}"


def require_json(request: Request) -> None:
    """Another site's page can post a form here, but not JSON."""
    if not request.content_type.startswith("application/json"):
        raise Invalid("Send JSON to use the refresh cookie.")


def read(request: Request) -> str:
    if not (token := request.COOKIES.get(_name())):
        raise NotSignedIn("Send refresh_token, or sign in first.")
    require_json(request)
    return str(token)


def write(request: Request, response: Response, token: str, expires: datetime) -> None:
    # Behind a proxy that ends TLS, the page's origin says what the connection cannot.
    secure = request.is_secure() or request.headers.get("Origin", "").startswith("https:")
    response.set_cookie(_name(), token, expires=expires, path=PATH, secure=secure, httponly=True, samesite="Strict")


def remove(request: Request, response: Response) -> None:
    if _name() in request.COOKIES:
        response.delete_cookie(_name(), path=PATH, samesite="Strict")
