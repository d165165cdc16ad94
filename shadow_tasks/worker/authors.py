"""Who writes the answer: a model, or the user's own handler."""

import asyncio
import copy
import inspect
import logging
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Protocol, TypeVar

from shadow_tasks.text import is_blank
from shadow_tasks.worker.answers import Answer, Deliverable, UnusableAnswer, outcome_of, without_reasoning
from shadow_tasks.worker.faults import Fault, PassingFault, TaskFault, describe
from shadow_tasks.worker.prompt import GIVING_UP, build_prompt, might_fit
from shadow_tasks.worker.providers import Provider

T = TypeVar("T")
Handler = Callable[[dict[str, Any]], Any]

# How long the caller's event loop may ignore an async handler before it counts as blocked.
BLOCKED_AFTER_SECONDS = 1
# Most servers report a refusal as an ordinary answer. These are its usual first words, in a short reply.
_REFUSAL = re.compile(
    r"((I[’']m|I am) (sorry|afraid)|sorry|I apologi[sz]e|unfortunately)?[,.]? ?(but )?(as an? (AI|language)[^,.]*, )?"
    r"I(?: can[’']t| cannot| won[’']t| will not|(?:[’']m| am) (?:unable|not able) to)"
    r" (help(?! but| \w+ing)|assist|comply|fulfill?|provide|do th(at|is)|continue|complete|create|write|generate|answer"
    r"|engage|review)\b|很?抱歉[，,]\s*我(无法|不能)(帮助|协助|提供|满足|完成)",
    re.IGNORECASE,
)
LONGEST_REFUSAL = 400

logger = logging.getLogger(__name__)


class Author(Protocol):
    provider: str
    model: str

    def wants(self, file: dict[str, Any]) -> bool: ...
    async def check(self) -> None: ...
    async def write(self, task: dict[str, Any], max_upload_bytes: int) -> Answer: ...
    async def close(self) -> None: ...


class ModelAuthor:
    def __init__(self, client: Provider) -> None:
        self.provider, self.model = client.options.provider, client.options.model
        self._client = client

    def wants(self, file: dict[str, Any]) -> bool:
        return might_fit(file)

    async def check(self) -> None:
        await self._client.check()

    async def close(self) -> None:
        await self._client.close()

    async def write(self, task: dict[str, Any], max_upload_bytes: int) -> Answer:
        try:
            return await self._ask(task)
        except UnusableAnswer as fault:
            logger.warning("%s Asking once more.", fault)
            return await self._ask(task)

    async def _ask(self, task: dict[str, Any]) -> Answer:
        reply = await self._client.complete(build_prompt(task, task["upstream_files"]))
        text = without_reasoning(reply.text)
        gave_up = text.lstrip("#*_ ").upper().startswith(GIVING_UP.rstrip(":"))
        if gave_up or (len(text) <= LONGEST_REFUSAL and _REFUSAL.match(text)):
            raise TaskFault(f"The model did not do the task. It said: {text[:2000]}")
        tokens = {"input_tokens": reply.input_tokens, "output_tokens": reply.output_tokens}
        return Answer(text, outcome_of(text, task["kind"]), provenance=tokens)


class HandlerCrashed(PassingFault):
    """Not tried again within the attempt, because a handler may have had effects before it raised."""


