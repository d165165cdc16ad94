"""`shadow-manage trial` as a user runs it, on changed copies of the engine, beside settings that it must not use."""

import json
import re
import signal
import sys
from pathlib import Path

import psutil
import pytest

from opc_bridge.trial.scenarios import SCENARIOS
from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.stock import StockCompany
from tests.support.install import ROOT, wait_for

SECRET = "PLANTED-0123456789-0123456789-0123456789"
SECRET_NAMES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "SHADOW_JWT_SECRET", "SHADOW_METRICS_TOKEN", "UNHEARD_OF")
# The engine prints all that it knows, and writes down each address and program that it reaches for.
TELL_ALL = """
import json as _json, os as _os, sys as _sys
def _note(event, details):
    if event in ("socket.getaddrinfo", "socket.connect", "subprocess.Popen"):
        with open({notes!r}, "a") as file:
            print(_json.dumps([event, details[event == "socket.connect"]], default=str), file=file)
_sys.addaudithook(_note)
import litellm as _litellm
print("ENVIRONMENT", dict(_os.environ), flush=True)
"""


class User(StockCompany):
    """Has an install, keys, a proxy and a coding agent, and an engine whose fingerprint nobody has seen."""

    def __init__(self, folder):
        super().__init__(folder)
        self.source = self.use_copy_of_engine() / "engine.py"
        self.change_engine(r"(async def _run_task_once\(.*?:\n)", r"\1        str('Changed')\n")
        self.notes = folder / "notes.jsonl"
        (self.source.parent / "__init__.py").write_text(
            (self.source.parent / "__init__.py").read_text() + TELL_ALL.format(notes=str(self.notes))
        )
        self.temporary, programs = folder / "temporary", folder / "bin"
        for one in (self.temporary, programs):
            one.mkdir()
        for agent in ("claude", "codex", "cursor-agent", "opencode"):
            (programs / agent).write_text(f"#!/bin/sh\necho ran > {folder}/agent-ran\n")
            (programs / agent).chmod(0o755)
        # LiteLLM looks for a `.env` above its own folder, so it gets a folder under this one.
        installed = Path(self.run(OPC_PYTHON, "-c", "import litellm; print(litellm.__path__[0])").stdout.strip())
        (self.source.parents[1] / "litellm").symlink_to(installed)
        for one in (folder, self.folder):
            (one / ".env").write_text("".join(f"{name}={SECRET}-file\n" for name in SECRET_NAMES))
        self.env |= dict.fromkeys(SECRET_NAMES, SECRET)
        self.env |= dict.fromkeys(("HTTP_PROXY", "https_proxy", "ALL_PROXY"), f"http://me:{SECRET}@127.0.0.1:9")
        self.env |= {"TMPDIR": str(self.temporary), "PATH": f"{programs}:{self.env['PATH']}", "NO_PROXY": ""}
        self.files_before = self.files()

    def change_engine(self, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.source.read_text(), count=1, flags=re.DOTALL)
        assert count == 1
        self.source.write_text(text)

    def files(self):
        return {path: path.read_bytes() for path in self.home.rglob("*") if path.is_file()}

    def start_trial(self):
        return self.start(sys.executable, "-O", str(ROOT / "manage.py"), "trial", "--python", OPC_PYTHON)

    def trial(self):
        process = self.start_trial()
        return process.wait(), process.output()

    def leftovers(self):
        """Folders and files of the trial, and processes that work in them."""
        working = [one for one in psutil.process_iter(["cwd"]) if str(self.temporary) in (one.info["cwd"] or "")]
        return [*self.temporary.iterdir(), *working]


@pytest.fixture
def user(tmp_path):
    with User(tmp_path) as user:
        yield user


def test_a_pass_admits_the_engine_and_touches_nothing_else(user):
    def launch():
        user.start_engine()
        user.launch()()

    status, output = user.trial()

    assert status == 0, output
    assert all(f"{step} ... passed" in output for step in SCENARIOS)
    [record] = user.files().keys() - user.files_before.keys()
    assert str(record) in output
    assert user.files().items() >= user.files_before.items()
    assert user.leftovers() == []
    assert not user.llm.calls
    assert not (user.folder.parent / "agent-ran").exists()
    notes = [json.loads(line) for line in user.notes.read_text().splitlines()]
    assert {place[0] for event, place in notes if event == "socket.connect"} == {"127.0.0.1"}
    assert {place for event, place in notes if event == "socket.getaddrinfo"} <= {"127.0.0.1", "b'127.0.0.1'"}

    user.env["NO_PROXY"] = "127.0.0.1"
    launch()
    assert user.phase("B") == "awaiting_human"
    user.quit_engine()
    record.unlink()
    user.session = "another"
    with pytest.raises(AssertionError, match="shadow-manage trial"):
        launch()


def test_an_engine_that_stalls_fails_with_a_report_that_holds_no_secret(user):
    user.change_engine(r"(async def _release_work_item_human_wait\(.*?:\n)", r"\1        return False\n")

    status, output = user.trial()

    assert status == 1
    assert 'failed the step "Park work, and resume with the answer". Waited 60 s for the run to finish.' in output
    [report] = user.leftovers()
    assert f"The report is in {report}" in output
    text = report.read_text()
    assert "ITEM<B> | legal | awaiting_human" in text
    assert "ENVIRONMENT" in text, "the engine printed all that it knew"
    assert "PLANTED" not in text + output
    assert user.files() == user.files_before


def test_an_engine_that_lacks_a_name_fails_at_the_first_step(user):
    user.change_engine("async def _run_task_once", "async def _renamed")

    status, output = user.trial()

    assert status == 1
    assert re.search(r'failed the step "Find what.* lacks .*_run_task_once', output)
    assert "[2/" not in output
    assert user.files() == user.files_before


@pytest.mark.parametrize(("stop_signal", "to_children"), [(signal.SIGINT, True), (signal.SIGTERM, False)])
def test_an_interrupted_trial_leaves_nothing_behind(user, stop_signal, to_children):
    process = user.start_trial()
    wait_for(lambda: list(user.temporary.glob("*/*/app/home/projects/demo/tasks.db")), 180)
    children = psutil.Process(process.pid).children(recursive=True)
    assert len(children) >= 2

    for one in [process, *children * to_children]:  # A terminal sends Ctrl-C to them all.
        one.send_signal(stop_signal)

    assert process.wait() == 130
    assert "Traceback" not in process.output()
    assert user.leftovers() == []
    assert user.files() == user.files_before
