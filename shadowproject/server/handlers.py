"""Turns an ASGI request into Django's response, on the calling thread."""

import logging
import sys
import time
from collections.abc import Callable
from io import SEEK_END
from ipaddress import ip_address
from typing import Any
from urllib.parse import unquote_to_bytes

from django.conf import settings
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from django.db import Error, connection
from django.http import HttpResponseBase
from django.middleware.security import SecurityMiddleware

from shadow_tasks.api.exceptions import SERVER_ERROR, as_refusal, plain_response
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Invalid, Unavailable
from shadow_tasks.ops.metrics import REQUEST_SECONDS

# A park may be waiting for the write lock.
LONGEST_SHARED_SECONDS = 0.01

logger = logging.getLogger(__name__)


class ApiHandler(WSGIHandler):
    """The API uses tokens, so it skips the middleware for sessions, CSRF, messages and static files."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        views = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]
        self._middleware_chain = SecurityMiddleware(views)


_api, _pages = ApiHandler(), WSGIHandler()


def respond(scope: dict[str, Any], body: Any) -> HttpResponseBase:
    """Django's request signals are not sent: their only use here would be to close a connection that we keep."""
    is_api = scope["path"].startswith("/api/")
    try:
        started, request = time.perf_counter(), WSGIRequest(_environ(scope, body))
    except (LookupError, ValueError):
        return plain_response(Invalid("The request's Content-Type header cannot be read."))
    response = (_api if is_api else _pages).get_response(request)
    route = request.resolver_match.route if request.resolver_match else "other"
    REQUEST_SECONDS.labels(route, response.status_code).observe(time.perf_counter() - started)
    if is_api:
        response.setdefault("Cache-Control", "no-store")
    if response.status_code >= 500 and not connection.in_atomic_block:
        connection.close()  # It may be what failed. The next request opens a new one.
    return response


class _Spoiled(Exception):
    pass


def respond_together(calls: list[Callable[[], HttpResponseBase]]) -> list[HttpResponseBase]:
    """Answer several small writes in one transaction, and so with one sync of the disk. None is answered before it.

    Each action still has a savepoint of its own, so a refusal undoes nothing of its neighbours.
    """
    answered: list[HttpResponseBase] = []
    while len(waiting := calls[len(answered) :]) > 1:
        try:
            answered += _commit_some(waiting)
        except (Error, Unavailable) as error:
            connection.close()
            if refusal := as_refusal(error):
                return answered + [plain_response(refusal) for _ in waiting]
            break
        except Exception:
            break  # All is undone. Alone, only the one at fault fails.
    return answered + [_alone(call) for call in waiting]


def _commit_some(calls: list[Callable[[], HttpResponseBase]]) -> list[HttpResponseBase]:
    responses = []
    with writing():
        give_way = time.perf_counter() + LONGEST_SHARED_SECONDS
        for call in calls:
            responses.append(call())
            if connection.needs_rollback or responses[-1].status_code >= 500:
                raise _Spoiled
            if time.perf_counter() > give_way:
                break
    return responses


def _alone(call: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    try:
        return call()
    except Exception:
        logger.exception("A request failed outside Django")
        return plain_response(SERVER_ERROR)


def _environ(scope: dict[str, Any], body: Any) -> dict[str, Any]:
    environ: dict[str, Any] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_"), raw_value.decode("latin-1")
        environ[name] = f"{environ[name]},{value}" if name in environ else value
    address, scheme = scope["client"][0].removeprefix("::ffff:"), scope["scheme"]
    if any(ip_address(address) in network for network in settings.SHADOW_TRUSTED_PROXIES):
        # The proxy wrote the last entry; a client can write any before it.
        address = environ.get("HTTP_X_FORWARDED_FOR", address).rpartition(",")[2].strip()[:64]
        scheme = "https" if environ.get("HTTP_X_FORWARDED_PROTO") == "https" else scheme
    length = body.seek(0, SEEK_END)
    body.seek(0)
    return environ | {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "CONTENT_TYPE": environ.get("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(length),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "REMOTE_ADDR": address,
        "wsgi.url_scheme": scheme,
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
