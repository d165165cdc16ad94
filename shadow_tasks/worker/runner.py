"""ShadowWorker: the public face of a node."""

import asyncio
import signal
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from shadow_tasks.worker.authors import Author, Handler, HandlerAuthor, ModelAuthor, in_thread
from shadow_tasks.worker.faults import NodeFault
from shadow_tasks.worker.node import Node
from shadow_tasks.worker.options import DEFAULT_KINDS, ModelOptions, Options, variable, web_address
from shadow_tasks.worker.providers import make_provider

RELEASE_SECONDS = 10

_running: dict["ShadowWorker", "Future[bool]"] = {}


class ShadowWorker:
    """Holds roles with a model or with `custom_handler`. Settings that cannot work raise NodeFault at once."""

    def __init__(
        self,
        server_url: str | None = None,
        username: str | None = None,
        password: str | None = None,
        role: str | Sequence[str] | None = None,
        provider: str = "ollama",
        model: str | None = None,
        api_key: str | None = None,
        api_base: str | None = None,
        poll_interval: float = 3.0,
        custom_handler: Handler | None = None,
        *,
        token: str | None = None,
        kinds: Sequence[str] = DEFAULT_KINDS,
        name: str | None = None,
        concurrency: int = 1,
        retries: int = 3,
        timeout: float = 3600,
        stall_timeout: float = 300,
        max_tokens: int | None = None,
        max_tokens_field: str | None = None,
        context_window: int | None = None,
        state_dir: str | Path | None = None,
    ) -> None:
        server_url = server_url or variable("SHADOW_SERVER_URL") or "http://127.0.0.1:8800"
        state_dir = state_dir or variable("SHADOW_WORKER_STATE_DIR") or "~/.openopc-shadow/worker"
        # An account that is named outright beats a token in the environment, which may be another account's.
        by_password = password or (username and variable("SHADOW_WORKER_PASSWORD"))
        self._options = Options(
            server_url=web_address(server_url, "--server-url").removesuffix("/api/v1"),
            username=username or variable("SHADOW_WORKER_USERNAME"),
            password=password or variable("SHADOW_WORKER_PASSWORD", strip=False),
            token=(token or "").strip() or ("" if by_password else variable("SHADOW_WORKER_TOKEN")),
            roles=tuple(one.strip() for one in ([role] if isinstance(role, str) else role or ())),
            kinds=tuple(dict.fromkeys(kinds)),
            name=name or socket.gethostname(),
            concurrency=concurrency,
            poll_interval=poll_interval,
            retries=retries,
            timeout=timeout,
            state_dir=Path(state_dir).expanduser().absolute(),
        )
        self._model = ModelOptions(
            provider=provider.strip().lower(),
            model=(model or "").strip(),
            api_key=(api_key or "").strip(),
            api_base=(api_base or "").strip(),
            max_tokens=max_tokens,
            max_tokens_field=max_tokens_field,
            context_window=context_window,
            stall_timeout=stall_timeout,
        )
        self._handler = custom_handler
        if custom_handler is None:
            if "delegate" in kinds:
                raise NodeFault("A model cannot delegate work. Only a handler may take that kind of task.")
            make_provider(self._model)
        elif not callable(custom_handler):
            raise NodeFault(f"The handler must be a function, not {type(custom_handler).__name__}.")
        self._stop_requests: list[float | None] = []
        self._stop_node: Callable[[float | None], object] | None = None

    async def run_forever(self) -> None:
        """Until `stop()`. Cancelling it releases the tasks in hand. Raises NodeFault if this node cannot go on."""
        await self._run(once=False)

    async def run_once(self) -> bool:
        """Do one task, if one is waiting. False if a task was taken and did not end in a submission."""
        return await self._run(once=True)

    def stop(self, grace: float | None = None) -> None:
        """Claim no more, and finish the tasks in hand; after `grace` seconds, release them. Safe on any thread."""
        self._stop_requests.append(grace)
        if stop_node := self._stop_node:
            with suppress(RuntimeError):  # It has just ended.
                stop_node(grace)

    def start(self, handlers_loop: asyncio.AbstractEventLoop, *, once: bool = False) -> "Future[bool]":
        """Run on a background thread. An async handler runs on `handlers_loop`."""
        if self in _running:
            raise RuntimeError("This worker is already running. Raise its concurrency, or make another.")
        finished = _running[self] = in_thread(asyncio.run, self._run_node(handlers_loop, once))
        finished.add_done_callback(lambda _: _running.pop(self))
        return finished

    async def _run(self, *, once: bool) -> bool:
        with _releasing_on_sigterm():
            finished = asyncio.wrap_future(self.start(asyncio.get_running_loop(), once=once))
            try:
                return await asyncio.shield(finished)
            except asyncio.CancelledError:
                self.stop(grace=0)
                await asyncio.wait([finished], timeout=RELEASE_SECONDS)
                raise

    async def _run_node(self, handlers_loop: asyncio.AbstractEventLoop, once: bool) -> bool:
        author: Author
        if self._handler is not None:
            author = HandlerAuthor(self._handler, self._model.model, handlers_loop)
        else:
            author = ModelAuthor(make_provider(self._model))
        node, loop = Node(self._options, author, once=once), asyncio.get_running_loop()
        self._stop_node = lambda grace: loop.call_soon_threadsafe(node.stop, grace)
        for grace in list(self._stop_requests):
            node.stop(grace)
        try:
            return await node.run()
        finally:
            self._stop_node = None
            self._stop_requests.clear()


@contextmanager
def _releasing_on_sigterm() -> Iterator[None]:
    """Only where the program has no handler of its own. It still dies of the signal, once its tasks are released."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, _release_and_die)
    try:
        yield
    finally:
        others_run = any(not finished.done() for finished in list(_running.values()))
        if on_main_thread and not others_run and signal.getsignal(signal.SIGTERM) is _release_and_die:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _release_and_die(*_: Any) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    running = dict(_running)
    for worker in running:
        worker.stop(grace=0)
    wait(running.values(), RELEASE_SECONDS)
    signal.raise_signal(signal.SIGTERM)
