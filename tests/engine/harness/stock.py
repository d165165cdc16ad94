"""A company that is run with the stock `opc` command, and with no code of its own."""

import json
import os
import re
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest

from tests.engine.harness import org
from tests.engine.harness.company import GOAL, NO_ENGINE, OPC_PYTHON, PATIENCE, Company
from tests.support.install import ROOT

OPC = str(Path(OPC_PYTHON).parent / "opc")
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")


@cache
def engine_package():
    code = "from importlib.util import find_spec; print(find_spec('opc').origin)"
    return Path(subprocess.check_output([OPC_PYTHON, "-c", code], text=True).strip()).parent


class StockCompany(Company):
    def __init__(self, folder):
        if not OPC_PYTHON:
            pytest.skip(NO_ENGINE)
        super().__init__(folder, COLUMNS="200", PYTHONUNBUFFERED="1")
        self.llm.plans["boss"] = org.short_plan()

    def opc(self, *arguments):
        return self.run(OPC, *arguments).stdout

    def exec(self, prompt, *flags):
        """The reply of `opc exec`."""
        events = [line for line in self.opc("exec", prompt, "--stream-json", *flags).splitlines() if line[:1] == "{"]
        return json.loads(events[-1])["payload"]["response"]

    def launch_with_exec(self):
        flags = ("--project", self.project, "--mode", "org", "--org", "acme")
        self.exec(GOAL, *flags)
        return self.exec("approve", "--resume", *flags)

    def runengine(self, expect="Resuming the runs"):
        process = self.start(OPC_PYTHON, str(ROOT / "manage.py"), "runengine")
        self.wait_for_output(process, expect)
        return process

    def doctor(self):
        return self.manage("doctor", "--python", OPC_PYTHON, check=False)

    def hold(self, role):
        """Keep the role's AI busy until the returned event is set. `.calls` counts the times that it has started."""
        gate, answer = self.llm.hold(f"role {role}"), self.llm.answer
        gate.calls = 0

        def answer_later(request):
            reply, call = answer(request), self.llm.calls[-1]
            if call.role == role and call.action != "report":
                gate.calls += 1
                gate.wait()
            return reply

        self.llm.answer = answer_later
        return gate

    def hosts(self):
        return sorted(label for (label,) in self.sql("SELECT label FROM shadow_tasks_enginehost"))

    def wait_for_output(self, process, text, times=1):
        self.wait(lambda: process.output().count(text) >= times or process.poll() is not None)
        assert process.output().count(text) >= times, process.output()[-3000:]

    def engine_log(self):
        return "\n".join(process.output()[-1400:] for process in self.processes if process is not self.server)

    def use_copy_of_engine(self):
        """Returns the copy's `opc` folder, which every later command loads in place of the installed one."""
        copy = self.folder.parent / "engine" / "opc"
        shutil.copytree(engine_package(), copy, ignore=shutil.ignore_patterns("frontend_src"))
        self.env["PYTHONPATH"] += os.pathsep + str(copy.parent)
        return copy

    def office_ui(self):
        """Returns the process, with its `url`."""
        if not (self.folder.parent / "engine").exists():
            self.use_copy_of_engine()  # Given the frontend's source, `opc ui` may run npm in the engine's checkout.
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        process = self.start(OPC, "ui", "--host", "127.0.0.1", "--port", str(port), "--project", self.project)
        process.url = f"http://127.0.0.1:{port}"
        self.wait_for_output(process, "Office-UI running")
        return process

    @contextmanager
    def chat(self, *flags):
        """Interactive `opc chat` on a terminal. The process gets `type(line)`, and `output()` without the colours."""
        import pty

        ours, theirs = pty.openpty()
        env = self.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        process = subprocess.Popen(
            [OPC, "chat", *flags], cwd=self.folder, env=env, stdin=theirs, stdout=theirs, stderr=theirs
        )
        self.processes.append(process)
        os.close(theirs)
        screen = bytearray()

        def read():
            with suppress(OSError):
                while chunk := os.read(ours, 65536):
                    screen.extend(chunk)

        threading.Thread(target=read, daemon=True).start()
        process.output = lambda: ESCAPES.sub("", bytes(screen).decode(errors="replace"))
        process.type = lambda line: os.write(ours, f"{line}\r".encode())
        try:
            yield process
            process.type("/quit")
            assert process.wait(PATIENCE) == 0, process.output()[-3000:]
        finally:
            os.close(ours)
