"""Our changes to daphne: refuse a large body before reading it, keep bodies out of memory, and pace downloads."""

# daphne.server installs Twisted's asyncio reactor, so it must be the first of these imports.
from daphne.server import Server  # isort: skip

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from io import BytesIO
from typing import Any
from weakref import WeakSet

import orjson
from daphne.http_protocol import HTTPFactory, WebRequest

from shadow_tasks import limits
from shadow_tasks.accounts.tokens import authenticate
from shadow_tasks.errors import NotSignedIn, Refused, TooLarge
from shadowproject.server.pool import BODY, in_pool

# A client that is still sending sees the refusal only if the connection stays open for a moment.
LINGER_SECONDS = 30
IDLE_SECONDS = 120


class GuardedRequest(WebRequest):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._parsePOSTFormSubmission = False  # Twisted would parse every form in memory, for nobody to read.
        self.received = 0
        self.refused = self.complete = False
        self.sender_check: asyncio.Future[Any] | None = None
        self.writable: asyncio.Event | None = None

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self.admit(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self.received += len(data)
        self.admit(self.received)
        if not self.refused:
            try:
                super().handleContentChunk(data)
            except OSError as error:
                self.refuse(Refused(f"The server cannot store this upload: {error.strerror}.", "storage", 503))

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        self.complete = True
        if not self.refused:
            super().requestReceived(command, path, version)

    def admit(self, size: int) -> None:
        if size <= limits.ANONYMOUS_BODY_BYTES or self.refused:
            return
        if size > limits.largest_body():
            self.refuse(TooLarge(f"The request is too large. {limits.describe_submission()}"))
        elif not (credentials := self.getHeader("authorization")):
            self.refuse(TooLarge(f"Without a token, a request may hold {limits.ANONYMOUS_BODY_BYTES // limits.MB} MB."))
        elif self.sender_check is None:
            self.transport.pauseProducing()
            self.sender_check = in_pool(authenticate, credentials.partition(" ")[2].strip())
            self.sender_check.add_done_callback(self.sender_checked)

    def sender_checked(self, check: "asyncio.Future[Any]") -> None:
        error = check.exception()
        if self.channel is None or self.transport is None:
            return
        if isinstance(error, NotSignedIn) and not self.complete and not self.refused:
            self.refuse(error)
        self.transport.resumeProducing()

    def refuse(self, error: Refused) -> None:
        self.refused = True
        self.requestHeaders.removeHeader(b"expect")
        self.channel.dataReceived = lambda data: None
        body = orjson.dumps({"detail": error.detail, "code": error.code})
        head = (
            f"HTTP/1.1 {error.status} {HTTPStatus(error.status).phrase}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
        )
        self.transport.write(head.encode() + body)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.transport.abortConnection)

    async def wait_until_writable(self) -> None:
        if self.writable is None:
            self.writable = asyncio.Event()
            self.writable.set()
            self.registerProducer(self, streaming=True)
        try:
            await asyncio.wait_for(self.writable.wait(), IDLE_SECONDS)
        except asyncio.TimeoutError:
            self.transport.abortConnection()
        if self.channel is None or not self.writable.is_set():
            raise ConnectionAbortedError

    def pauseProducing(self) -> None:
        if self.writable:
            self.writable.clear()

    def resumeProducing(self) -> None:
        if self.writable:
            self.writable.set()

    stopProducing = resumeProducing

    def connectionLost(self, reason: Any) -> None:
        super().connectionLost(reason)
        self.resumeProducing()

    def finish(self) -> None:
        if self.writable:
            self.unregisterProducer()
        super().finish()


class ConnectionFactory(HTTPFactory):
    def __init__(self, server: Server) -> None:
        super().__init__(server)
        self.timeOut = IDLE_SECONDS
        self.transports: WeakSet[Any] = WeakSet()

    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = self.new_request
        return protocol

    def new_request(self, channel: Any, *args: Any, **kwargs: Any) -> GuardedRequest:
        if channel.transport not in self.transports:
            self.transports.add(channel.transport)
            channel.transport.setTcpNoDelay(True)
        return GuardedRequest(channel, *args, **kwargs)

    def log(self, request: Any) -> None:
        """Twisted would format an access line for every request, and daphne would throw it away."""

    def drop_connections(self) -> None:
        for transport in list(self.transports):
            if transport.connected:
                transport.abortConnection()


class Daphne(Server):
    def __init__(self, application: Any, ready: Callable[[], None]) -> None:
        # daphne insists on an endpoint here; `listen` opens the ports instead.
        super().__init__(
            application,
            endpoints=["none"],
            signal_handlers=False,
            ready_callable=ready,
            server_name="shadow",
            websocket_max_message_size=limits.SOCKET_MESSAGE_BYTES,
            websocket_max_frame_size=limits.SOCKET_MESSAGE_BYTES,
        )
        self.endpoints: list[str] = []

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        if scope["type"] == "http":
            # Hand over the spooled body itself; daphne would copy all of it into a queue in memory.
            scope[BODY], protocol.content = protocol.content, BytesIO()
        return super().create_application(protocol, scope)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if message.get("more_body"):
            if protocol.channel is None:
                raise ConnectionAbortedError
            await protocol.wait_until_writable()
        await super().handle_reply(protocol, message)
