"""The queue's WebSocket. The token comes in the first message, so that it is in no URL and no log."""

import asyncio
import time
from contextlib import suppress
from functools import cache
from typing import Any

import orjson
from autobahn.exception import Disconnected
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.routing import URLRouter
from django.urls import path, re_path

from shadow_tasks.realtime.audience import Audience, Close, Notice, Ready

SECONDS_TO_AUTHENTICATE = 5


class QueueSocket(AsyncWebsocketConsumer):
    has_spoken = ended = False
    countdown: "asyncio.Task[None] | None" = None

    async def connect(self) -> None:
        await self.accept()
        self.close_after(SECONDS_TO_AUTHENTICATE, Close.TOO_SLOW)

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        token = None if self.has_spoken else _token_in(text_data or "")
        self.has_spoken = True
        if token is None:
            await self.tell(Close.BAD_MESSAGE)
        else:
            self.stop_countdown()
            _audience(asyncio.get_running_loop()).join(self, token)

    async def disconnect(self, code: int) -> None:
        self.ended = True
        self.stop_countdown()
        _audience(asyncio.get_running_loop()).leave(self)

    async def tell(self, notice: Notice) -> None:
        if self.ended:
            return
        with suppress(Disconnected):  # The client has begun to close.
            if isinstance(notice, str):
                await self.send(notice)
            elif isinstance(notice, Ready):
                if notice.expires_at:
                    self.close_after(notice.expires_at - time.time(), Close.NOT_SIGNED_IN)
                await self.send('{"type":"ready"}')
            else:
                self.ended = True
                await self.close(notice.value)

    def close_after(self, seconds: float, why: Close) -> None:
        async def wait_and_close() -> None:
            await asyncio.sleep(seconds)
            await self.tell(why)

        self.countdown = asyncio.create_task(wait_and_close())

    def stop_countdown(self) -> None:
        if self.countdown:
            self.countdown.cancel()


def _token_in(text: str) -> str | None:
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(text):
            case {"type": "authenticate", "token": str(token)}:
                return token
    return None


@cache
def _audience(loop: asyncio.AbstractEventLoop) -> Audience[QueueSocket]:
    """Sends straight to each socket. A channel layer would add a hop for each, and drops messages when it is full."""

    async def tell_all(notices: list[tuple[QueueSocket, Notice]]) -> None:
        for socket, notice in notices:
            await socket.tell(notice)

    def deliver(notices: list[tuple[QueueSocket, Notice]]) -> None:
        asyncio.run_coroutine_threadsafe(tell_all(notices), loop)

    return Audience(deliver)


class NoSuchSocket(AsyncWebsocketConsumer):
    async def connect(self) -> None:
        await self.close()


_routes: list[Any] = [path("ws/v1/queue", QueueSocket.as_asgi()), re_path("", NoSuchSocket.as_asgi())]
application = URLRouter(_routes)
