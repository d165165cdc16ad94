"""Runs openopc-shadow-adapter 1.0.0 on loopback, from the interpreter that REFERENCE_PYTHON names."""

import json
import os
import random
import socket
import sqlite3
import sys
import tempfile
import uuid
from contextlib import closing, suppress
from datetime import datetime, timedelta, timezone

import httpx

from tests.benchmarks.content import BRIEF, ROLES, title
from tests.support.install import PASSWORD, Install, wait_for


def reference_python():
    return os.environ.get("REFERENCE_PYTHON") or sys.exit(
        "Install openopc-shadow-adapter==1.0.0 in an environment of its own, and name its Python in REFERENCE_PYTHON."
    )


class Reference(Install):
    def __init__(self, folder):
        super().__init__(folder, SHADOW_JWT_SECRET="b" * 48, SHADOW_OPC_STORE_PATH="store.db")
        del self.env["PYTHONPATH"]  # It has our import name.
        self.database = self.folder / "shadow_tasks.db"
        # A submit writes the engine's database, so it gets the two tables that it updates.
        with closing(sqlite3.connect(self.folder / "store.db")) as store:
            store.executescript(
                "PRAGMA journal_mode=WAL;"
                "CREATE TABLE tasks (id TEXT PRIMARY KEY, status, result, execution_lock, execution_locked_at);"
                "CREATE TABLE delegation_work_items (work_item_id TEXT PRIMARY KEY, phase, updated_at);"
            )

    def serve(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        program = os.path.join(os.path.dirname(reference_python()), "shadow-serve")
        self.server = self.start(program, "--host", "127.0.0.1", "--port", str(self.port))

        def answering():
            assert self.server.poll() is None, self.server.output()
            with suppress(httpx.TransportError):
                return httpx.get(f"{self.url}/api/v1/health", trust_env=False).is_success

        wait_for(answering)
        return self.url

    def adduser(self, name, *_):
        self.client().post("/auth/register", json={"username": name, "password": PASSWORD}).raise_for_status()

    def seed(self, count, roles=ROLES):
        """Pending tasks like those of `seeding.seed`. Start the server first, which creates the tables."""
        chance, start = random.Random(count), datetime.now(timezone.utc) - timedelta(seconds=count)
        tasks = [
            (
                *(str(uuid.uuid4()), f"task-{uuid.uuid4()}", f"item-{uuid.uuid4()}"),
                *(title(chance, number), BRIEF, roles[number % len(roles)], chance.randint(1, 9)),
                (start + timedelta(seconds=number)).isoformat(),
            )
            for number in range(count)
        ]
        with closing(sqlite3.connect(self.database, timeout=30)) as database, database:
            database.executemany(
                "INSERT INTO shadow_tasks (id, opc_task_id, opc_work_item_id, title, description, assigned_role, "
                "priority, parked_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                tasks,
            )
        with closing(sqlite3.connect(self.folder / "store.db", timeout=30)) as store, store:
            store.executemany("INSERT INTO tasks (id) VALUES (?)", [task[1:2] for task in tasks])
            store.executemany(
                "INSERT INTO delegation_work_items (work_item_id) VALUES (?)", [task[2:3] for task in tasks]
            )

    def pending_ids(self, count):
        with closing(sqlite3.connect(self.database, timeout=30)) as database:
            return [
                row[0]
                for row in database.execute("SELECT id FROM shadow_tasks WHERE status = 'pending' LIMIT ?", [count])
            ]


# The engine parks through start_process, and waits for the process that it returns.
PARKING = """
import asyncio, json, os, sys, time, types, uuid
from shadow_adapter import ShadowModeAdapter

async def main(count, at_once, brief):
    adapter = ShadowModeAdapter()

    async def park():
        task = types.SimpleNamespace(
            id=str(uuid.uuid4()), session_id="s", project_id="default", title="Sign off", description=brief,
            assigned_to="legal", priority=5, metadata={}, linked_work_item_id=str(uuid.uuid4()),
        )
        start = time.perf_counter()
        process = await adapter.start_process([], ".", task=task)
        assert b"parked for human" in (await process.communicate())[0]
        return (time.perf_counter() - start) * 1000

    await park()
    times = [one for _ in range(count // at_once) for one in await asyncio.gather(*(park() for _ in range(at_once)))]
    print(json.dumps(times), flush=True)
    os._exit(0)

asyncio.run(main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]))
"""


def reference_parks(count, at_once=1):
    """The milliseconds that each park took."""
    with tempfile.TemporaryDirectory() as folder, Reference(folder) as site:
        return json.loads(site.run(reference_python(), "-c", PARKING, str(count), str(at_once), BRIEF).stdout)
