"""Two `SessionLocks` on one database exclude each other as two processes do."""

import asyncio
import subprocess
import sys

import pytest

from opc_bridge.resume.locks import HostLock, SessionLocks
from tests.support.install import ROOT


@pytest.fixture
def ours(tmp_path):
    return SessionLocks(tmp_path / "tasks.db")


@pytest.fixture
def theirs(tmp_path):
    return SessionLocks(tmp_path / "tasks.db")


async def is_quiet(locks):
    async with locks.quiet() as quiet:
        return quiet


async def say_nothing():
    pass


def test_a_session_is_one_processes_until_its_last_reservation_closes(ours, theirs):
    first, second = ours.reserve("slack:a/b", "host"), ours.reserve("slack:a/b", "host")
    assert ours.reserve("slack:a/b", "another host") is None
    first.close()
    assert theirs.reserve("slack:a/b") is None
    assert theirs.reserve("other", alone=True) is None
    assert theirs.reserve("other") is not None

    second.close()
    assert theirs.reserve("slack:a/b") is not None


def test_recovery_waits_for_any_turn_but_not_for_its_own_reservation(ours, theirs):
    async def check():
        with ours.reserve("run", "host"):
            assert (await is_quiet(ours), await is_quiet(theirs)) == (True, False)
            async with ours.turn("run", say_nothing):
                assert (await is_quiet(ours), await is_quiet(theirs)) == (False, False)
        async with theirs.quiet() as quiet:
            assert quiet
            assert ours.reserve("run") is None

    asyncio.run(check())


def test_looking_creates_nothing(ours, tmp_path):
    assert asyncio.run(is_quiet(ours))
    assert not ours.folder.exists()


def test_a_turn_says_that_it_waits_for_another_process(ours, theirs):
    reservation = theirs.reserve("run")

    async def let_go():
        reservation.close()

    async def check():
        async with ours.turn("run", let_go):
            assert theirs.reserve("run") is None
        assert not ours.was_abandoned("run")

    asyncio.run(asyncio.wait_for(check(), 60))


def test_a_process_that_dies_in_a_turn_frees_the_session_and_leaves_a_mark(ours, tmp_path):
    code = """
import asyncio, os, sys
from opc_bridge.resume.locks import SessionLocks
async def die():
    async with SessionLocks(sys.argv[1]).turn("run", None):
        os._exit(0)
asyncio.run(die())
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "tasks.db"], cwd=ROOT, check=True)

    with ours.reserve("run", "host"):
        assert ours.was_abandoned("run")
        ours.forget_abandoned()
        assert not ours.was_abandoned("run")


def test_hosts_see_each_other_come_and_go(tmp_path):
    ui, headless = HostLock(tmp_path, "ui"), HostLock(tmp_path, "headless")
    assert ui.others() == set()
    assert (headless.others(), ui.others()) == ({"ui"}, {"headless"})

    ui.release()
    assert headless.others() == set()
