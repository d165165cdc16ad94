"""A throwaway OpenOPC install with the real engine in a child process, a scripted LLM, and a shadow server."""

import json
import os
import sqlite3
import subprocess
import uuid
from contextlib import closing
from functools import cached_property
from pathlib import Path

import yaml

from tests.engine.harness import org
from tests.engine.harness.llm import ScriptedLLM
from tests.support.install import PASSWORD, Install, wait_for

OPC_PYTHON = os.environ.get("OPC_PYTHON", "")
NO_ENGINE = "OPC_PYTHON does not name an interpreter that has OpenOPC"
HOST = Path(__file__).with_name("host.py")
GOAL = "Prepare the launch pack."
PATIENCE = 180


class Company(Install):
    """Items are named by their key in the plan, such as "B". REST calls are made as `ada`, an administrator."""

    def __init__(self, folder, **settings):
        offline = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "ANONYMIZED_TELEMETRY": "False", "NO_PROXY": "127.0.0.1"}
        super().__init__(Path(folder) / "app", **offline, **settings)
        self.home = self.folder / ".opc"
        self.llm = ScriptedLLM()
        self.engine = None
        self.project, self.session = "demo", str(uuid.uuid4())
        self.mode = {"mode": "org", "org_id": "acme"}
        (self.folder / "pyproject.toml").touch()  # Keeps the engine's workspace inside this folder's parent.
        model = {"default_model": "openai/gpt-4o", "api_key": "scripted", "api_base": self.llm.url}
        self.write_config("llm_config.yaml", {"llm": model})
        self.write_org(org.standard_roles())
        self.llm.plans["boss"] = org.standard_plan()

    def __exit__(self, *details):
        super().__exit__(*details)
        self.llm.stop()

    def write_config(self, name, content):
        path = self.home / "config" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False))

    def write_org(self, roles, org_id="acme"):
        self.write_config(f"company_orgs/org_{org_id}_config.yaml", org.org_file(roles, org_id))

    # The engine's process

    def start_engine(self, *flags, prelude=""):
        """`prelude` is Python that the process runs first."""
        starts = len(self.events("ready"))
        if prelude:
            (self.folder / "prelude.py").write_text(prelude)
            flags = (*flags, "--prelude", "prelude.py")
        env = self.env | ({"SHADOW_AUTOLOAD": "0"} if "--no-bridge" in flags else {})
        command = [OPC_PYTHON, str(HOST), "--project", "demo", *flags]
        with (self.folder / "engine.log").open("ab") as log:
            self.engine = subprocess.Popen(
                command, cwd=self.folder, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log, text=True
            )
        self.processes.append(self.engine)
        self.wait(lambda: len(self.events("ready")) > starts or self.engine.poll() is not None)
        assert len(self.events("ready")) > starts, self.engine_log()[-3000:]
        self.url = self.events("ready")[-1]["url"] or self.url

    def kill_engine(self):
        self.engine.kill()
        self.engine.wait()

    def quit_engine(self):
        self.engine.stdin.close()
        assert self.engine.wait(PATIENCE) == 0, self.engine_log()[-3000:]

    def engine_log(self):
        return "".join(log.read_text(errors="replace") for log in sorted(self.folder.glob("*.log"), reverse=True))

    def events(self, name):
        path = self.folder / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [event for event in map(json.loads, lines) if event["event"] == name]

    def command(self, name, /, **options):
        """Start one of the methods of `host.Host`. Returns a function that waits for its result."""
        command_id = uuid.uuid4().hex
        print(json.dumps({"id": command_id, "name": name, "options": options}), file=self.engine.stdin, flush=True)

        def result():
            [reply] = self.wait(lambda: [event for event in self.events("reply") if event["id"] == command_id])
            if "error" in reply:
                raise EngineError(reply["error"])
            return reply["value"]

        return result

    def say(self, text, **options):
        """The owner's chat message. Returns a function that waits for the reply."""
        return self.command("say", text=text, project_id=self.project, session_id=self.session, **self.mode | options)

    def launch(self):
        """State the goal and approve the staffing. Returns a function that waits until the run first stops."""
        self.say(GOAL)()
        return self.say("approve")

    def as_top_manager(self, tool, **arguments):
        """Call one of the engine's tools as the top role would."""
        [intake] = [item for item in self.items() if item["kind"] == "intake"]
        return self.command("tool", name=tool, arguments=arguments, task_id=intake["metadata"]["task_id"])()

    # The engine's database

    def engine_sql(self, query, *params):
        path = self.home / "projects" / self.project / "tasks.db"
        if not path.exists():
            return []
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query, params)]

    def items(self):
        rows = self.engine_sql("SELECT * FROM delegation_work_items ORDER BY created_at")
        return [row | {"metadata": json.loads(row["metadata"])} for row in rows]

    def item(self, key):
        return next(item for item in self.items() if item["title"] == org.title(key))

    def phase(self, key):
        rows = self.engine_sql("SELECT phase FROM delegation_work_items WHERE title = ?", org.title(key))
        return rows[0]["phase"] if rows else None

    def wait_for_phase(self, key, phase):
        self.wait(lambda: self.phase(key) == phase)

    def wait_for_delivery(self):
        """Until the run has ended, and offers its result to the owner."""
        query = "SELECT 1 FROM execution_checkpoints WHERE checkpoint_type = 'company_delivery_feedback'"
        self.wait(lambda: self.engine_sql(query))

    # The shadow server

    @cached_property
    def api(self):
        """Starts a sidecar server, unless the engine has one embedded."""
        self.adduser("ada", "--admin")
        if not self.url:
            self.serve()
        return self.client("ada", PASSWORD)

    def tasks(self, **filters):
        return self.api.get("/tasks", params=filters).raise_for_status().json()

    def task(self, task):
        """The task as it is now, in full."""
        return self.api.get(f"/tasks/{task['id']}").raise_for_status().json()

    def open_task(self, title="", *, kind=None, round=None):
        """Wait for a task that nobody has claimed. A `title` of one letter is the key of an item."""
        title = org.title(title) if len(title) == 1 else title

        def find():
            for task in self.tasks(status="pending") + self.tasks(status="rework_requested"):
                if title in task["title"] and kind in (None, task["kind"]) and round in (None, task["round"]):
                    return self.task(task)

        return self.wait(find)

    def submit(self, task, text, *, files=(), **fields):
        self.api.post(f"/tasks/{task['id']}/claim").raise_for_status()
        body = {"deliverable_text": text, **fields}
        request = {"data": body, "files": [("files", file) for file in files]} if files else {"json": body}
        response = self.api.post(f"/tasks/{task['id']}/submit", **request)
        assert response.is_success, response.text

    def wait_for_status(self, task, status):
        self.wait(lambda: self.task(task)["status"] == status)
        return self.task(task)

    def actions(self, task):
        """The task's audit trail."""
        query = "SELECT action FROM shadow_tasks_auditentry WHERE task_id = ? ORDER BY id"
        return [action for (action,) in self.sql(query, task["id"])]

    def notes(self, task):
        return "\n".join(
            text for (text,) in self.sql("SELECT text FROM shadow_tasks_note WHERE task_id = ?", task["id"])
        )

    def as_staff(self, action, task, reason):
        """`action` is "cancel" or "waive"."""
        self.python(f"""
            from shadow_tasks.tasks import ending
            from shadow_tasks.models import Account
            ending.{action}(actor=Account.objects.get(username="ada"), task_id={task["id"]!r}, reason={reason!r})
        """)

    def wait(self, condition, seconds=PATIENCE):
        try:
            return wait_for(condition, int(os.environ.get("ENGINE_TEST_PATIENCE", seconds)), every=0.1)
        except AssertionError as error:
            board = self.engine_sql("SELECT title, role_id, phase FROM delegation_work_items ORDER BY created_at")
            lines = "\n".join(" | ".join(row.values()) for row in board)
            raise AssertionError(f"{error}\n{lines}\n{self.engine_log()[-3000:]}") from None


class EngineError(Exception):
    """An exception in the engine's process."""
