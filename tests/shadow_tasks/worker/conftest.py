import asyncio
import os
from contextlib import ExitStack

import httpx
import pytest
from django.db import connection

from shadow_tasks.accounts.sessions import issue_api_token
from shadow_tasks.realtime import feed, waiting_room
from shadow_tasks.worker import ShadowWorker
from shadow_tasks.worker.authors import in_thread
from shadowproject import long_poll
from shadowproject.server.reactor import listen
from tests.shadow_tasks.worker.fake_provider import FakeProvider
from tests.support import cast
from tests.support.install import wait_for


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """No test may find the developer's own keys or servers."""
    for name in os.environ:
        if name.startswith(("OLLAMA_", "OPENAI_", "ANTHROPIC_", "LOCAL_", "SHADOW_WORKER_", "SHADOW_SERVER_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SHADOW_WORKER_STATE_DIR", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fake():
    with FakeProvider() as fake:
        yield fake


class Site:
    """The real server in this process, with no housekeeping, and a machine account that holds `legal`."""

    def __init__(self):
        self.account = cast.account("node", "legal", machine=True)
        self.token = issue_api_token(actor=None, account=self.account)
        self.port, self.room = 0, long_poll._room
        self._listening, self.cleanup = ExitStack(), ExitStack()
        self.up()
        self.url = f"http://127.0.0.1:{self.port}"

    def up(self):
        self.port, stop = listen("127.0.0.1", self.port)
        self._listening.callback(stop)

    def down(self):
        self._listening.close()

    def client(self, account=None):
        token = issue_api_token(actor=None, account=account) if account else self.token
        headers = {"Authorization": f"Bearer {token}"}
        client = httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, trust_env=False, timeout=90)
        return self.cleanup.enter_context(client)

    def worker(self, handler=None, **settings):
        settings = {"token": self.token, "retries": 0, "poll_interval": 0.2, **settings}
        return ShadowWorker(self.url, custom_handler=handler, **settings)

    def once(self, handler=None, **settings):
        return asyncio.run(self.worker(handler, **settings).run_once())

    def running(self, handler=None, **settings):
        """A worker in the background. Its `ended` is the future of `run_forever`."""
        worker = self.worker(handler, **settings)
        worker.ended = in_thread(asyncio.run, worker.run_forever())
        self.cleanup.callback(worker.ended.exception, 60)
        self.cleanup.callback(worker.stop, grace=0)
        return worker

    def wait_for_polls(self, count):
        wait_for(lambda: len(self.room._waiting) == count and not self.room._looking, every=0.01)


@pytest.fixture(scope="session")
def server_connections(django_db_setup, django_db_blocker):
    """The server's threads keep their connections, and PostgreSQL will not drop a database that has any."""
    yield
    if connection.vendor == "postgresql":
        with django_db_blocker.unblock(), connection.cursor() as cursor:
            cursor.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )


@pytest.fixture
def site(server_connections, committed_db, monkeypatch):
    monkeypatch.setattr(waiting_room, "TICK_SECONDS", 0.05)
    site = Site()
    yield site
    site.cleanup.close()
    site.down()
    # The next test's audit trail starts again from 1, so the feed must not keep its place.
    wait_for(lambda: site.room._watcher is None and not feed._tailing, every=0.01)
