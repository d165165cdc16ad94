"""Two servers, each with its own folder as if on its own machine, that share PostgreSQL and S3."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.sync.client import connect

from tests.support import services
from tests.support.install import Install, wait_for

pytestmark = pytest.mark.services
PARK = "from tests.support.cast import parked; print(parked().id)"


@pytest.fixture
def pair(tmp_path):
    shared = services.new_shared_settings()
    with Install(tmp_path / "a", **shared) as one, Install(tmp_path / "b", **shared) as other:
        with ThreadPoolExecutor(2) as together:  # Both meet an empty database at once.
            list(together.map(Install.serve, (one, other)))
        for name in ("first", "second"):
            one.adduser(name, "--role", "legal")
        yield one, other


def test_a_park_shows_on_both_and_a_task_has_one_holder(pair):
    clients = [site.client(name) for site, name in zip(pair, ("first", "second"), strict=True)]
    token = clients[0].headers["Authorization"].removeprefix("Bearer ")
    addresses = [f"ws://127.0.0.1:{site.port}/ws/v1/queue" for site in pair]
    with connect(addresses[0], proxy=None) as here, connect(addresses[1], proxy=None) as there:
        for feed in (here, there):
            feed.send(json.dumps({"type": "authenticate", "token": token}))
            feed.recv(30)
        task = pair[0].python(PARK)
        for feed in (here, there):
            wait_for(lambda feed=feed: task in feed.recv(30))

    tasks = pair[1].python(f"for _ in range(30): exec({PARK!r})").split()
    with ThreadPoolExecutor(2) as together:
        for task in tasks:
            claims = together.map(lambda client, task=task: client.post(f"/tasks/{task}/claim").status_code, clients)
            assert sorted(claims) == [200, 409]
    pair[0].manage("audit", "verify")


def test_killing_either_loses_nothing(pair):
    for victim, survivor in (pair, pair[::-1]):
        path, client = f"/tasks/{victim.python(PARK)}", victim.client("first")
        client.post(f"{path}/claim")
        body = {"data": {"deliverable_text": "Signed"}, "files": {"files": ("a.txt", b"terms")}}
        acknowledged = client.post(f"{path}/submit", **body).json()
        victim.server.kill()
        victim.server.wait()

        client.base_url = f"{survivor.url}/api/v1"
        assert client.post(f"{path}/submit", **body).json() == acknowledged
        [file] = client.get(path).json()["artifacts"]
        assert client.get(survivor.url + file["download_url"]).content == b"terms"
        victim.serve()
    pair[0].manage("audit", "verify")


def test_servers_outlive_dropped_connections_and_report_a_dead_bucket(pair):
    one, other = pair
    path, client = f"/tasks/{one.python(PARK)}", one.client("first")
    one.sql(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
        "WHERE datname = current_database() AND pid != pg_backend_pid()"
    )
    assert wait_for(lambda: (status := client.post(f"{path}/claim").status_code) != 503 and status) == 200

    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        other.env["SHADOW_S3_ENDPOINT_URL"] = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        other.serve()
        client = other.client("first")
        refused = client.post(f"{path}/submit", files={"files": ("a.txt", b"terms")})
        assert (refused.status_code, refused.json()["code"]) == (503, "storage")
        assert client.get("/health").json()["storage"].startswith("error")
        assert client.get(path).json()["status"] == "claimed"
