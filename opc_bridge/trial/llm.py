"""A scripted OpenAI-compatible server on loopback. It plays every AI role and records each prompt."""

import json
import re
import threading
import uuid
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from opc_bridge.trial.org import Json

REJECTION_REASON = "Clause 7 is missing"
PLANNING = ("delegate", "decide")  # OpenOPC's word for a manager's first turn, and AutoSwarm's.
WORKING = ("integrate", "execute")  # The same for work that builds on other work.


@dataclass
class Call:
    role: str  # Empty for the engine's housekeeping prompts.
    action: str  # The engine's word for the turn: delegate, execute, integrate, rework, report, review...
    item: str
    prompt: str


@dataclass
class ToolCall:
    name: str
    arguments: Json


class ScriptedLLM:
    """Managers delegate their plan and approve everything. Workers answer `AI-OUTPUT-<item>`.

    It recognises roles and items by the ROLE<...> and ITEM<...> tags that `org.py` puts in their texts.
    """

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.plans: dict[str, list[Json]] = {}  # Manager role -> arguments for delegate_work.
        self.rejections: dict[str, int] = defaultdict(int)  # Item -> how many more times its reviewer rejects it.
        # (role, item or "*") -> tool calls to make before answering.
        self.tools: dict[tuple[str, str], list[ToolCall]] = defaultdict(list)
        self.outputs: dict[str, str] = {}  # Item -> what its worker answers.
        self._gates: dict[tuple[str, str], threading.Event] = {}
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.llm = self
        self.address = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.url = f"{self.address}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def hold(self, item: str, action: str = "execute") -> threading.Event:
        """Keep this turn on the item busy until the returned event is set."""
        return self._gates.setdefault((item, action), threading.Event())

    def calls_as(self, role: str, action: str | None = None) -> list[Call]:
        return [call for call in self.calls if call.role == role and action in (None, call.action)]

    def work_of(self, role: str) -> list[Call]:
        """The role's first attempts at its items, without its reports and reviews."""
        return [call for call in self.calls_as(role) if call.action in WORKING]

    def prompts_of(self, role: str, action: str | None = None) -> str:
        return "\n".join(call.prompt for call in self.calls_as(role, action))

    def stop(self) -> None:
        for gate in self._gates.values():
            gate.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Json) -> str | ToolCall:
        texts = [_text(message) for message in request["messages"]]
        prompt = "\n".join(texts)
        if not request.get("tools"):
            self.calls.append(Call("", "housekeeping", "", prompt))
            return json.dumps({"selected_agent": "native", "reasoning": "scripted"})
        request_text = [_text(message) for message in request["messages"] if message["role"] == "user"][-1]
        call = Call(
            role=_last(r"## Current Role\n(\w+)", prompt) or _last(r"ROLE<(\w+)>", texts[0], prompt) or "assistant",
            action=_last(r"Required action: (\w+)", prompt) or "task",
            item=_last(r"ITEM<(\w+)>", request_text, prompt),
            prompt=prompt,
        )
        self.calls.append(call)
        if "rework_targets" in texts[0] + request_text:
            return json.dumps({"deliverable": True, "summary": "Ready.", "rework_targets": []})
        return self._play(call)

    def _play(self, call: Call) -> str | ToolCall:
        if call.action in PLANNING and call.role in self.plans:
            return ToolCall("delegate_work", {"items": self.plans.pop(call.role), "planning_context": "Scripted."})
        if gate := self._gates.get((call.item, call.action)):
            gate.wait()
        if tools := self.tools[call.role, call.item] or self.tools[call.role, "*"]:
            return tools.pop(0)
        if call.action == "review":
            if not self.rejections[call.item]:
                return json.dumps({"review_verdict": "approve", "summary": "Meets the criteria."})
            self.rejections[call.item] -= 1
            return json.dumps(
                {"review_verdict": "reject", "summary": "Not yet.", "blocking_issues": [REJECTION_REASON]}
            )
        if call.action in PLANNING:
            return "Delegated."
        if call.action == "report":
            return f"AI-REPORT-{call.item}"
        return self.outputs.get(call.item, f"AI-OUTPUT-{call.item}")


class _Server(ThreadingTCPServer):
    daemon_threads = True
    llm: ScriptedLLM


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError, json.JSONDecodeError):  # The engine was killed in mid-call.
            super().handle()

    def do_POST(self) -> None:
        if not self.path.startswith("/"):  # It is also the engine's proxy, and passes nothing on.
            return self.send_error(403)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content_type, body = _completion(request, self.server.llm.answer(request))
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _completion(request: Json, answer: str | ToolCall) -> tuple[str, bytes]:
    if isinstance(answer, ToolCall):
        function = {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        tool_call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
        message, finish = {"role": "assistant", "tool_calls": [tool_call]}, "tool_calls"
    else:
        message, finish = {"role": "assistant", "content": answer}, "stop"
    envelope = {"id": uuid.uuid4().hex, "created": 0, "model": request["model"]}
    if not request.get("stream"):
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return "application/json", json.dumps({**envelope, "object": "chat.completion", "choices": [choice]}).encode()
    choices = [{"index": 0, "delta": message}, {"index": 0, "delta": {}, "finish_reason": finish}]
    events = [json.dumps({**envelope, "object": "chat.completion.chunk", "choices": [choice]}) for choice in choices]
    return "text/event-stream", "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode()


def _text(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)


def _last(pattern: str, *texts: str) -> str:
    """The last match in the first of the texts that has one."""
    return next((found[-1] for text in texts if (found := re.findall(pattern, text))), "")
