"""One claim, from the moment it is taken until the server has the answer or the task back."""

import asyncio
import logging
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import orjson

from shadow_tasks.text import is_blank, storable
from shadow_tasks.worker import upstream
from shadow_tasks.worker.answers import Answer
from shadow_tasks.worker.authors import Author, HandlerCrashed
from shadow_tasks.worker.faults import Fault, NodeFault, PassingFault, TaskFault, back_off, describe
from shadow_tasks.worker.options import Options
from shadow_tasks.worker.outbox import Claim, Kept
from shadow_tasks.worker.server import Refusal, Server
from shadow_tasks.worker.transport import Unreachable

T = TypeVar("T")

# A provider that asks for a longer pause gets it, but the task goes back to the queue meanwhile.
LONGEST_RETRY_SECONDS = 120
# An answer is written to disk when its delivery fails, or takes longer than this.
KEEP_AFTER_SECONDS = 1
PARTING_SECONDS = 3
LONGEST_REASON = 4000

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Station:
    """What the attempts of one node share."""

    options: Options
    server: Server
    author: Author
    outbox: Path
    # How long to try to deliver an answer. None means until the server is back.
    delivery_seconds: float | None

    def poll_body(self) -> dict[str, Any]:
        options, author = self.options, self.author
        node = {"machine": options.name, "provider": author.provider, "model": author.model}
        return {"roles": options.roles, "kinds": options.kinds, **node}


class Lost(Exception):
    """The task was cancelled, or is no longer this node's."""


