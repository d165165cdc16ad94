"""Real processes: the commands, signals, `kill -9` and a server restart."""

import signal
import sys

import pytest

from tests.shadow_tasks.worker.fake_provider import MODEL, Says
from tests.shadow_tasks.worker.processes import WORKER
from tests.support import services
from tests.support.install import PASSWORD, ROOT, Install, wait_for

AGENT = """
import os, pathlib, time

def run(task):
    pathlib.Path(f"began-{os.getpid()}").touch()
    while not pathlib.Path("go").exists():
        time.sleep(0.02)
    return f"By {os.getpid()}."

async def blocking(task):
    return run(task)
"""
LIBRARY = """
import asyncio, sys, agent
from shadow_adapter import ShadowWorker
worker = ShadowWorker(server_url=sys.argv[1], role="legal", custom_handler=agent.run)
assert not {"django", "opc", "openai", "anthropic"} & set(sys.modules)
asyncio.run(worker.run_forever())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("server"), **services.settings_of_this_run()) as server:
        server.env["SHADOW_LEASE_SECONDS"] = "4"
        server.adduser("ada", "--admin")
        server.adduser("node", "--machine", "--role", "legal")
        server.token = server.manage("token", "issue", "node").stdout.strip()
        server.serve()
        server.api = server.client("ada")
        yield server


@pytest.fixture
def node(server, tmp_path):
    """Another machine: no database, no secret."""
    with Install(tmp_path / "node") as node:
        node.env |= {"SHADOW_WORKER_TOKEN": server.token, "SHADOW_WORKER_STATE_DIR": str(tmp_path / "state")}
        node.env["SHADOW_SERVER_URL"] = server.url
        (node.folder / "agent.py").write_text(AGENT)
        yield node
    server.sql("UPDATE shadow_tasks_task SET status = 'cancelled', claim_digest = '', lease_expires_at = NULL")


def create(server, title="Sign off"):
    task = {"title": title, "description": "Read the terms.", "assigned_role": "legal"}
    return server.api.post("/tasks", json=task).raise_for_status().json()["id"]


def read(server, task_id):
    return server.api.get(f"/tasks/{task_id}").raise_for_status().json()


def actions(server, task_id):
    return [entry["action"] for entry in server.api.get(f"/tasks/{task_id}/audit").json()]


def busy(node, process):
    wait_for(lambda: (node.folder / f"began-{process.pid}").exists() or process.poll() is not None)
    assert process.poll() is None, process.output()
    return process


def completed(server, task_id):
    wait_for(lambda: read(server, task_id)["status"] == "completed")
    return server.sql("SELECT text FROM shadow_tasks_submission WHERE task_id = ?", task_id)


@pytest.mark.parametrize(
    "command", [WORKER, [sys.executable, ROOT / "manage.py", "runworker"]], ids=["shadow-worker", "runworker"]
)
def test_the_command_works_as_typed_in_any_locale_and_makes_no_files(server, node, fake, command):
    task_id = create(server, "审阅 👍")
    node.env |= {"OLLAMA_HOST": f"0.0.0.0:{fake.server_port}", "LC_ALL": "C", "PYTHONUTF8": "0"}
    node.env["PYTHONCOERCECLOCALE"] = "0"
    login = ["--server-url", server.url, "--username", "node", "--password", PASSWORD]

    done = node.run(*command, *login, "--role", "legal", "--provider", "ollama", "--model", MODEL, "--once")

    assert completed(server, task_id) == [(Says.text,)]
    assert "Submitted" in done.stderr and "Traceback" not in done.stderr
    assert [path.name for path in node.folder.iterdir()] == ["agent.py"]


def test_once_exits_with_0_only_if_nothing_went_wrong(server, node, fake):
    def run(*flags):
        done = node.run(*WORKER, "--once", "--model", MODEL, "--api-base", fake.url, *flags, check=False)
        assert "Traceback" not in done.stderr
        return done.returncode, done.stderr.splitlines()[-1][28:]

    assert run() == (0, "No task is waiting.")
    assert run("--role", "legal", "--role", "sales") == (2, "node does not hold the role sales. Its roles: legal.")
    assert run("--username", "node", "--password", "wrong")[1].endswith("The username or password is wrong.")
    assert run("--handler", "agent:absent")[1].startswith("Cannot load the handler agent:absent.")
    create(server)
    fake.script = [Says(stop="length")]
    status, last_line = run()
    assert status == 1 and last_line.endswith("The task goes to staff.")


def test_after_kill_9_another_worker_finishes_the_task(server, node):
    task_id = create(server)
    first = busy(node, node.start(*WORKER, "--handler", "agent:run"))
    second = node.start(*WORKER, "--handler", "agent:run")
    first.kill()
    first.wait()
    (node.folder / "go").touch()

    assert completed(server, task_id) == [(f"By {second.pid}.",)]
    assert actions(server, task_id) == ["created", "claimed", "lease_expired", "claimed", "submitted"]


@pytest.mark.parametrize("answer_is_ready", [False, True])
def test_a_server_that_is_down_for_longer_than_a_lease_loses_nothing(server, node, answer_is_ready):
    task_id = create(server)
    worker = busy(node, node.start(*WORKER, "--handler", "agent:run"))
    rival = node.start(*WORKER, "--handler", "agent:run", "--poll-interval", "0.05")
    wait_for(lambda: "Waiting for" in rival.output())
    server.server.kill()
    server.server.wait()
    if answer_is_ready:
        (node.folder / "go").touch()
        wait_for(lambda: "The answer is kept" in worker.output())
    server.sql("UPDATE shadow_tasks_task SET lease_expires_at = '2020-01-01 00:00:00' WHERE id = ?", task_id)

    server.serve(port=server.port)
    (node.folder / "go").touch()

    assert completed(server, task_id) == [(f"By {worker.pid}.",)]
    assert actions(server, task_id) == ["created", "claimed", "submitted"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_signal_finishes_the_task_in_hand_and_claims_no_more(server, node, stop):
    first, second = create(server), create(server)
    worker = busy(node, node.start(*WORKER, "--handler", "agent:run", "--grace", "100"))
    worker.send_signal(stop)
    wait_for(lambda: "Stopping" in worker.output())
    (node.folder / "go").touch()

    assert worker.wait(60) == 0
    assert (read(server, first)["status"], actions(server, second)) == ("completed", ["created"])


@pytest.mark.parametrize("way", ["after the grace", "second signal", "library Ctrl-C", "library SIGTERM"])
def test_a_task_that_cannot_be_finished_is_released(server, node, way):
    task_id = create(server)
    command = {
        "after the grace": [*WORKER, "--handler", "agent:blocking", "--grace", "0.2"],
        "second signal": [*WORKER, "--handler", "agent:run", "--grace", "100"],
    }.get(way, [sys.executable, "-c", LIBRARY, server.url])
    worker = busy(node, node.start(*command))

    worker.send_signal(signal.SIGINT if "Ctrl-C" in way else signal.SIGTERM)
    if way == "second signal":
        wait_for(lambda: "Stopping" in worker.output())
        worker.terminate()

    assert worker.wait(60) == {"library Ctrl-C": -signal.SIGINT, "library SIGTERM": -signal.SIGTERM}.get(way, 0)
    assert actions(server, task_id) == ["created", "claimed", "unclaimed"]


def test_many_processes_share_a_queue_and_each_task_is_done_once(server, node):
    workers = [busy(node, node.start(*WORKER, "--handler", "agent:run")) for _ in range(4) if create(server)]
    task_ids = [create(server) for _ in range(60)]
    (node.folder / "go").touch()

    for task_id in task_ids:
        completed(server, task_id)
        assert actions(server, task_id) == ["created", "claimed", "submitted"]
    assert not any("ERROR" in worker.output() for worker in workers)


def test_a_token_is_stored_hashed_listed_and_revoked(server):
    secret = server.manage("token", "issue", "ADA", "--name", "laptop").stdout.strip()
    client = server.client()
    client.headers["Authorization"] = f"Bearer {secret}"
    assert client.get("/auth/me").json()["username"] == "ada"
    assert secret not in str(server.sql("SELECT * FROM shadow_tasks_apitoken"))

    server.manage("token", "revoke", secret[:10])

    assert client.get("/auth/me").status_code == 401
    [line] = server.manage("token", "list", "ada").stdout.splitlines()
    assert line.split()[3:] == ["revoked", "ada", "laptop"]
    assert "No token has that" in server.manage("token", "revoke", "shw_absent", check=False).stderr
    assert "no account named nobody" in server.manage("token", "issue", "nobody", check=False).stderr
