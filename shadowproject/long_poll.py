from shadowproject.server.pool import Receive, Scope, Send, serve_http

PATH = "/api/v1/tasks/claim-next"


async def serve_long_poll(scope: Scope, receive: Receive, send: Send) -> None:
    await serve_http(scope, send)