class Attempt:
    def __init__(self, station: Station, claim: Claim) -> None:
        self.station, self.claim = station, claim
        self.label = f"[{claim.task_id[:8]}]"
        self._renewing = asyncio.Lock()

    async def run(self, offer: dict[str, Any]) -> None:
        """Raises the Fault, once the server knows of it, or Lost. Cancelling this releases the task."""
        try:
            answer = await self._write_while_held(offer)
        except asyncio.CancelledError:
            await self.give_back("The worker was stopped.")
            raise
        except NodeFault as fault:
            await self.give_back(str(fault))
            raise
        except Fault as fault:
            await self._fail(str(fault), retry=isinstance(fault, PassingFault))
            raise
        await self.deliver(answer, Kept.new(self.station.outbox, self.claim))

    async def _write_while_held(self, offer: dict[str, Any]) -> Answer:
        writing, holding = asyncio.create_task(self._write(offer)), asyncio.create_task(self._hold())
        try:
            await asyncio.wait([writing, holding], return_when=asyncio.FIRST_COMPLETED)
            if not writing.done():
                await holding
            return writing.result()
        finally:
            await _stop(writing, holding)

    async def _hold(self) -> None:
        """Ends only by raising."""
        pause = self.claim.lease_seconds / 3
        while True:
            await asyncio.sleep(pause)
            try:
                await self._renew()
                pause = self.claim.lease_seconds / 3
            except Unreachable as error:
                logger.debug("%s No heartbeat. %s", self.label, error)
                pause = min(self.claim.lease_seconds / 6, self.station.options.poll_interval)

    async def _renew(self) -> None:
        """If the lease ran out and nobody else has the round, take it again, and the work in hand still counts."""
        claim, server = self.claim, self.station.server
        async with self._renewing:
            try:
                await self._tell("heartbeat", timeout=max(claim.lease_seconds / 3, PARTING_SECONDS))
                return
            except Refusal as refusal:
                lost = Lost(str(refusal))
                if refusal.code != "stale_claim":
                    raise lost from None
            again = self.station.poll_body() | {"task_id": claim.task_id, "round": claim.round}
            try:
                offer = await server.post("/tasks/claim-next", again)
            except Refusal:
                raise lost from None
            if offer is None:
                raise lost
            claim.token = offer["claim_token"]
            logger.info("%s The lease had run out. Took the task again.", self.label)

    async def _write(self, offer: dict[str, Any]) -> Answer:
        options, author, started = self.station.options, self.station.author, time.monotonic()
        with ExitStack() as cleanup:
            try:
                task = await self._until_reached(lambda: self._whole_task(offer, cleanup))
                answer = await self._write_with_retries(task, offer["max_upload_bytes"])
            except Fault:
                raise
            except Exception as error:
                logger.exception("%s Unexpected error.", self.label)
                raise PassingFault(f"The worker hit an unexpected error: {describe(error)}") from None
        answer.provenance |= {"machine": options.name, "provider": author.provider, "model": author.model}
        answer.provenance["duration_ms"] = round((time.monotonic() - started) * 1000)
        try:
            orjson.dumps(self._fields(answer) | {"files": [name for name, _ in answer.files]})
        except TypeError as error:
            raise TaskFault(f"The answer cannot be sent: {error}.") from None
        return answer

    async def _whole_task(self, offer: dict[str, Any], cleanup: ExitStack) -> dict[str, Any]:
        server = self.station.server
        ancestors, files = await upstream.with_all_files(server, self.claim.task_id, offer["ancestors"]), []
        if any(ancestor["artifacts"] for ancestor in ancestors):
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="shadow-", ignore_cleanup_errors=True))
            files = await upstream.download_files(server, ancestors, Path(folder), self.station.author.wants)
        return {**offer["task"], "ancestors": ancestors, "upstream_files": files}

    async def _until_reached(self, call: Callable[[], Awaitable[T]]) -> T:
        """For one lease's length, after which a fault may be the task's: say, a file that the storage has lost."""
        give_up, failures = time.monotonic() + self.claim.lease_seconds, 0
        while True:
            try:
                return await call()
            except Unreachable as error:
                if time.monotonic() > give_up:
                    raise PassingFault(str(error)) from None
                failures += 1
                await asyncio.sleep(back_off(failures, 0.25, self.station.options.poll_interval))

    async def _write_with_retries(self, task: dict[str, Any], max_upload_bytes: int) -> Answer:
        options, failures = self.station.options, 0
        while True:
            try:
                return await asyncio.wait_for(self.station.author.write(task, max_upload_bytes), options.timeout)
            except asyncio.TimeoutError:
                raise PassingFault(f"There was no answer within {options.timeout:g} s.") from None
            except PassingFault as fault:
                failures += 1
                last_try = failures > options.retries or fault.retry_after > LONGEST_RETRY_SECONDS
                if last_try or isinstance(fault, HandlerCrashed):
                    raise
                pause = max(fault.retry_after, back_off(failures, 1, 60))
                logger.warning("%s %s Trying again in %.0f s.", self.label, fault, pause)
                await asyncio.sleep(pause)

    async def deliver(self, answer: Answer, kept: Kept) -> None:
        """Tries for as long as the server is away. However this ends, the server or the disk has the answer."""
        sending, holding = asyncio.create_task(self._send(answer, kept)), asyncio.create_task(self._hold())
        try:
            if not (await asyncio.wait([sending], timeout=KEEP_AFTER_SECONDS))[0]:
                self._keep(answer, kept)
            receipt = await asyncio.wait_for(sending, self.station.delivery_seconds)
        except Refusal as refusal:
            if refusal.kept:
                kept.discard()
                raise Lost(str(refusal)) from None
            kept.save(self.claim, answer)
            reason = f"The server refused the answer. {refusal}"
            if kept.saved:
                reason += f" It is kept on {self.station.options.name}, in {kept.set_aside()}."
            await self._fail(reason, retry=False)
            raise TaskFault(reason) from None
        except BaseException:
            kept.save(self.claim, answer)
            if kept.saved:
                logger.warning("%s The answer is in %s. The next start delivers it.", self.label, kept.path)
            raise
        else:
            kept.discard()
            seconds = answer.provenance["duration_ms"] / 1000
            logger.info("%s Submitted (%s) after %.1f s. %s", self.label, answer.outcome, seconds, receipt["message"])
        finally:
            await _stop(sending, holding)
            kept.unlock()

    def _keep(self, answer: Answer, kept: Kept) -> None:
        if not kept.saved:
            kept.save(self.claim, answer)

    async def _send(self, answer: Answer, kept: Kept) -> Any:
        failures, unsure, retaken = 0, kept.saved, False
        while True:
            token = self.claim.token
            try:
                if unsure:
                    # Send even if the task is lost: the server then recognises a repeat, or keeps the work as late.
                    with suppress(Lost):
                        await self._renew()
                    if self.claim.token != token:
                        kept.save(self.claim, answer)
                        token = self.claim.token
                path, fields = f"/tasks/{self.claim.task_id}/submit", self._fields(answer)
                if answer.files:
                    return await self.station.server.upload(path, fields, answer.files)
                return await self.station.server.post(path, fields)
            except Unreachable as error:
                self._keep(answer, kept)
                failures, unsure = failures + 1, True
                if failures == 1:
                    logger.warning("%s %s The answer is kept until the server is back.", self.label, error)
                pause = back_off(failures, 0.25, self.station.options.poll_interval)
                await asyncio.sleep(max(error.retry_after, pause))
            except Refusal as refusal:
                if refusal.code != "stale_claim" or retaken or (unsure and self.claim.token == token):
                    raise
                unsure = retaken = True

    def _fields(self, answer: Answer) -> dict[str, Any]:
        return {
            "deliverable_text": answer.text,
            "outcome": answer.outcome,
            "delegations": answer.delegations,
            "provenance": answer.provenance,
            "round": self.claim.round,
            "claim_token": self.claim.token,
        }

    async def give_back(self, reason: str) -> None:
        """Not an attempt: the task is not to blame."""
        try:
            await self._tell("unclaim", reason=storable(reason)[:LONGEST_REASON], timeout=PARTING_SECONDS)
            logger.info("%s Released the task.", self.label)
        except (Unreachable, Refusal, NodeFault) as error:
            logger.warning("%s Cannot release the task, so its lease will run out. %s", self.label, error)

    async def _fail(self, reason: str, *, retry: bool) -> None:
        reason = "No reason was given." if is_blank(reason) else storable(reason)[:LONGEST_REASON]
        try:
            task = await self._until_reached(lambda: self._tell("fail", reason=reason, retry=retry))
        except (PassingFault, Refusal) as error:
            logger.error("%s %s The server could not be told. %s", self.label, reason, error)
        else:
            sequel = "The task goes to staff." if task["status"] == "failed" else "The task is back in the queue."
            logger.error("%s %s %s", self.label, reason, sequel)

    async def _tell(self, verb: str, timeout: float = 30, **fields: Any) -> Any:
        body = {"claim_token": self.claim.token, **fields}
        return await self.station.server.post(f"/tasks/{self.claim.task_id}/{verb}", body, timeout)


async def _stop(*tasks: "asyncio.Task[Any]") -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
