"""The application that the server runs. What waits stays on the event loop; the rest goes to Django's threads."""

from shadow_tasks.realtime import sockets
from shadowproject import long_poll
from shadowproject.server.pool import Receive, Scope, Send, serve_http


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "websocket":
        await sockets.application(scope, receive, send)
    elif scope["path"] == long_poll.PATH:
        await long_poll.serve_long_poll(scope, receive, send)
    else:
        await serve_http(scope, send)
