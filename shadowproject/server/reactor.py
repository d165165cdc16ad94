"""Runs daphne on one daemon thread. Twisted cannot restart, so the thread stays, and servers come and go as ports."""

import asyncio
import socket
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache
from typing import Any

from shadowproject.config import SetupError

_starting = threading.Lock()


def listen(host: str, port: int) -> tuple[int, Callable[[], None]]:
    """Start accepting connections. Returns the port, and the function that stops."""
    with _starting:
        server = _running_daphne()

    from twisted.internet import reactor
    from twisted.internet.error import CannotListenError
    from twisted.internet.threads import blockingCallFromThread

    from shadowproject.server.protocol import ConnectionFactory

    loop: Any = reactor
    factory = ConnectionFactory(server)
    try:
        address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0][4][0]
        listener: Any = blockingCallFromThread(loop, loop.listenTCP, port, factory, 1024, address)
    except (CannotListenError, OSError, OverflowError, UnicodeError) as error:
        reason = getattr(error, "socketError", error)
        raise SetupError(f"Cannot listen on {host} port {port}: {reason}. Choose another port or host.") from None

    def stop() -> None:
        blockingCallFromThread(loop, listener.stopListening)
        blockingCallFromThread(loop, factory.drop_connections)

    return listener.getHost().port, stop


@cache
def _running_daphne() -> Any:
    started: Future[Any] = Future()
    host_showwarning, host_policy = warnings.showwarning, asyncio.get_event_loop_policy()

    def run() -> None:
        try:
            from shadowproject.asgi import application
            from shadowproject.server.protocol import Daphne

            # On Windows, importing daphne replaces the policy with one that cannot start subprocesses.
            asyncio.set_event_loop_policy(host_policy)
            server = Daphne(application, ready=lambda: started.set_result(server))
            server.run()
        except BaseException as error:
            started.set_exception(error)

    threading.Thread(target=run, name="shadow-server", daemon=True).start()
    try:
        return started.result()
    finally:
        warnings.showwarning = host_showwarning  # Twisted's logging takes it over.
