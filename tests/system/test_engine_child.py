"""`shadow-serve` and its child, with the real `runengine` around a stand-in for the engine's host."""

import json
import os
import signal
import sys

import psutil
import pytest

from tests.support.install import wait_for

STAND_IN = """
import asyncio, json, logging, os, pathlib, sys, types

def record(event):
    from django.conf import settings
    with open("events", "a") as file:
        print(json.dumps({"event": event, "pid": os.getpid(), "db": str(settings.SHADOW_DB_PATH)}), file=file)

def make_engine():
    from shadowproject.config import SetupError
    if pathlib.Path("refuse").exists():
        record("refused")
        raise SetupError("Not proven.")

async def host_until(stopped, engine, say):
    print("NOISE", sys.stdin.read(), file=sys.stderr)
    logging.getLogger("opc_bridge.resume").warning("A WARNING")
    say("Hosting.")
    asyncio.get_running_loop().call_soon(record, "hosting")
    await stopped()
    print("NOISE", flush=True)
    record("saved")

host = sys.modules["opc_bridge.openopc.hosts.headless"] = types.ModuleType("headless")
host.make_engine, host.host_until = make_engine, host_until
"""


@pytest.fixture
def site(local_install, tmp_path):
    (tmp_path / "library" / "opc").mkdir(parents=True)
    (tmp_path / "library" / "opc" / "__init__.py").touch()
    (tmp_path / "library" / "sitecustomize.py").write_text(STAND_IN)
    local_install.env["PYTHONPATH"] += os.pathsep + str(tmp_path / "library")
    local_install.model = local_install.folder / ".opc" / "config" / "llm_config.yaml"
    return local_install


def set_up(site, content="llm: {api_key: one}"):
    site.model.parent.mkdir(parents=True, exist_ok=True)
    site.model.write_text(content)


def events(site, name, least=1):
    def found():
        path = site.folder / "events"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        named = [event for event in map(json.loads, lines) if event["event"] == name]
        return len(named) >= least and named

    return wait_for(found)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("end", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_child_saves_its_runs_and_ends_with_the_server(site, end):
    set_up(site)
    site.serve("--db", "other.db")
    [child] = events(site, "hosting")
    assert child["db"] == str(site.folder / "other.db")
    assert os.getpgid(child["pid"]) != os.getpgid(site.server.pid)  # So Ctrl-C does not reach the engine's tools.
    wait_for(lambda: "Engine: Hosting.\n" in site.server.output())

    site.server.send_signal(end)

    assert site.server.wait(60) == (-end if end == signal.SIGKILL else 0)
    wait_for(lambda: has_ended(child["pid"]))
    assert events(site, "saved")[0]["pid"] == child["pid"]
    assert "Engine: A WARNING" in site.server.output()
    assert "NOISE" not in site.server.output()
    assert "Not running" not in site.server.output()


def test_it_waits_for_the_engines_set_up_and_follows_a_new_key(site):
    site.serve()
    wait_for(lambda: "which `opc init` makes" in site.server.output())
    assert not site.model.parent.exists()

    set_up(site, "llm: {api_key: ''}")
    [first] = events(site, "hosting")
    set_up(site, "llm: {api_key: typed}")

    assert events(site, "hosting", 2)[1]["pid"] != first["pid"]
    assert events(site, "saved")[0]["pid"] == first["pid"]


def test_a_child_that_dies_is_started_again_and_the_cause_is_said_once(site):
    set_up(site)
    site.serve()
    for life in (1, 2):
        os.kill(events(site, "hosting", life)[-1]["pid"], signal.SIGKILL)

    events(site, "hosting", 3)
    assert site.server.output().count("It ended with status -9") == 1
    assert site.client().get("/health").is_success


def test_a_refused_engine_is_reported_once_and_taken_up_later(site):
    set_up(site)
    (site.folder / "refuse").touch()
    site.serve()
    events(site, "refused", 2)

    (site.folder / "refuse").unlink()

    wait_for(lambda: "Engine: Hosting." in site.server.output())
    assert site.server.output().count("Not proven.") == 1


@pytest.mark.parametrize("how", ["--no-engine", "--demo", "in a thread"])
def test_when_no_engine_is_hosted(site, how):
    """Had it tried, it would say that it waits for the engine's set-up."""
    if how == "in a thread":
        code = "import time, shadow_adapter; shadow_adapter.start_server_in_thread(port=0); time.sleep(600)"
        site.serve(command=[sys.executable, "-c", code])
    else:
        site.serve(how)
    assert site.client().get("/health").is_success

    site.server.terminate()
    site.server.wait(60)

    assert "Engine:" not in site.server.output()
