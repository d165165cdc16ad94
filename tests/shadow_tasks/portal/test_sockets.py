"""The queue's socket on a real server. Changes come from this process, which is not the server's."""

import json
import sys
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from shadow_tasks.realtime.audience import SOCKETS_PER_ACCOUNT
from tests.support.install import Install, wait_for

PRELUDE = """
from shadow_tasks.accounts import account_links, accounts, passwords, sessions, staffing
from shadow_tasks.tasks.parking import park
from shadow_tasks.models import *
from tests.support import cast
"""


def run(install, *lines):
    return install.python("\n".join([PRELUDE, *lines]))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("sockets")) as install:
        install.serve()
        run(
            install,
            "cast.account('lawyer', 'legal')",
            "cast.account('staff', staff=True)",
            "cast.account('boss', admin=True)",
        )
        yield install


def token_of(install, name):
    return install.client(name).headers["Authorization"].split()[1]


@pytest.fixture
def open_socket():
    with ExitStack() as opened:

        def open_socket(install, token=None, path="/ws/v1/queue", **options):
            url = install.url.replace("http", "ws") + path
            socket = opened.enter_context(connect(url, proxy=None, close_timeout=1, **options))
            if token:
                socket.send(json.dumps({"type": "authenticate", "token": token}))
                assert receive(socket) == {"type": "ready"}
            return socket

        yield open_socket


def receive(socket):
    return json.loads(socket.recv(60))


def tasks_heard(socket, until):
    heard = []
    while until not in heard:
        heard += [event["task_id"] for event in receive(socket).get("events", [])]
    return heard


def close_code(socket):
    """Fails if anything comes first but a `resync`, which any change to the account brings."""
    with pytest.raises(ConnectionClosed) as closed:
        while receive(socket) == {"type": "resync"}:
            pass
    return closed.value.rcvd.code


def test_a_park_in_another_process_reaches_the_socket(server, open_socket):
    socket = open_socket(server, token_of(server, "lawyer"))
    task_id = run(server, "print(cast.parked().id)")
    [event] = receive(socket)["events"]
    assert event == {"id": event["id"], "action": "created", "task_id": task_id, "status": "pending"}


def test_a_park_on_a_plain_thread_of_the_servers_process_reaches_the_socket(install, open_socket):
    embedded = f"""
import pathlib, threading, time
from shadow_adapter import start_server_in_thread
start_server_in_thread(port=0)
{PRELUDE}
while not pathlib.Path("go").exists():
    time.sleep(0.05)
threading.Thread(target=cast.parked).start()
time.sleep(600)
"""
    run(install, "cast.account('lawyer', 'legal')")
    install.serve(command=[sys.executable, "-c", embedded])
    socket = open_socket(install, token_of(install, "lawyer"))
    (install.folder / "go").touch()
    assert receive(socket)["events"][0]["action"] == "created"


def test_events_follow_grants(server, open_socket):
    run(
        server, "cast.account('local', 'legal', project='north')", "cast.account('maker', 'art', can_create_tasks=True)"
    )
    sockets = {name: open_socket(server, token_of(server, name)) for name in ("lawyer", "local", "maker", "staff")}
    made = server.client("maker").post("/tasks", json={"title": "Mine", "assigned_role": "legal"}).json()["id"]
    places = [("legal", "south"), ("design", "north"), ("legal", "north"), ("art", "north")]
    printed = run(server, f"print(*(task.id for task in park([cast.work(role=r, project=p) for r, p in {places}])))")
    south, design, north, art = printed.split()
    assert tasks_heard(sockets["lawyer"], north) == [made, south, north]
    assert tasks_heard(sockets["local"], north) == [north]
    assert tasks_heard(sockets["maker"], art) == [made, art]
    assert tasks_heard(sockets["staff"], art) == [made, south, design, north, art]


def test_logout_closes_that_sign_ins_sockets_and_no_others(server, open_socket):
    leaving = server.client("lawyer")
    ended, other = (
        open_socket(server, leaving.headers["Authorization"][7:]),
        open_socket(server, token_of(server, "lawyer")),
    )
    leaving.post("/auth/logout").raise_for_status()
    task_id = run(server, "print(cast.parked().id)")
    assert close_code(ended) == 4401
    assert tasks_heard(other, task_id) == [task_id]


