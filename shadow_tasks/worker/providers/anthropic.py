"""Anthropic's Messages API, through its official SDK."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anthropic

from shadow_tasks.worker.faults import Fault, NodeFault
from shadow_tasks.worker.options import ModelOptions, check_secret, client_settings, variable, web_address
from shadow_tasks.worker.prompt import Prompt
from shadow_tasks.worker.providers.base import DEFAULT_MAX_TOKENS, Provider, Reply

PUBLIC_ADDRESS = "https://api.anthropic.com"
MOST_DEFAULT_TOKENS = 32000
# An error inside a stream keeps status 200, and only its type says what it is.
STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


class Client(Provider):
    FINISHED = "end_turn"
    LENGTH_STOPS = ("max_tokens", "model_context_window_exceeded")

    def __init__(self, options: ModelOptions) -> None:
        key = check_secret(options.api_key or variable("LOCAL_ANTHROPIC_KEY", "ANTHROPIC_API_KEY"), "The API key")
        base = options.api_base or variable("ANTHROPIC_BASE_URL")
        if not (key or base):
            raise NodeFault("Anthropic needs a key: set LOCAL_ANTHROPIC_KEY or ANTHROPIC_API_KEY.")
        super().__init__(options, web_address(base or PUBLIC_ADDRESS, "--api-base").removesuffix("/v1"), key)
        self._sdk = anthropic.AsyncAnthropic(
            api_key=key or "none",  # Given none, the SDK would search this machine for other credentials.
            base_url=self.address,
            max_retries=0,
            timeout=anthropic.Timeout(options.stall_timeout, connect=10),
            http_client=anthropic.DefaultAsyncHttpxClient(**client_settings(self.address)),
        )

    async def close(self) -> None:
        await self._sdk.close()

    async def look_up_model(self) -> None:
        longest = None
        with self._faults():
            try:
                longest = getattr(await self._sdk.models.retrieve(self.options.model), "max_tokens", None)
            except anthropic.APIStatusError as error:
                if error.status_code not in (403, 404, 405):
                    raise
                await self.probe()  # A compatible server may have the model, and no route that describes it.
        if longest and (self.options.max_tokens or 0) > longest:
            raise NodeFault(f"{self.options.model} writes at most {longest} tokens. Lower --max-tokens.")
        self.max_tokens = self.options.max_tokens or min(longest or DEFAULT_MAX_TOKENS, MOST_DEFAULT_TOKENS)

    async def stream(self, prompt: Prompt, max_tokens: int | None) -> Reply:
        reply, stop = Reply(), None
        with self._faults():
            events = await self._sdk.messages.create(
                model=self.options.model,
                system=prompt.system,
                messages=[{"role": "user", "content": prompt.user}],
                max_tokens=max_tokens or DEFAULT_MAX_TOKENS,
                stream=True,
            )
            async with events:
                async for event in events:
                    if event.type == "message_start":
                        _count(event.message.usage, reply)
                    elif event.type == "content_block_start" and event.content_block.type == "text":
                        reply.add(event.content_block.text)
                    elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                        reply.add(event.delta.text)
                    elif event.type == "message_delta":
                        stop = event.delta.stop_reason
                        _count(event.usage, reply)
                    elif event.type == "message_stop":
                        reply.stop = stop
        return reply

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except Fault:
            raise
        except anthropic.APIStatusError as error:
            status = error.status_code
            if status == 200:
                status = next((code for name, code in STATUS_OF_TYPE.items() if name in error.message), 200)
            if status == 200:
                raise self.stream_fault(error.body or error.message) from None
            raise self.http_fault(status, error.body or error.message, error.response.headers) from None
        except Exception as error:  # A stream that breaks raises the transport's own errors.
            raise self.connection_fault(error) from None


def _count(usage: Any, reply: Reply) -> None:
    parts = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
    reply.input_tokens = sum(getattr(usage, part, None) or 0 for part in parts) or reply.input_tokens
    reply.output_tokens = getattr(usage, "output_tokens", None)
