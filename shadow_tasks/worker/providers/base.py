"""What all providers share: HTTP 200 does not mean a finished answer, so each reply is judged here."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from shadow_tasks.worker.faults import Fault, NodeFault, PassingFault, TaskFault, describe, retry_after
from shadow_tasks.worker.options import ModelOptions, without_password
from shadow_tasks.worker.prompt import MOST_BYTES, Prompt

DEFAULT_MAX_TOKENS = 8192
PROBE_TOKENS = 16
# Ollama cuts a prompt to its window or to half of it, give or take a few tokens.
CUT_MARGIN = 8
SMALLEST_USUAL_CUT = 1024

_ABOUT_THE_TASK = re.compile(r"context|too long|too large|content.?(policy|filter)|invalid_prompt", re.IGNORECASE)
_ABOUT_THE_LIMIT = re.compile(r"max_(completion_)?tokens|in the completion")
_ABOUT_THE_BILL = re.compile(r"insufficient_quota|billing_error|credit balance|usage limits|spend.limit", re.IGNORECASE)


@dataclass
class Reply:
    """Filled in as it streams."""

    stop: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    refusal: str = ""
    _text: io.StringIO = field(default_factory=io.StringIO)

    def add(self, text: str | None) -> None:
        self._text.write(text or "")
        if self._text.tell() > MOST_BYTES:
            raise TaskFault(f"The model wrote over {MOST_BYTES >> 20} MB without finishing.")

    @property
    def text(self) -> str:
        return self._text.getvalue()


class Rejected(TaskFault):
    """A 4xx that does not say whether the task or this node is the cause."""


class Provider(ABC):
    FINISHED = "stop"
    LENGTH_STOPS: tuple[str, ...] = ("length",)

    def __init__(self, options: ModelOptions, address: str, key: str) -> None:
        self.options, self.address, self.key = options, address, key
        self.name = f"{options.provider} at {without_password(address)}"
        self.max_tokens = options.max_tokens

    @abstractmethod
    async def look_up_model(self) -> None:
        """Raises a Fault unless the server has the model."""

    @abstractmethod
    async def stream(self, prompt: Prompt, max_tokens: int | None) -> Reply:
        """One request, with no retry. Raises a Fault for any error that the protocol can report."""

    @abstractmethod
    async def close(self) -> None: ...

    async def check(self) -> None:
        try:
            await self.look_up_model()
        except (NodeFault, TaskFault) as fault:  # There is no task yet, so either is the node's.
            raise NodeFault(f"Cannot use the model {self.options.model}. {fault}") from None

    async def probe(self, max_tokens: int | None = PROBE_TOKENS) -> None:
        """The smallest real request."""
        await self.stream(Prompt("Be brief.", "Say OK."), max_tokens)

    async def complete(self, prompt: Prompt) -> Reply:
        try:
            reply = await self.stream(prompt, self.max_tokens)
        except Rejected:
            try:
                await self.probe(self.max_tokens)  # The same limit, which may be what was refused.
            except Rejected as rejection:
                raise NodeFault(f"Even the smallest request fails. {rejection}") from None
            raise
        if not reply.stop:
            raise PassingFault(f"{self.name} ended its stream in the middle of the answer.")
        if reply.refusal or reply.stop in ("refusal", "content_filter"):
            raise TaskFault(f"The model refused ({reply.refusal or reply.stop}).")
        at_the_cap = self.max_tokens and (reply.output_tokens or 0) >= self.max_tokens
        if reply.stop in self.LENGTH_STOPS or at_the_cap:
            raise TaskFault("The answer was cut off at its length limit. Raise --max-tokens or the context window.")
        if reply.stop != self.FINISHED:
            raise TaskFault(f"The model stopped before it had finished ({reply.stop}).")
        if await self.was_truncated(prompt, reply):
            raise TaskFault(
                f"The prompt is too long: {self.name} read only {reply.input_tokens} tokens of it. "
                "Give the model a larger context window."
            )
        return reply

    async def was_truncated(self, prompt: Prompt, reply: Reply) -> bool:
        """Old Ollama servers, and its OpenAI and Anthropic endpoints, drop part of a long prompt and say nothing."""
        read, size = reply.input_tokens, len(prompt.text.encode())
        if not read:
            return False
        # No tokenizer makes much less than one token of a word, or of three Chinese characters.
        fewest = 0.8 * len(prompt.text.split()) + len(re.findall("[\u3040-\u9fff\uac00-\ud7af]", prompt.text)) / 3
        if read < fewest and fewest > SMALLEST_USUAL_CUT / 2:
            return True
        if read < size and any(abs(read - cut) <= CUT_MARGIN for cut in self.likely_cuts(prompt)):
            # It may be chance. A longer prompt that counts no more tokens settles it.
            longer = await self.stream(replace(prompt, user=prompt.user + " and" * 4 * CUT_MARGIN), PROBE_TOKENS)
            return (longer.input_tokens or 0) <= read + CUT_MARGIN
        return False

    def likely_cuts(self, prompt: Prompt) -> list[int]:
        return [SMALLEST_USUAL_CUT << doublings for doublings in range(11)]

    def http_fault(self, status: int, message: object, headers: Mapping[str, str]) -> Fault:
        said = self._quote(message)
        reason = f"{self.name} answered {status}: {said}"
        if _ABOUT_THE_BILL.search(said):
            return NodeFault(reason)
        if status >= 500 or status in (408, 409, 429):
            return PassingFault(reason, retry_after(headers))
        if status in (400, 403, 413, 422):  # A gateway's filter answers 403 to one prompt, as it does to a wrong key.
            about_the_task = status != 403 and _ABOUT_THE_TASK.search(said) and not _ABOUT_THE_LIMIT.search(said)
            return TaskFault(reason) if status == 413 or about_the_task else Rejected(reason)
        return NodeFault(reason)

    def stream_fault(self, message: object) -> Fault:
        """An error that came after the 200."""
        said = self._quote(message)
        fault = NodeFault if _ABOUT_THE_BILL.search(said) else PassingFault
        return fault(f"{self.name} failed in the middle of its answer: {said}")

    def connection_fault(self, error: Exception) -> Fault:
        return PassingFault(f"No whole answer from {self.name} ({self._quote(describe(error))}).")

    def _quote(self, message: object) -> str:
        """Reasons reach staff and the log, and some servers repeat a wrong key in theirs."""
        text = " ".join(_words_of(message).split())
        return (text.replace(self.key, "[key]") if len(self.key) >= 8 else text)[:600]


def _words_of(error: object) -> str:
    """An error body's message, with the codes that say what kind it is."""
    if not isinstance(error, dict):
        return str(error)
    if "message" not in error:
        return _words_of(error["error"]) if "error" in error else str(error)
    codes = dict.fromkeys(str(error[name]) for name in ("type", "code") if error.get(name))
    return f"{error['message']} ({', '.join(codes)})" if codes else str(error["message"])