class HandlerAuthor:
    """A sync handler gets a thread. An async one runs on the caller's loop, where its clients and queues live."""

    provider = "handler"

    def __init__(self, handler: Handler, model: str, callers_loop: asyncio.AbstractEventLoop) -> None:
        named = handler if hasattr(handler, "__qualname__") else type(handler)
        self.model = model or f"{named.__module__}:{named.__qualname__}"[:255]
        self._handler, self._callers_loop = handler, callers_loop

    def wants(self, file: dict[str, Any]) -> bool:
        return True

    async def check(self) -> None:
        """There is nothing to ask a handler before its first task."""

    async def close(self) -> None:
        """The handler's resources are its own."""

    async def write(self, task: dict[str, Any], max_upload_bytes: int) -> Answer:
        given = copy.deepcopy(task)
        if inspect.iscoroutinefunction(self._handler):
            made = await self._await(lambda: self._handler(given))
        else:
            made = await asyncio.wrap_future(in_thread(_guarded, self._handler, given))
            if inspect.isawaitable(pending := made):
                made = await self._await(lambda: pending)
        if isinstance(made, str):
            made = Deliverable(made)
        if not isinstance(made, Deliverable) or not isinstance(made.text, str):
            kind = type(made.text if isinstance(made, Deliverable) else made).__name__
            raise TaskFault(f"The handler returned {kind}. It must return text, or a Deliverable with text.")
        if is_blank(made.text):
            raise TaskFault("The handler returned blank text.")
        files = await asyncio.to_thread(_read_files, made, max_upload_bytes) if made.files else []
        tokens = {"input_tokens": made.input_tokens, "output_tokens": made.output_tokens}
        outcome = made.outcome or outcome_of(made.text, task["kind"])
        return Answer(made.text, outcome, files, list(made.delegations), tokens)

    async def _await(self, call: Callable[[], Any]) -> Any:
        turn = threading.Lock()  # Taken by whichever loop runs the handler, so that only one does.

        async def run() -> Any:
            try:
                return await call()
            except (Fault, asyncio.CancelledError):
                raise
            except (Exception, SystemExit) as error:
                raise _crashed(error) from None

        async def run_if_first() -> Any:
            return await run() if turn.acquire(blocking=False) else None

        async def run_on(loop: asyncio.AbstractEventLoop, coroutine: Any) -> Any:
            result = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(coroutine, loop))
            try:
                await asyncio.wait([result])
            finally:
                result.cancel()
            if result.cancelled() or isinstance(result.exception(), KeyboardInterrupt):
                # The program is probably closing its loop. If so the task is about to be released, which is no attempt.
                await asyncio.sleep(BLOCKED_AFTER_SECONDS)
                raise HandlerCrashed("The handler was interrupted.")
            return result.result()

        first = asyncio.ensure_future(run_on(self._callers_loop, run_if_first()))
        try:
            await asyncio.wait([first], timeout=BLOCKED_AFTER_SECONDS)
            if not turn.acquire(blocking=False):
                return await first
        finally:
            first.cancel()
        logger.warning("Something blocks the event loop, so this task's handler gets a loop of its own.")
        spare = asyncio.new_event_loop()
        in_thread(spare.run_forever).add_done_callback(lambda _: spare.close())
        try:
            return await run_on(spare, run())
        finally:
            spare.call_soon_threadsafe(spare.call_later, BLOCKED_AFTER_SECONDS, spare.stop)


def in_thread(function: Callable[..., T], *args: Any) -> "Future[T]":
    """A daemon thread, so that a handler that never returns cannot keep the process alive."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(function(*args))
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, name="shadow-worker", daemon=True).start()
    return result


def _guarded(handler: Handler, task: dict[str, Any]) -> Any:
    try:
        return handler(task)
    except Fault:
        raise
    except BaseException as error:
        raise _crashed(error) from None


def _crashed(error: BaseException) -> HandlerCrashed:
    logger.error("The handler raised an exception.", exc_info=error)
    return HandlerCrashed(f"The handler raised {describe(error)}")


def _read_files(made: Deliverable, most_bytes: int) -> list[tuple[str, bytes]]:
    try:
        if isinstance(made.files, Mapping):
            contents = {name: data.encode() if isinstance(data, str) else data for name, data in made.files.items()}
            return [(str(name), memoryview(data).tobytes()) for name, data in contents.items()]
        if isinstance(made.files, str | Path):
            raise TypeError("give a list of paths, or a dict of contents by name")
        paths = [Path(file) for file in made.files]
        if sum(path.stat().st_size for path in paths) > most_bytes:
            raise TaskFault(f"The handler's files are over the server's limit of {most_bytes >> 20} MB.")
        return [(path.name, path.read_bytes()) for path in paths]
    except (OSError, TypeError, ValueError) as error:
        raise TaskFault(f"Cannot read the handler's files: {error}") from None
