"""The trial's company, with what only the tests need: preludes, the engine's tools, and both databases."""

import json
import os
from functools import cached_property
from pathlib import Path

from opc_bridge.trial import company as trial
from opc_bridge.trial import org
from opc_bridge.trial.checks import EngineError, Failed, wait_for
from opc_bridge.trial.company import GOAL
from opc_bridge.trial.report import describe_board
from tests.support.install import PASSWORD, Install

__all__ = ["GOAL", "HOST", "NO_ENGINE", "OPC_PYTHON", "PATIENCE", "Company", "EngineError"]

OPC_PYTHON = os.environ.get("OPC_PYTHON", "")
NO_ENGINE = "OPC_PYTHON does not name an interpreter that has OpenOPC"
HOST = Path(__file__).with_name("host.py")
PATIENCE = 180


class Company(trial.Company, Install):
    def __init__(self, folder, **settings):
        super().__init__(folder, OPC_PYTHON, **settings)
        self._signers = {}

    def start_engine(self, *flags, prelude=""):
        """`prelude` is Python that the process runs first."""
        if prelude:
            (self.folder / "prelude.py").write_text(prelude)
            flags = (*flags, "--prelude", "prelude.py")
        settings = {"SHADOW_AUTOLOAD": "0"} if "--no-bridge" in flags else {}
        self.url = self.start_host(str(HOST), "--project", "demo", *flags, **settings)["url"] or self.url

    def as_top_manager(self, tool, **arguments):
        """Call one of the engine's tools as the top role would."""
        [intake] = [item for item in self.items() if item["kind"] == "intake"]
        return self.command("tool", name=tool, arguments=arguments, task_id=intake["metadata"]["task_id"])()

    def items(self):
        rows = self.engine_sql("SELECT * FROM delegation_work_items ORDER BY created_at")
        return [row | {"metadata": json.loads(row["metadata"])} for row in rows]

    def item(self, key):
        return next(item for item in self.items() if item["title"] == org.title(key))

    @cached_property
    def api(self):
        """Starts a sidecar server, unless the engine has one embedded."""
        self.adduser("ada", "--admin")
        if not self.url:
            self.serve()
        return self.client("ada", PASSWORD)

    def signer(self, name, role="legal"):
        """A client for a person who has been granted the role, as an administrator has not."""
        if name not in self._signers:
            self.tasks()
            self.adduser(name, "--role", role)
            self._signers[name] = self.client(name, PASSWORD)
        return self._signers[name]

    def decide(self, name, task, outcome, text=""):
        body = {"outcome": outcome, "deliverable_text": text, "round": task["round"]}
        self.signer(name, task["assigned_role"]).post(f"/tasks/{task['id']}/submit", json=body).raise_for_status()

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

    def wait(self, condition, seconds=PATIENCE, *, what=""):
        """Unlike the trial's, it lets the engine die, as many tests have it do."""
        try:
            return wait_for(condition, int(os.environ.get("ENGINE_TEST_PATIENCE", seconds)), every=0.1, what=what)
        except Failed as error:
            raise AssertionError(f"{error}\n{describe_board(self)}\n{self.engine_log()[-3000:]}") from None
