"""The loop that claims tasks. It has a thread and an event loop of its own, which no handler can block."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from shadow_tasks.worker.attempt import Attempt, Lost, Station
from shadow_tasks.worker.authors import Author
from shadow_tasks.worker.faults import NodeFault, PassingFault, TaskFault, back_off
from shadow_tasks.worker.options import Options
from shadow_tasks.worker.outbox import Claim, kept_answers
from shadow_tasks.worker.server import Refusal, Server
from shadow_tasks.worker.transport import Unreachable

T = TypeVar("T")

POLL_SECONDS = 45
LONGEST_REST_SECONDS = 300
# With --once nobody is waiting for a server to return. The answer stays on disk for the next run.
ONCE_DELIVERY_SECONDS = 30

logger = logging.getLogger(__name__)


class Stopped(Exception):
    pass


class Node:
    def __init__(self, options: Options, author: Author, *, once: bool) -> None:
        self._options, self._author, self._once = options, author, once
        self._server = Server(options)
        self._attempts: set[asyncio.Task[None]] = set()
        self._stopping = asyncio.Event()
        self._released = False
        self._fault: BaseException | None = None
        self._faults_in_a_row = 0
        self._rest_until = 0.0
        self._all_delivered = True

    def stop(self, grace: float | None) -> None:
        """Claim no more. What is in hand has `grace` seconds to finish, or as long as it takes."""
        self._stopping.set()
        if grace is not None:
            asyncio.get_running_loop().call_later(grace, self._release_all)

    def _release_all(self) -> None:
        if not self._released:  # A second cancellation would interrupt the release itself.
            self._released = True
            for attempt in self._attempts:
                attempt.cancel()

    async def run(self) -> bool:
        """Whether every task that was taken ended in a submission."""
        try:
            with suppress(Stopped):
                await self._claim_tasks(await self._start())
        except BaseException as error:
            self._fault = self._fault or error
            self.stop(None if isinstance(error, NodeFault | PassingFault) else 0)
        if self._attempts:
            await asyncio.wait(self._attempts)
        await self._author.close()
        await self._server.close()
        if self._fault:
            raise self._fault
        return self._all_delivered

    async def _start(self) -> Station:
        options, author = self._options, self._author
        account = await self._patiently(lambda: self._server.get("/auth/me"))
        patience = ONCE_DELIVERY_SECONDS if self._once else None
        station = Station(options, self._server, author, options.state_dir / account["id"], patience)
        for kept, claim, answer in kept_answers(station.outbox):
            attempt = Attempt(station, claim)
            logger.info("%s Delivering the answer that was kept for %r.", attempt.label, claim.title)
            self._begin(attempt, attempt.deliver(answer, kept))
        await self._unless_stopped(self._check_model_at_start())
        roles = ", ".join(options.roles or account["roles"]) or "no role"
        logger.info("Signed in to %s as %s.", self._server.url, account["username"])
        logger.info("Waiting for the work of %s, with %s %s.", roles, author.provider, author.model)
        return station

    async def _check_model_at_start(self) -> None:
        for failures in range(1, self._options.retries + 1):
            try:
                return await self._author.check()
            except PassingFault as fault:
                logger.warning("%s Trying again.", fault)
                await asyncio.sleep(max(min(fault.retry_after, 60), back_off(failures, 0.5, 10)))
        await self._author.check()

    async def _claim_tasks(self, station: Station) -> None:
        body = station.poll_body() | {"wait": 0 if self._once else POLL_SECONDS}
        while True:
            while len(self._attempts) >= self._options.concurrency:
                await self._unless_stopped(asyncio.wait(self._attempts, return_when=asyncio.FIRST_COMPLETED))
            if self._rest_until:
                await self._unless_stopped(self._rest())
            offer = await self._patiently(lambda: self._server.post("/tasks/claim-next", body, POLL_SECONDS + 30))
            if offer:
                task = offer["task"]
                claim = Claim(task["id"], task["round"], task["title"], offer["claim_token"], offer["lease_seconds"])
                attempt = Attempt(station, claim)
                logger.info("%s Took %r (%s, round %d).", attempt.label, claim.title, task["kind"], claim.round)
                if self._stopping.is_set():
                    await attempt.give_back("The worker was stopped.")
                    return
                self._begin(attempt, attempt.run(offer))
            elif self._once:
                logger.info("No task is waiting.")
            if self._once:
                return

    async def _rest(self) -> None:
        """After a passing fault, so that a node whose model is down does not use up every task's attempts."""
        clock = asyncio.get_running_loop().time
        while self._rest_until:
            until = self._rest_until
            if until - clock() >= 2:
                logger.info("Claiming nothing for %.0f s.", until - clock())
            await asyncio.sleep(until - clock())
            try:
                await self._author.check()
            except PassingFault as fault:
                logger.warning("%s", fault)
                self._note_passing_fault(fault, longest=30)
            if self._rest_until == until:
                self._rest_until = 0

    def _note_passing_fault(self, fault: PassingFault, longest: float = LONGEST_REST_SECONDS) -> None:
        self._faults_in_a_row += 1
        rest = max(fault.retry_after, back_off(self._faults_in_a_row, 0.5, longest))
        self._rest_until = max(self._rest_until, asyncio.get_running_loop().time() + rest)

    def _begin(self, attempt: Attempt, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(self._see_through(attempt, work))
        self._attempts.add(task)
        task.add_done_callback(self._attempts.discard)

    async def _see_through(self, attempt: Attempt, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
            self._faults_in_a_row = 0
            return
        except PassingFault as fault:
            self._note_passing_fault(fault)
        except Lost as lost:
            logger.warning("%s %s", attempt.label, lost)
        except (TaskFault, asyncio.TimeoutError, asyncio.CancelledError):
            pass  # The attempt has said so.
        except Exception as error:
            self._fault = self._fault or error
            self.stop(None)
        self._all_delivered = False

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        """Waits for a server that is away. A refusal here is about the account or the settings."""
        failures = 0
        while True:
            try:
                result = await self._unless_stopped(call(), grace=0.25)
            except Refusal as refusal:
                raise NodeFault(str(refusal)) from None
            except Unreachable as error:
                if self._once:
                    raise PassingFault(str(error)) from None
                failures += 1
                if failures % 100 == 1:
                    logger.warning("%s Trying again until it answers.", error)
                pause = back_off(failures, 0.25, self._options.poll_interval)
                await self._unless_stopped(asyncio.sleep(max(error.retry_after, pause)))
            else:
                if failures:
                    logger.info("The server answers again.")
                return result

    async def _unless_stopped(self, work: Awaitable[T], grace: float = 0) -> T:
        """`grace` lets a claim that is already on its way arrive, so that it is released and not left to expire."""
        working, stopping = asyncio.ensure_future(work), asyncio.create_task(self._stopping.wait())
        try:
            if self._stopping.is_set():
                raise Stopped
            await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
            if not working.done() and not (await asyncio.wait([working], timeout=grace))[0]:
                raise Stopped
            return working.result()
        finally:
            working.cancel()
            stopping.cancel()
