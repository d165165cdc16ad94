"""The real engine in a child process: starting it, talking to it as the owner, ending it, and reading its board."""

import json
import sqlite3
import subprocess
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from opc_bridge.openopc.hosts import scripted
from opc_bridge.openopc.schema import Sql
from opc_bridge.trial import org
from opc_bridge.trial.checks import EngineError, Failed, T, check, wait_for
from opc_bridge.trial.org import Json
from opc_bridge.trial.sandbox import Sandbox

PATIENCE_SECONDS = 60
START_SECONDS = 180
LEASE_SECONDS = 120  # AutoSwarm lets nobody continue a killed engine's run for 30 s, or for this long at worst.


class EngineSandbox(Sandbox):
    engine: subprocess.Popen[str]

    def __init__(self, folder: Path, python: str, **settings: str) -> None:
        super().__init__(folder, **settings)
        self.engine_python = python
        self.project = "demo"
        self.interrupted = threading.Event()
        self._needed: dict[str, subprocess.Popen[str]] = {}  # By log: the processes that have no reason to end.
        self._lease_ends = 0.0

    def wait(self, condition: Callable[[], T | None], seconds: float = PATIENCE_SECONDS, *, what: str = "") -> T:
        def look() -> T | None:
            if self.interrupted.is_set():
                raise KeyboardInterrupt
            for log, process in self._needed.items():
                if process.poll() is not None:
                    raise Failed(f"The {Path(log).stem} ended by itself. {last_line(self.read(log))}")
            return condition()

        return wait_for(look, seconds + max(0.0, self._lease_ends - time.monotonic()), every=0.1, what=what)

    def start_engine(self) -> None:
        self.start_host("-m", scripted.__name__, self.project)

    def start_host(self, *arguments: str, **settings: str) -> Json:
        """Returns what the process announces once its engine is up."""
        starts = len(self.events("ready"))
        self.engine = self._needed["engine.log"] = self.spawn("engine.log", self.engine_python, *arguments, **settings)
        self.wait(
            lambda: self.events("ready")[starts:] or self.engine.poll() is not None,
            START_SECONDS,
            what="the engine to start",
        )
        check(self.events("ready")[starts:], f"The engine did not start.\n{self.read('engine.log')[-3000:]}")
        return self.events("ready")[-1]

    def kill_engine(self) -> None:
        self._needed.pop("engine.log", None)
        self.engine.kill()
        self.engine.wait()
        self._lease_ends = time.monotonic() + LEASE_SECONDS

    def quit_engine(self) -> None:
        self._needed.pop("engine.log", None)
        if self.engine.stdin:
            self.engine.stdin.close()
        self.wait(lambda: self.engine.poll() is not None, what="the engine to shut down")
        check(self.engine.returncode == 0, f"The engine failed as it shut down.\n{self.read('engine.log')[-3000:]}")

    def engine_log(self) -> str:
        return "".join(self.read(log.name) for log in sorted(self.folder.glob("*.log"), reverse=True))

    def events(self, name: str) -> list[Json]:
        whole_lines = self.read(scripted.EVENTS).split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] == name]

    def command(self, name: str, /, **options: Any) -> Callable[[], Any]:
        """Start one of the host's methods. Returns a function that waits for its result."""
        command_id = uuid.uuid4().hex
        print(json.dumps({"id": command_id, "name": name, "options": options}), file=self.engine.stdin, flush=True)

        def result() -> Any:
            [reply] = self.wait(
                lambda: [event for event in self.events("reply") if event["id"] == command_id],
                what="the engine to reply to the owner",
            )
            if "error" in reply:
                raise EngineError(f"The engine raised {last_line(reply['error'])}\n{reply['error']}")
            return reply["value"]

        return result

    def engine_sql(self, query: str, *params: object) -> list[Json]:
        path = self.home / "projects" / self.project / "tasks.db"
        if not path.exists():
            return []
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=30)) as database:
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(query, params)]

    def phase(self, key: str) -> str | None:
        return next((row["phase"] for row in self.engine_sql(Sql.BOARD) if row["title"] == org.title(key)), None)

    def wait_for_phase(self, key: str, phase: str) -> None:
        self.wait(lambda: self.phase(key) == phase, what=f"item {key} to reach the phase {phase}")

    def wait_for_delivery(self) -> None:
        """Until the run has ended, and offers its result to the owner."""
        self.wait(lambda: self.engine_sql(Sql.DELIVERIES), what="the run to finish")


def last_line(text: str) -> str:
    return text.strip().rpartition("\n")[2]
