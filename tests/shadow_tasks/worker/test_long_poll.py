"""The waiting half of claim-next, on the real server."""

import socket
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from shadow_tasks.accounts import sessions
from shadow_tasks.accounts.accounts import RoleGrant, save_grant
from shadow_tasks.db.writing import writing
from shadow_tasks.models import ApiToken, Task, WorkerNode
from shadow_tasks.realtime import waiting_room
from shadow_tasks.tasks import claims
from shadow_tasks.worker.authors import in_thread
from tests.shadow_tasks.worker.readings import actions, fresh
from tests.support import cast
from tests.support.install import wait_for


def open_poll(client, **body):
    return in_thread(lambda: client.post("/tasks/claim-next", json={"wait": 50, **body}))


def taken(poll):
    return poll.result(40).raise_for_status().json()["task"]["id"]


def bare_poll(site):
    """A poll on a socket of its own, which costs this process no thread."""
    connection = site.cleanup.enter_context(socket.create_connection(("127.0.0.1", site.port)))
    body = '{"wait": 50}'
    connection.sendall(
        f"POST /api/v1/tasks/claim-next HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer {site.token}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    return connection


@pytest.fixture
def looks(monkeypatch):
    """Every look at the queue. A function put in `after` runs once, when the next look has been made."""

    class Looks(list):
        after = []

    made, claim_next = Looks(), claims.claim_next

    def look(**arguments):
        made.append(arguments["actor"].username)
        found = claim_next(**arguments)
        if made.after:
            made.after.pop()()
        return found

    monkeypatch.setattr(claims, "claim_next", look)
    return made


def test_a_poll_that_finds_nothing_ends_after_its_wait_and_shows_the_node_to_staff(site):
    assert open_poll(site.client(), wait=1, machine="gpu-1").result(40).status_code == 204
    assert wait_for(WorkerNode.objects.first).online


def test_waiting_polls_hold_no_threads_and_a_task_wakes_just_one(site, looks):
    for _ in range(100):
        bare_poll(site)
    site.wait_for_polls(100)
    assert sum(thread.name.startswith("shadow-") for thread in threading.enumerate()) < 30
    looks.clear()

    task = cast.parked()

    site.wait_for_polls(99)
    assert fresh(task).status == "claimed"
    assert len(looks) == 1


def test_a_task_passes_over_polls_that_cannot_take_it(site, looks):
    elsewhere = cast.account("elsewhere", "legal", project="other", machine=True)
    open_poll(site.client(elsewhere))
    open_poll(site.client(), kinds=["review"])
    site.wait_for_polls(2)
    right = open_poll(site.client())
    site.wait_for_polls(3)
    looks.clear()

    assert cast.parked().id == taken(right)
    assert looks == ["node"]


def test_a_poll_that_leaves_with_another_task_passes_its_own_on(site):
    both = open_poll(site.client(cast.account("both", "legal", "design", machine=True)))
    site.wait_for_polls(1)
    legal_only = open_poll(site.client())
    site.wait_for_polls(2)

    legal, design = cast.park([cast.work(), cast.work(role="design", priority=1)])

    assert (taken(both), taken(legal_only)) == (design.id, legal.id)


def test_a_task_made_between_the_empty_look_and_the_wait_is_delivered(site, looks):
    def park_and_let_its_event_pass():
        cast.parked()
        wait_for(lambda: any(poll.missed_tasks for poll in list(site.room._looking)))

    looks.after.append(park_and_let_its_event_pass)

    assert taken(open_poll(site.client())) == Task.objects.get().id


def test_a_poll_that_hung_up_is_not_given_a_task(site):
    dead = bare_poll(site)
    site.wait_for_polls(1)
    dead.close()
    site.wait_for_polls(0)

    task = cast.parked()

    assert taken(open_poll(site.client())) == task.id
    assert actions(task) == ["created", "claimed"]


def test_a_task_claimed_for_a_poll_that_then_hangs_up_comes_straight_back(site, looks):
    dying = bare_poll(site)
    site.wait_for_polls(1)
    [poll] = site.room._waiting
    alive = open_poll(site.client())
    site.wait_for_polls(2)

    def hang_up():
        poll.woken.clear()
        dying.close()
        wait_for(poll.woken.is_set)

    looks.after.append(hang_up)
    task = cast.parked()

    assert taken(alive) == task.id
    assert actions(task) == ["created", "claimed", "unclaimed", "claimed"]
    assert fresh(task).attempts == 0


def test_a_waiting_poll_gets_a_task_whose_reservation_lapses(site):
    cast.answered(task := cast.parked(key="k"), cast.account("lawyer", "legal"))
    cast.parked(key="k", turn="2", feedback="Again.")
    poll = open_poll(site.client())
    site.wait_for_polls(1)

    Task.objects.update(reserved_until=timezone.now() + timedelta(seconds=3))

    assert taken(poll) == task.id


def test_a_waiting_poll_feels_a_new_grant_and_a_revoked_token(site):
    task = cast.parked(role="design")
    poll = open_poll(site.client())
    site.wait_for_polls(1)
    with writing():
        save_grant(site.account, RoleGrant("design"), None)
    assert taken(poll) == task.id

    poll = open_poll(site.client())
    site.wait_for_polls(1)
    sessions.revoke_api_token(actor=None, token=ApiToken.objects.get())
    assert poll.result(40).status_code == 401


def test_empty_polls_are_answered_while_a_writer_holds_the_lock(site):
    client = site.client()
    open_poll(client, wait=0).result(40)
    with writing():
        polls = [open_poll(client, wait=0) for _ in range(20)]
        assert {poll.result(15).status_code for poll in polls} == {204}


def test_polls_past_the_limit_are_refused(site, monkeypatch):
    monkeypatch.setattr(waiting_room, "MOST_POLLS_PER_ACCOUNT", 2)
    monkeypatch.setattr(waiting_room, "MOST_POLLS", 3)
    bare_poll(site), bare_poll(site)
    site.wait_for_polls(2)
    assert open_poll(site.client()).result(40).status_code == 429

    other = site.client(cast.account("other", "legal", machine=True))
    open_poll(other)
    site.wait_for_polls(3)
    refused = open_poll(other).result(40)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "10")
