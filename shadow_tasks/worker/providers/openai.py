"""OpenAI's Chat Completions API and servers that copy it, through OpenAI's official SDK."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openai

from shadow_tasks.worker.faults import Fault, NodeFault
from shadow_tasks.worker.options import ModelOptions, check_secret, client_settings, variable, web_address
from shadow_tasks.worker.prompt import Prompt
from shadow_tasks.worker.providers.base import Provider, Rejected, Reply

PUBLIC_ADDRESS = "https://api.openai.com/v1"


def _without_openais_headers(key: str) -> dict[str, Any]:
    """The SDK adds headers from variables of its own. They are meant for OpenAI, and may hold a key."""
    custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
    names = [name for name in custom if name.lower() != "authorization"] + ["OpenAI-Organization", "OpenAI-Project"]
    return {**dict.fromkeys(names, openai.Omit()), "Authorization": f"Bearer {key}"}


class Client(Provider):
    def __init__(self, options: ModelOptions) -> None:
        if options.provider == "openai":
            key = options.api_key or variable("LOCAL_OPENAI_API_KEY", "OPENAI_API_KEY")
            base = options.api_base or variable("OPENAI_BASE_URL")
            if not (key or base):
                raise NodeFault(
                    "OpenAI needs a key in LOCAL_OPENAI_API_KEY or OPENAI_API_KEY. For another server, give --api-base."
                )
        else:
            key, base = options.api_key or variable("LOCAL_OPENAI_API_KEY"), options.api_base
            if not base:
                raise NodeFault(f"{options.provider} needs --api-base, such as http://127.0.0.1:8000/v1.")
        super().__init__(options, web_address(base or PUBLIC_ADDRESS, "--api-base"), check_secret(key, "The API key"))
        # OpenAI's reasoning models refuse the old field, and many other servers ignore the new one.
        usual_field = "max_completion_tokens" if self.address == PUBLIC_ADDRESS else "max_tokens"
        self._max_tokens_field = options.max_tokens_field or usual_field
        self._sdk = openai.AsyncOpenAI(
            api_key=key or "none",
            base_url=self.address,
            max_retries=0,
            default_headers=None if options.provider == "openai" else _without_openais_headers(key or "none"),
            timeout=openai.Timeout(options.stall_timeout, connect=10),
            http_client=openai.DefaultAsyncHttpxClient(**client_settings(self.address)),
        )

    async def close(self) -> None:
        await self._sdk.close()

    async def look_up_model(self) -> None:
        with self._faults():
            try:
                await self._sdk.models.retrieve(self.options.model)
                return
            except openai.APIStatusError as error:
                if error.status_code not in (403, 404, 405):
                    raise
        try:
            await self.probe()  # A server may have the model, and no route that describes it.
        except (NodeFault, Rejected) as fault:
            hint = "" if self.address.endswith("/v1") else " (--api-base usually ends in /v1.)"
            raise NodeFault(f"{fault}{hint}") from None

    async def stream(self, prompt: Prompt, max_tokens: int | None) -> Reply:
        reply = Reply()
        limit: dict[str, Any] = {self._max_tokens_field: max_tokens} if max_tokens else {}
        with self._faults():
            chunks = await self._sdk.chat.completions.create(
                model=self.options.model,
                # One message, because the chat templates of some models refuse a system message.
                messages=[{"role": "user", "content": f"{prompt.system}\n\n{prompt.user}"}],
                stream=True,
                stream_options={"include_usage": True},
                extra_body=limit,
            )
            async with chunks:
                async for chunk in chunks:
                    if chunk.usage:
                        reply.input_tokens = chunk.usage.prompt_tokens
                        reply.output_tokens = chunk.usage.completion_tokens
                    for choice in chunk.choices or ():
                        if choice.delta:
                            reply.add(choice.delta.content)
                            reply.refusal += choice.delta.refusal or ""
                        reply.stop = reply.stop or choice.finish_reason
        return reply

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except Fault:
            raise
        except openai.APIStatusError as error:
            raise self.http_fault(error.status_code, error.body or error.message, error.response.headers) from None
        except Exception as error:  # A stream that breaks raises the transport's own errors.
            if isinstance(error, openai.APIError) and error.body:
                raise self.stream_fault(error.body) from None
            raise self.connection_fault(error) from None
