"""The worker's side of the REST API: signing in, and telling a refusal from a server that is away."""

import asyncio
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import orjson

from shadow_tasks.worker.faults import NodeFault, retry_after
from shadow_tasks.worker.options import Options, without_password
from shadow_tasks.worker.transport import Response, Transport, Unreachable

TIMEOUT_SECONDS = 60


class Refusal(Exception):
    def __init__(self, status: int, code: str, detail: str, kept: bool = False) -> None:
        super().__init__(detail)
        self.status, self.code = status, code
        self.kept = kept  # The server has the answer, as a late submission.


class Server:
    def __init__(self, options: Options) -> None:
        self.url = without_password(options.server_url)
        self._options = options
        self._transport = Transport(self.url)
        self._has_answered = False
        self._token, self._refresh_token = options.token, ""
        self._signing_in = asyncio.Lock()

    async def close(self) -> None:
        if self._refresh_token:
            with suppress(Unreachable, Refusal, NodeFault):
                await self._send("POST", "/auth/logout", self._token, timeout=2)
        await self._transport.close()

    async def get(self, path: str) -> Any:
        return self._read(await self._request("GET", path))

    async def post(self, path: str, body: dict[str, Any], timeout: float = TIMEOUT_SECONDS) -> Any:
        return self._read(await self._request("POST", path, body=body, timeout=timeout))

    async def upload(self, path: str, fields: dict[str, Any], files: list[tuple[str, bytes]]) -> Any:
        form = {name: value if isinstance(value, str) else orjson.dumps(value) for name, value in fields.items()}
        # httpx writes file names as browsers do, where aiohttp would percent-encode them.
        multipart = httpx.Request("POST", self.url, data=form, files=[("files", file) for file in files])
        content_type = multipart.headers["Content-Type"]
        return self._read(await self._request("POST", path, body=multipart.read(), content_type=content_type))

    async def download(self, artifact: dict[str, Any], path: Path) -> None:
        response = await self._request("GET", f"/artifacts/{artifact['id']}/download")
        if hashlib.sha256(response.content).hexdigest() != artifact["sha256_hash"]:
            raise Unreachable(f"{artifact['original_filename']} arrived with the wrong SHA-256.")
        await asyncio.to_thread(path.write_bytes, response.content)

    async def _request(self, method: str, path: str, **request: Any) -> Response:
        if token := self._token:
            try:
                return await self._send(method, path, token, **request)
            except Refusal as refusal:
                if refusal.status != 401:
                    raise
                if self._options.token:
                    raise NodeFault(f"The server refused the API token. {refusal}") from None
        async with self._signing_in:
            if self._token == token:
                await self._sign_in()
        return await self._send(method, path, self._token, **request)

    async def _sign_in(self) -> None:
        response = None
        if self._refresh_token:
            with suppress(Refusal):
                response = await self._send("POST", "/auth/refresh", "", body={"refresh_token": self._refresh_token})
        if response is None:
            credentials = {"username": self._options.username, "password": self._options.password}
            try:
                response = await self._send("POST", "/auth/login", "", body=credentials)
            except Refusal as refusal:
                raise NodeFault(f"Cannot sign in to {self.url} as {self._options.username}. {refusal}") from None
        session = self._read(response)
        if not isinstance(session, dict) or "refresh_token" not in session:
            raise self._not_our_server(response)
        self._token, self._refresh_token = session["access_token"], session["refresh_token"]

    async def _send(
        self,
        method: str,
        path: str,
        token: str,
        body: dict[str, Any] | bytes = b"",
        timeout: float = TIMEOUT_SECONDS,
        content_type: str = "application/json",
    ) -> Response:
        headers = {"Content-Type": content_type} | ({"Authorization": f"Bearer {token}"} if token else {})
        content = body if isinstance(body, bytes) else orjson.dumps(body)
        response = await self._transport.send(method, f"/api/v1{path}", headers, content, timeout)
        status = response.status
        if 200 <= status < 300:
            return response
        try:
            error = orjson.loads(response.content)
            refusal = Refusal(status, error["code"], error["detail"], kept=error.get("kept") is True)
        except (ValueError, KeyError, TypeError):
            refusal = None
        if status >= 500 or status in (408, 429):
            raise Unreachable(f"{self.url} answered {status}. {refusal or ''}".strip(), retry_after(response.headers))
        if status == 413 and not refusal:  # A proxy's size limit concerns one answer; anything else, the address.
            refusal = Refusal(status, "", "A proxy in front of the server refused it as too large.")
        raise refusal or self._not_our_server(response)

    def _read(self, response: Response) -> Any:
        try:
            content = None if response.status == 204 else orjson.loads(response.content)
        except orjson.JSONDecodeError:
            raise self._not_our_server(response) from None
        self._has_answered = True
        return content

    def _not_our_server(self, response: Response) -> Exception:
        moved = f", a redirect to {response.headers['location']}" if "location" in response.headers else ""
        reason = f"{self.url} does not answer as OpenOPC Shadow does (HTTP {response.status}{moved})."
        # While the server behind it restarts, a proxy may have no route to it, or show a page of its own.
        return Unreachable(reason) if self._has_answered and response.status in (200, 404) else NodeFault(reason)
