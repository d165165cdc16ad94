"""The application that the server runs: plain requests go to Django on a thread pool."""

from shadowproject.server.pool import Receive, Scope, Send, serve_http


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "http":
        await serve_http(scope, send)
    else:
        await send({"type": "websocket.close"})