ENDINGS = {
    "deactivated": "staffing.deactivate(actor=Account.objects.get(username='boss'), account_id=who.id)",
    "new-password": "passwords.reset_password(token=account_links.issue_reset(None, who), password='a new phrase')",
    "revoked": "sessions.revoke_api_token(actor=None, token=who.api_tokens.get())",
}


@pytest.mark.parametrize("name", ENDINGS)
def test_no_event_follows_the_end_of_access(server, open_socket, name):
    api_token = run(server, f"print(sessions.issue_api_token(actor=None, account=cast.account({name!r}, 'legal')))")
    socket = open_socket(server, api_token if name == "revoked" else token_of(server, name))
    run(server, f"who = Account.objects.get(username={name!r})", ENDINGS[name], "cast.parked()")
    assert close_code(socket) == 4401


def test_a_removed_grant_stops_its_events_and_a_new_one_starts_them(server, open_socket):
    run(server, "cast.account('mover', 'legal')")
    socket = open_socket(server, token_of(server, "mover"))
    task_id = run(
        server,
        "who = Account.objects.get(username='mover')",
        "boss = Account.objects.get(username='boss')",
        "staffing.remove_grant(actor=boss, grant_id=who.grants.get().id)",
        "staffing.grant_role(actor=boss, account_id=who.id, grant=accounts.RoleGrant('design'))",
        "cast.parked(role='legal')",
        "print(cast.parked(role='design').id)",
    )
    assert receive(socket) == {"type": "resync"}
    assert tasks_heard(socket, task_id) == [task_id]


def test_a_socket_closes_when_its_token_expires(install, open_socket):
    install.env["SHADOW_ACCESS_TOKEN_SECONDS"] = "5"
    run(install, "cast.account('lawyer', 'legal')")
    install.serve()
    assert close_code(open_socket(install, token_of(install, "lawyer"))) == 4401


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ('{"type": "authenticate", "token": "wrong"}', 4401),
        ('{"type": "authenticate", "token": 7}', 4400),
        ("[]", 4400),
        ("not JSON", 4400),
        (b"\xff", 4400),
    ],
)
def test_a_bad_first_message_closes_the_socket(server, open_socket, message, code):
    socket = open_socket(server)
    socket.send(message)
    assert close_code(socket) == code
    assert "Traceback" not in server.server.output()


def test_a_token_in_the_url_counts_for_nothing_and_silence_is_cut_off(server, open_socket):
    socket = open_socket(server, path=f"/ws/v1/queue?token={token_of(server, 'lawyer')}")
    run(server, "cast.parked()")
    assert close_code(socket) == 4408


def test_another_path_is_refused(server, open_socket):
    with pytest.raises(InvalidStatus):
        open_socket(server, path="/ws/v1/other")


def test_an_account_has_a_limit_of_sockets_and_gets_its_places_back(server, open_socket):
    run(server, "cast.account('eager', 'legal')")
    token = token_of(server, "eager")
    sockets = [open_socket(server, token) for _ in range(SOCKETS_PER_ACCOUNT)]

    def try_one():
        socket = open_socket(server)
        socket.send(json.dumps({"type": "authenticate", "token": token}))
        try:
            return receive(socket)["type"]
        except ConnectionClosed as closed:
            return closed.rcvd.code

    assert try_one() == 4429
    sockets[0].close()
    wait_for(lambda: try_one() == "ready")


def test_a_slow_client_misses_nothing(server, open_socket):
    socket = open_socket(server, token_of(server, "lawyer"), max_queue=1)
    parked = run(server, "import time", "for _ in range(150): print(cast.parked().id); time.sleep(0.005)").split()
    assert tasks_heard(socket, parked[-1]) == parked


def test_a_flood_arrives_as_one_request_to_refetch(server, open_socket):
    socket = open_socket(server, token_of(server, "lawyer"))
    run(server, "park([cast.work() for _ in range(300)])")
    assert receive(socket) == {"type": "resync"}
