"""Starts and stops the web server, in its own process or inside a host program."""

import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass

from django.conf import settings

from shadowproject.boot import boot

# A server runs until it is stopped, even if the caller drops its result.
_running: set[ExitStack] = set()


@dataclass(frozen=True)
class RunningServer:
    """A listening server. Call `stop()`, or use it as a context manager."""

    url: str
    port: int
    stop: Callable[[], None]

    def __enter__(self) -> "RunningServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def start_server_in_thread(port: int | None = None, host: str | None = None) -> RunningServer:
    """Serve on a background thread, and return once listening. Port 0 picks a free one."""
    boot()
    # A thread of its own, because the caller may be on an event loop, where Django refuses database calls.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(
            _start, host or settings.SHADOW_API_HOST, settings.SHADOW_API_PORT if port is None else port
        ).result()


def _start(host: str, port: int) -> RunningServer:
    from django.db import connection

    from opc_bridge.openopc.watch import WATCH_SECONDS, watch_engine_home
    from shadow_tasks import links
    from shadow_tasks.accounts.account_links import issue_setup_token
    from shadow_tasks.ops import housekeeping
    from shadow_tasks.tasks.claims import extend_leases
    from shadowproject.server.reactor import listen

    with ExitStack() as started, closing(connection):
        extend_leases()
        port, stop_listening = listen(host, port)
        started.callback(stop_listening)
        name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        links.remember_server_url(url if name == host else f"http://{socket.gethostname()}:{port}")
        started.enter_context(housekeeping.running((watch_engine_home, WATCH_SECONDS)))
        print(f"OpenOPC Shadow is listening on {url}", flush=True)
        if token := issue_setup_token():
            link = f"{settings.SHADOW_PUBLIC_URL or url}/setup?token={token}"
            print(f"Create the first administrator (works once): {link}", flush=True)
        if connection.vendor == "postgresql" and not settings.SHADOW_JWT_SECRET:
            print("Servers that share this database must also share SHADOW_JWT_SECRET, which is not set.", flush=True)
        running = started.pop_all()
    _running.add(running)
    running.callback(_running.discard, running)
    return RunningServer(url, port, running.close)
