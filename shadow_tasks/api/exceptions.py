"""Every error leaves as {"detail": words, "code": name}. A late answer that was stored adds "kept": true."""

import logging
from collections.abc import Iterator
from typing import Any

import orjson
from django.core.exceptions import SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views import defaults
from rest_framework.exceptions import APIException, ValidationError

from shadow_tasks.errors import Invalid, KeptLate, NotFound, Refused, Unavailable
from shadow_tasks.tasks.files import storage_failure
from shadow_tasks.text import storable

SERVER_ERROR = Refused("The server failed. Its log says why.", "server_error", 500)

logger = logging.getLogger(__name__)


def _problems(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _problems(inner, field if name == "non_field_errors" else f"{field}.{name}".lstrip("."))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _problems(inner, field)
    else:
        yield f"{field}: {detail}" if field else str(detail)


def as_refusal(error: Exception) -> Refused | None:
    if isinstance(error, Refused):
        return error
    if isinstance(error, ValidationError):
        return Invalid(" ".join(_problems(error.detail))[:2000])
    if isinstance(error, SuspiciousOperation):
        return Invalid(str(error))
    if isinstance(error, APIException):
        return Refused(str(error.detail), error.default_code, error.status_code)
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed: %s", error)
        cause = str(error) if str(error).startswith(("database ", "disk ")) else "it cannot be reached, or is busy"
        return Unavailable(f"The database failed ({cause}). Try again later.", "database")
    if isinstance(error, OSError):
        return storage_failure(error)
    return None


def plain_response(refusal: Refused) -> HttpResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "10"}, 503: {"Retry-After": "5"}}
    kept = {"kept": True} if isinstance(refusal, KeptLate) else {}
    body = orjson.dumps({"detail": storable(refusal.detail), "code": refusal.code, **kept})
    return HttpResponse(body, "application/json", refusal.status, headers=headers.get(refusal.status))


def handle_exception(error: Exception, context: Any) -> HttpResponse | None:
    refusal = as_refusal(error)
    return plain_response(refusal) if refusal else None


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.page_not_found(request, exception)
    detail = (
        "There is no such route. Routes start with /api/v1, have no trailing slash, and are listed at /api/v1/docs."
    )
    return plain_response(NotFound(detail))


def server_error(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith("/api/"):
        return defaults.server_error(request)
    return plain_response(SERVER_ERROR)
