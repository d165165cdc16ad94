"""Serves plain HTTP requests from long-lived threads.

Django's ASGI handler starts a thread and a database connection for each request, which triples the cost of one.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import IO, Any, TypeVar

from shadowproject.server.handlers import respond, respond_together
from shadowproject.server.threads import Threads

T = TypeVar("T")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

BODY = "shadow.body"  # The scope's key for the request body, a seekable file.
# Quick writes that touch only the database, and so may share a transaction.
SMALL_WRITE = re.compile(r"/api/v1/tasks(/claim-next|/[^/]+/(claim|submit|heartbeat|unclaim))?")

_threads = Threads(respond_together)


def in_pool(function: Callable[..., T], *args: Any) -> "asyncio.Future[T]":
    return _threads.submit(partial(function, *args))


def ask_django(scope: Scope, body: IO[bytes]) -> "asyncio.Future[Any]":
    """Django's response to a request. It may be asked more than once."""
    small_write = (
        scope["method"] == "POST"
        and SMALL_WRITE.fullmatch(scope["path"])
        and isinstance(body, BytesIO)  # Twisted keeps a body in memory only if it is under 100 kB.
        and not any(name == b"content-type" and b"multipart" in value.lower() for name, value in scope["headers"])
    )
    return _threads.submit(partial(respond, scope, body), grouped=bool(small_write))


async def serve_http(scope: Scope, send: Send) -> None:
    body = scope.pop(BODY)
    response = await ask_django(scope, body)
    body.close()  # Not on cancellation: a submit whose sender has gone is still carried out.
    await send_response(response, send, headers_only=scope["method"] == "HEAD")


async def send_response(response: Any, send: Send, *, headers_only: bool = False) -> None:
    if not response.streaming and response.status_code not in (204, 304):
        response.setdefault("Content-Length", len(response.content))
    headers = [(name.encode(), value.encode("latin-1")) for name, value in response.items()]
    headers += [(b"Set-Cookie", cookie.OutputString().encode()) for cookie in response.cookies.values()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if not response.streaming:
        await send({"type": "http.response.body", "body": b"" if headers_only else response.content})
        return
    response.block_size = 256 * 1024
    chunks = iter(() if headers_only else response)
    try:
        with suppress(ConnectionAbortedError):
            while (chunk := await in_pool(next, chunks, None)) is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
    finally:
        await in_pool(response.close)
