"""Runs Django's WSGI handler on a few long-lived threads.

Django's ASGI handler starts a thread and a database connection for each request, which triples the cost of one.
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from io import SEEK_END
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

from django.core.handlers.wsgi import WSGIHandler

T = TypeVar("T")
Scope = dict[str, Any]
Receive = Callable[[], Awaitable[dict[str, Any]]]
Send = Callable[[dict[str, Any]], Awaitable[None]]

BODY = "shadow.body"  # The scope's key for the request body, a seekable file.
THREADS = 8

_threads = ThreadPoolExecutor(THREADS, thread_name_prefix="shadow-request")
_django = WSGIHandler()


@dataclass
class Answer:
    status: int
    headers: list[tuple[bytes, bytes]]
    response: Any  # Django's response object.


def in_pool(function: Callable[..., T], *args: Any) -> "asyncio.Future[T]":
    return asyncio.get_running_loop().run_in_executor(_threads, function, *args)


async def serve_http(scope: Scope, send: Send) -> None:
    with scope.pop(BODY) as body:
        answer = await in_pool(call_django, scope, body)
    await send_answer(answer, send)


def call_django(scope: Scope, body: Any) -> Answer:
    answer = Answer(500, [], None)

    def start_response(status: str, headers: list[tuple[str, str]], *_: Any) -> Any:
        answer.status = int(status[:3])
        answer.headers = [(name.encode("latin-1"), value.strip().encode("latin-1")) for name, value in headers]

    answer.response = _django(_environ(scope, body), start_response)
    response = answer.response
    if not response.streaming:
        if "Content-Length" not in response and answer.status not in (204, 304):
            answer.headers.append((b"Content-Length", b"%d" % len(response.content)))
        response.close()
    return answer


async def send_answer(answer: Answer, send: Send) -> None:
    await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
    if not answer.response.streaming:
        await send({"type": "http.response.body", "body": answer.response.content})
        return
    answer.response.block_size = 256 * 1024
    chunks = _read(answer.response)
    try:
        with suppress(ConnectionAbortedError):
            while (chunk := await in_pool(next, chunks, None)) is not None:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
    finally:
        await in_pool(chunks.close)


def _read(response: Any) -> Generator[bytes, None, None]:
    with closing(response):
        yield from response


def _environ(scope: Scope, body: Any) -> dict[str, Any]:
    environ: dict[str, Any] = {}
    for raw_name, raw_value in scope["headers"]:
        name, value = "HTTP_" + raw_name.decode("latin-1").upper().replace("-", "_"), raw_value.decode("latin-1")
        environ[name] = f"{environ[name]},{value}" if name in environ else value
    length = body.seek(0, SEEK_END)
    body.seek(0)
    return environ | {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "CONTENT_TYPE": environ.pop("HTTP_CONTENT_TYPE", ""),
        "CONTENT_LENGTH": str(length),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "REMOTE_ADDR": scope["client"][0],
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.input": body,
        "wsgi.errors": sys.stderr,
    }
