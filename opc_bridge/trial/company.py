"""A throwaway company: the real engine, a scripted LLM for its AI roles, and a shadow server for the others."""

import re
import secrets
import subprocess
import sys
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import yaml

from opc_bridge.trial import org
from opc_bridge.trial.checks import check
from opc_bridge.trial.engine import START_SECONDS, EngineSandbox
from opc_bridge.trial.llm import ScriptedLLM
from opc_bridge.trial.org import Json
from opc_bridge.trial.sandbox import OFFLINE

GOAL = "Prepare the launch pack."
PERSON = "ada"


class Company(EngineSandbox):
    """Items are named by their key in the plan, such as "B". REST calls are made as an administrator."""

    def __init__(self, folder: Path, python: str, **settings: str) -> None:
        super().__init__(Path(folder) / "app", python, **OFFLINE | settings)
        self.llm = ScriptedLLM()
        self.session = str(uuid.uuid4())
        self.mode = {"mode": "org", "org_id": "acme"}
        self._password = secrets.token_urlsafe()
        (self.folder / "pyproject.toml").touch()  # Keeps the engine's workspace inside this folder's parent.
        model = {"default_model": "openai/gpt-4o", "api_key": "scripted", "api_base": self.llm.url}
        self.write_config("llm_config.yaml", {"llm": model})
        self.write_org(org.standard_roles())
        self.llm.plans["boss"] = org.standard_plan()

    def __exit__(self, *details: object) -> None:
        super().__exit__(*details)
        self.llm.stop()

    def write_config(self, name: str, content: str | Json) -> None:
        path = self.home / "config" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
        path.write_text(text, encoding="utf-8")

    def write_org(self, roles: list[Json], org_id: str = "acme") -> None:
        self.write_config(f"company_orgs/org_{org_id}_config.yaml", org.org_file(roles, org_id))

    # The owner

    def say(self, text: str, **options: Any) -> Callable[[], str]:
        return self.command("say", text=text, project_id=self.project, session_id=self.session, **self.mode | options)

    def launch(self) -> Callable[[], str]:
        """State the goal and approve the staffing. The reply comes when the run first stops."""
        self.say(GOAL)()
        return self.say("approve")

    # The person

    def start_server(self) -> None:
        """It starts in the background, and `api` waits for it."""
        server = self._needed["server.log"] = self._call_in_server_code("server.log", f"serve({PERSON!r})")
        print(self._password, file=server.stdin, flush=True)

    def add_gate(self, signer: str, before: str) -> None:
        self.tasks()  # The account must be there.
        adding = self._call_in_server_code("gate.log", f"add_gate({signer!r}, {before!r}, {PERSON!r})")
        check(adding.wait(START_SECONDS) == 0, f"The gate could not be added.\n{self.read('gate.log')}")

    def _call_in_server_code(self, log_name: str, call: str) -> subprocess.Popen[str]:
        program = f"import sys; sys.path[:] = {sys.path!r}; from opc_bridge.trial import server; server.{call}"
        return self.spawn(log_name, sys.executable, "-c", program)

    @cached_property
    def api(self) -> httpx.Client:
        listening = re.compile(r"listening on (http://\S+)\n")
        found = self.wait(lambda: listening.search(self.read("server.log")), START_SECONDS, what="the server to start")
        self.url = found[1]
        return self.client(PERSON, self._password)

    def tasks(self, **filters: str) -> list[Json]:
        return self.api.get("/tasks", params=filters).raise_for_status().json()

    def task(self, task: Json) -> Json:
        """The task as it is now, in full."""
        return self.api.get(f"/tasks/{task['id']}").raise_for_status().json()

    def open_task(self, title: str = "", *, kind: str | None = None, round: int | None = None) -> Json:
        """Wait for a task that nobody has claimed. A `title` of one letter is the key of an item."""
        wanted = org.title(title) if len(title) == 1 else title

        def find() -> Json | None:
            for task in self.tasks(status="pending") + self.tasks(status="rework_requested"):
                if wanted in task["title"] and kind in (None, task["kind"]) and round in (None, task["round"]):
                    return self.task(task)
            return None

        which = f"round {round} of " * bool(round) + f"a {kind or 'new'} task" + f" about item {title}" * bool(title)
        return self.wait(find, what=which)

    def submit(self, task: Json, text: str, *, files: Sequence[tuple[str, bytes]] = (), **fields: Any) -> None:
        self.api.post(f"/tasks/{task['id']}/claim").raise_for_status()
        body = {"deliverable_text": text, **fields}
        request: Json = {"data": body, "files": [("files", file) for file in files]} if files else {"json": body}
        response = self.api.post(f"/tasks/{task['id']}/submit", **request)
        check(response.is_success, f"The server refused an answer: {response.text}")

    def wait_for_status(self, task: Json, status: str) -> Json:
        self.wait(lambda: self.task(task)["status"] == status, what=f"the task's status to become {status}")
        return self.task(task)
