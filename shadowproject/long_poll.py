"""Holds `claim-next` open on the event loop. Each look is an ordinary request, which checks the token and grants."""

import asyncio
from contextlib import suppress
from typing import IO, Any

from shadow_tasks.api.claim_next import Claimed, NothingYet
from shadow_tasks.api.exceptions import plain_response
from shadow_tasks.errors import Refused, Throttled
from shadow_tasks.realtime.waiting_room import Poll, WaitingRoom
from shadow_tasks.tasks import claims
from shadowproject.server.handlers import respond
from shadowproject.server.pool import BODY, Receive, Scope, Send, ask_django, in_pool, send_response

PATH = "/api/v1/tasks/claim-next"

_room = WaitingRoom(in_pool)
_work_is_flowing = False


async def serve_long_poll(scope: Scope, receive: Receive, send: Send) -> None:
    poll, taken = Poll(), None
    hung_up = asyncio.create_task(_hang_up(receive))
    hung_up.add_done_callback(lambda _: poll.woken.set())
    try:
        with scope.pop(BODY) as body:
            await _room.enter(poll)
            response = await _look_until_found(poll, scope, body, hung_up)
        if not hung_up.done():
            taken = response.task_id if isinstance(response, Claimed) else None
            await send_response(response, send)
        elif isinstance(response, Claimed):
            await in_pool(_give_back, response)
    finally:
        hung_up.cancel()
        _room.leave(poll, taken)


async def _look_until_found(poll: Poll, scope: Scope, body: IO[bytes], hung_up: "asyncio.Task[None]") -> Any:
    clock = asyncio.get_running_loop().time
    opened = clock()
    while True:
        response = await _look(scope, body)
        if not isinstance(response, NothingYet) or hung_up.done() or (left := opened + response.seconds - clock()) <= 0:
            return response
        try:
            _room.wait(poll, response.wanted)
            await asyncio.wait_for(poll.woken.wait(), left)
        except Throttled as refusal:
            return plain_response(refusal)
        except asyncio.TimeoutError:
            return response
        if hung_up.done():
            return response


async def _look(scope: Scope, body: IO[bytes]) -> Any:
    """Sharing a transaction makes claims cheaper, but would make idle workers take the write lock."""
    global _work_is_flowing
    response = await (ask_django(scope, body) if _work_is_flowing else in_pool(respond, scope, body))
    _work_is_flowing = isinstance(response, Claimed)
    return response


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _give_back(claimed: Claimed) -> None:
    with suppress(Refused):  # Then the lease runs out instead.
        reason = "The worker hung up before it heard of the task."
        claims.release(actor=claimed.account, task_id=claimed.task_id, token=claimed.token, reason=reason)
