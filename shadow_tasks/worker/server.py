"""The worker's side of the REST API: signing in, and telling a refusal from a server that is away."""

import asyncio
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import orjson

from shadow_tasks.worker.faults import NodeFault, describe, retry_after
from shadow_tasks.worker.options import Options, client_settings, without_password

TIMEOUT_SECONDS = 60


class Unreachable(Exception):
    """No answer, or one that says to come back later. The request may or may not have taken effect."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Refusal(Exception):
    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code = status, code


class Server:
    def __init__(self, options: Options) -> None:
        self.url = without_password(options.server_url)
        self._options = options
        self._http = httpx.AsyncClient(
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=2 * options.concurrency + 1),
            **client_settings(self.url),
        )
        self._token, self._refresh_token = options.token, ""
        self._signing_in = asyncio.Lock()

    async def close(self) -> None:
        if self._refresh_token:
            with suppress(Unreachable, Refusal, NodeFault):
                await self._send("POST", "/auth/logout", self._token, timeout=2)
        await self._http.aclose()

    async def get(self, path: str) -> Any:
        return self._read(await self._request("GET", path))

    async def post(self, path: str, body: dict[str, Any], timeout: float = TIMEOUT_SECONDS) -> Any:
        return self._read(await self._request("POST", path, body=body, timeout=timeout))

    async def upload(self, path: str, fields: dict[str, Any], files: list[tuple[str, bytes]]) -> Any:
        form = {name: value if isinstance(value, str) else orjson.dumps(value) for name, value in fields.items()}
        return self._read(await self._request("POST", path, data=form, files=[("files", file) for file in files]))

    async def download(self, artifact: dict[str, Any], path: Path) -> None:
        response = await self._request("GET", f"/artifacts/{artifact['id']}/download")
        if hashlib.sha256(response.content).hexdigest() != artifact["sha256_hash"]:
            raise Unreachable(f"{artifact['original_filename']} arrived with the wrong SHA-256.")
        await asyncio.to_thread(path.write_bytes, response.content)

    async def _request(self, method: str, path: str, **request: Any) -> httpx.Response:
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
            raise NodeFault(self._not_our_server(response))
        self._token, self._refresh_token = session["access_token"], session["refresh_token"]

    async def _send(
        self, method: str, path: str, token: str, body: Any = None, timeout: float = TIMEOUT_SECONDS, **form: Any
    ) -> httpx.Response:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        if body is not None:
            headers["Content-Type"], form["content"] = "application/json", orjson.dumps(body)
        try:
            response = await self._http.request(
                method,
                f"{self.url}/api/v1{path}",
                headers=headers,
                timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
                **form,
            )
        except httpx.HTTPError as error:
            raise Unreachable(f"Cannot reach {self.url} ({describe(error)}).") from None
        if response.is_success:
            return response
        status = response.status_code
        try:
            error_body = response.json()
            code, detail = error_body["code"], error_body["detail"]
        except (ValueError, KeyError, TypeError):
            code, detail = "", self._not_our_server(response)
        if status >= 500 or status in (408, 429):
            reason = f"{self.url} answered {status}. {detail if code else ''}".strip()
            raise Unreachable(reason, retry_after(response.headers))
        if not code and status != 413:  # A proxy's size limit concerns one answer; anything else, the address.
            raise NodeFault(detail)
        raise Refusal(status, code, detail if code else "A proxy in front of the server refused it as too large.")

    def _read(self, response: httpx.Response) -> Any:
        try:
            return None if response.status_code == 204 else orjson.loads(response.content)
        except orjson.JSONDecodeError:
            raise NodeFault(self._not_our_server(response)) from None

    def _not_our_server(self, response: httpx.Response) -> str:
        moved = f", a redirect to {response.headers['location']}" if response.has_redirect_location else ""
        return f"{self.url} does not answer as OpenOPC Shadow does (HTTP {response.status_code}{moved})."
