"""Ollama's own API. Its official client cannot switch truncation off, so this calls it directly."""

import ipaddress
from typing import Any

import httpx
import orjson

from shadow_tasks.worker.faults import Fault, NodeFault
from shadow_tasks.worker.options import ModelOptions, check_secret, client_settings, variable, web_address
from shadow_tasks.worker.prompt import Prompt
from shadow_tasks.worker.providers.base import DEFAULT_MAX_TOKENS, Provider, Reply

SMALLEST_WINDOW = 16384


def ollama_address(given: str) -> str:
    """Reads OLLAMA_HOST as Ollama does: the port is 11434, unless a scheme is given."""
    scheme, has_scheme, rest = given.strip().strip("\"'").strip().rpartition("://")
    authority, _, path = rest.partition("/")
    login, at, host = authority.rpartition("@")
    port = ""
    if host.count(":") == 1 or "]:" in host:
        host, _, port = host.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        pass
    else:
        # The same variable tells the server where to listen, and Windows cannot connect to "everywhere".
        host = {4: "127.0.0.1", 6: "::1"}[ip.version] if ip.is_unspecified else host
        host = f"[{host}]" if ip.version == 6 else host
    port = port or ("" if has_scheme else "11434")
    address = f"{scheme or 'http'}://{login}{at}{host}{':' if port else ''}{port}/{path}"
    return web_address(address, "The address of Ollama")


class Client(Provider):
    def __init__(self, options: ModelOptions) -> None:
        key = check_secret(options.api_key or variable("OLLAMA_API_KEY"), "The API key")
        super().__init__(options, ollama_address(options.api_base or variable("OLLAMA_HOST")), key)
        self.max_tokens = options.max_tokens or DEFAULT_MAX_TOKENS
        self._longest_window: int | None = None
        self._http = httpx.AsyncClient(
            base_url=self.address,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(options.stall_timeout, connect=10),
            limits=httpx.Limits(max_connections=None),
            **client_settings(self.address),
        )

    async def close(self) -> None:
        await self._http.aclose()

    async def look_up_model(self) -> None:
        model = self.options.model
        try:
            response = await self._http.post("/api/show", json={"model": model})
        except httpx.HTTPError as error:
            raise self.connection_fault(error) from None
        if response.status_code == 404:
            raise NodeFault(f"{self.name} does not have it. Fetch it with: ollama pull {model}")
        if not response.is_success:
            raise self._refusal(response)
        try:
            shown = response.json()
            facts = shown.get("model_info") or {}
        except (ValueError, AttributeError):
            raise NodeFault(f"{self.name} does not answer as Ollama does.") from None
        if "completion" not in shown.get("capabilities", ["completion"]):
            raise NodeFault("It cannot write text. Choose a chat model.")
        self._longest_window = facts.get(f"{facts.get('general.architecture')}.context_length")

    def window(self, prompt: Prompt) -> int:
        """Ollama's default can be as small as 4,096. Few sizes are used, because each change reloads the model."""
        needed = len(prompt.text.encode()) // 2 + (self.max_tokens or 0)
        window = self.options.context_window or max(SMALLEST_WINDOW, 1 << needed.bit_length())
        return min(window, self._longest_window or window)

    def likely_cuts(self, prompt: Prompt) -> list[int]:
        return [*super().likely_cuts(prompt), self.window(prompt) // 2]

    async def was_truncated(self, prompt: Prompt, reply: Reply) -> bool:
        overflowed = (reply.input_tokens or 0) + (reply.output_tokens or 0) > self.window(prompt)
        return overflowed or await super().was_truncated(prompt, reply)

    async def stream(self, prompt: Prompt, max_tokens: int | None) -> Reply:
        request = {
            "model": self.options.model,
            "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            "truncate": False,
            "shift": False,
            "options": {"num_ctx": self.window(prompt), "num_predict": max_tokens},
        }
        reply = Reply()
        try:
            async with self._http.stream("POST", "/api/chat", json=request) as response:
                if not response.is_success:
                    await response.aread()
                    raise self._refusal(response)
                # Not aiter_lines(), which also breaks at separators such as U+0085 that JSON leaves unescaped.
                unfinished = b""
                async for chunk in response.aiter_bytes():
                    *lines, unfinished = (unfinished + chunk).split(b"\n")
                    for line in lines:
                        self._read(line, reply)
                self._read(unfinished, reply)
        except (httpx.HTTPError, orjson.JSONDecodeError) as error:
            raise self.connection_fault(error) from None
        return reply

    def _refusal(self, response: httpx.Response) -> Fault:
        try:
            said = response.json()
        except ValueError:
            said = response.text
        return self.http_fault(response.status_code, said, response.headers)

    def _read(self, line: bytes, reply: Reply) -> None:
        event: dict[str, Any] = orjson.loads(line.strip() or b"{}")
        if "error" in event:
            raise self.stream_fault(event["error"])
        reply.add(event.get("message", {}).get("content"))
        if event.get("done"):
            reply.stop = event.get("done_reason")
            reply.input_tokens, reply.output_tokens = event.get("prompt_eval_count"), event.get("eval_count")
