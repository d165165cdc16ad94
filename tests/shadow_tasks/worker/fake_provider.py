"""One loopback server that speaks the three providers' protocols, and fails on cue."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PROVIDERS = ["ollama", "anthropic", "openai"]
MODEL = "tiny"
CHAT_PATHS = {"/api/chat": "ollama", "/v1/messages": "anthropic", "/v1/chat/completions": "openai"}
STOPS = {
    "anthropic": {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"},
    "openai": {"refusal": "content_filter"},
    "ollama": {"refusal": "unload"},
}


@dataclass
class Says:
    """`then` is what follows the text: "finish", "error", "stall", "end" (a clean end, too soon) or "drop"."""

    text: str = "The terms are sound."
    stop: str = "stop"
    then: str = "finish"
    thinking: str = ""
    input_tokens: int | None = None  # Left out, a token for every four bytes of the request.
    output_tokens: int = 7


@dataclass
class Fails:
    status: int
    message: str = "It went wrong."
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float

    @property
    def prompt(self):
        return "\n".join([self.body.get("system", ""), *(message["content"] for message in self.body["messages"])])


class FakeProvider(ThreadingHTTPServer):
    """Plays `script` to chat requests, and repeats its last step. A step may be a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [Says()], []
        self.lookup_fails = None
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def chats(self):
        return [request for request in self.requests if request.path in CHAT_PATHS]

    def settings(self, provider):
        return {"provider": provider, "model": MODEL, "api_base": self.url + ("" if provider == "ollama" else "/v1")}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        fake, raw = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, json.loads(raw or "{}"), time.monotonic())
        fake.requests.append(request)
        if request.body.get("model", self.path.rpartition("/")[2]) != MODEL:
            return self.fail(Fails(404, "model not found"))
        if self.path not in CHAT_PATHS:
            if fake.lookup_fails:
                return self.fail(fake.lookup_fails)
            facts = {"general.architecture": "llama", "llama.context_length": 32768}
            return self.send_json(200, {"id": MODEL, "max_tokens": 4096, "model_info": facts})
        step = fake.script.pop(0) if len(fake.script) > 1 else fake.script[0]
        step = step(request) if callable(step) else step
        with suppress(ConnectionError):
            if isinstance(step, Fails):
                return self.fail(step)
            self.stream(CHAT_PATHS[self.path], step, step.input_tokens or len(request.prompt.encode()) // 4)

    do_GET = do_POST

    def fail(self, step):
        error = step.message if self.path.startswith("/api/") else {"type": "api_error", "message": step.message}
        self.send_json(step.status, {"error": error}, step.headers)

    def send_json(self, status, body, headers=None):
        content = json.dumps(body).encode()
        self.begin(status, {"Content-Type": "application/json", "Content-Length": len(content), **(headers or {})})
        self.wfile.write(content)

    def begin(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()

    def stream(self, provider, step, input_tokens):
        kind = "application/x-ndjson" if provider == "ollama" else "text/event-stream"
        self.begin(200, {"Content-Type": kind, "Transfer-Encoding": "chunked"})
        pieces = [step.text[: len(step.text) // 2], step.text[len(step.text) // 2 :]]
        stop = STOPS[provider].get(step.stop, step.stop)
        opening, error, ending = EVENTS[provider](pieces, step.thinking, stop, input_tokens, step.output_tokens)
        for event in opening + {"finish": ending, "error": [error]}.get(step.then, []):
            line = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
            if provider != "ollama":
                line = (f"event: {event['type']}\n" if provider == "anthropic" else "") + f"data: {line}\n"
            self.chunk(f"{line}\n".encode())
        if step.then == "stall":
            self.server.closing.wait()
        elif step.then != "drop":
            self.chunk(b"")

    def chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _ollama(pieces, thinking, stop, read, written):
    messages = [{"content": "", "thinking": thinking}, *({"content": piece} for piece in pieces)]
    last = {"done": True, "done_reason": stop, "prompt_eval_count": read, "eval_count": written}
    return [{"message": message, "done": False} for message in messages], {"error": "runner stopped"}, [last]


def _anthropic(pieces, thinking, stop, read, written):
    def block(index, kind, texts):
        deltas = [{"type": f"{kind}_delta", kind: text} for text in texts]
        return [
            {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    start = {"type": "message_start", "message": {"content": [], "usage": {"input_tokens": read, "output_tokens": 1}}}
    delta = {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": written}}
    error = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    return (
        [start, *block(0, "thinking", [thinking]), *block(1, "text", pieces)],
        error,
        [delta, {"type": "message_stop"}],
    )


def _openai(pieces, thinking, stop, read, written):
    deltas = [{"reasoning_content": thinking}, *({"content": piece} for piece in pieces)]
    usage = {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
    ending = [{"choices": [{"index": 0, "delta": {}, "finish_reason": stop}]}, usage, "[DONE]"]
    return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas], {"error": {"message": "Lost"}}, ending


EVENTS = {"ollama": _ollama, "anthropic": _anthropic, "openai": _openai}
