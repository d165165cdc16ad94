"""Workers beside the reference's: how soon an idle one has a task, how fast 16 drain a queue, and what idling costs."""

import argparse
import math
import random
import re
import sqlite3
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from shadow_tasks.worker.node import POLL_SECONDS
from tests.benchmarks import load
from tests.benchmarks.content import DELIVERABLE
from tests.benchmarks.reference import Reference, reference_python
from tests.support.install import Install, wait_for

FLEET = str(Path(__file__).with_name("worker_fleet.py"))
ROLES = [f"role-{number}" for number in range(24)]
# One whole poll of ours, and three of the reference's.
IDLE_SECONDS = POLL_SECONDS


class Ours(Install):
    python_program = sys.executable
    settle_seconds = 2
    done = "SELECT SUM(tasks) FROM shadow_tasks_taskcount WHERE status = 'submitted'"

    def prepare(self):
        self.database = self.data / "shadow.db"
        self.env["SHADOW_WORKER_STATE_DIR"] = str(self.folder / "state")
        self.adduser("node", "--machine", *(f"--role={role}" for role in ROLES))
        self.serve()
        self.env["SHADOW_WORKER_TOKEN"] = self.manage("token", "issue", "node").stdout.strip()

    def seed(self, count, roles):
        self.python(f"from tests.benchmarks.seeding import seed; seed({count}, {roles})")

    def park_one_each(self, roles):
        """From another process, as the engine does. The clock starts before the park."""
        parked = self.python(f"""
            import random, time
            from shadow_tasks.tasks.parking import WorkRequest, park
            for role in {roles}:
                time.sleep(random.uniform(0.3, 1))
                print(time.time())
                park([WorkRequest(key=role, turn="1", title="T", role=role, engine_home="/benchmark", brief="B")])
        """)
        return dict(zip(roles, map(float, parked.split()), strict=True))


class Theirs(Reference):
    # By then its idle workers have backed off to their steady pace.
    settle_seconds = 25
    done = "SELECT COUNT(*) FROM shadow_tasks WHERE status IN ('resumed', 'failed')"

    def prepare(self):
        self.python_program = reference_python()
        self.serve()
        self.adduser("node")
        self.env["SHADOW_WORKER_TOKEN"] = self.client("node").headers["Authorization"].removeprefix("Bearer ")

    def park_one_each(self, roles):
        parked = {}
        for role in roles:
            time.sleep(random.uniform(0.3, 1))
            parked[role] = time.time()
            self.seed(1, [role])
        return parked


@contextmanager
def prepared(kind):
    with tempfile.TemporaryDirectory() as folder, kind(folder) as site:
        site.env |= {"DELIVERABLE": DELIVERABLE, "NO_PROXY": "127.0.0.1"}
        site.prepare()
        yield site


def start_fleet(site, roles):
    fleet = site.start(site.python_program, FLEET, site.url, *roles)
    wait_for(lambda: "started" in fleet.output() or fleet.poll() is not None, 600)
    assert fleet.poll() is None, fleet.output()
    return fleet


def tasks_got(fleet):
    return {role: float(when) for when, role in re.findall(r"^got (\S+) (\S+)\n", fleet.output(), re.MULTILINE)}


def cpu_seconds(*processes):
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


def median_pickup_seconds(site):
    (site.folder / "go").touch()
    fleet = start_fleet(site, ROLES)
    time.sleep(site.settle_seconds)
    # Shuffled, because workers that start in order also poll in order.
    parked = site.park_one_each(random.sample(ROLES, len(ROLES)))
    with suppress(AssertionError):
        wait_for(lambda: len(tasks_got(fleet)) == len(ROLES), 60, every=0.5)
    assert fleet.poll() is None, fleet.output()
    got = tasks_got(fleet)
    if len(got) < len(ROLES):
        print(f"  {type(site).__name__}: {len(ROLES) - len(got)} tasks reached no worker.\n{fleet.output()[-2000:]}")
    return statistics.median(got.get(role, math.inf) - parked[role] for role in ROLES)


def drained_per_second(site, count=2000):
    """Sixteen processes. The clock starts once each has signed in and holds its first task."""
    site.seed(count, ROLES[:1])
    fleets = [start_fleet(site, ROLES[:1]) for _ in range(16)]
    wait_for(lambda: all(map(tasks_got, fleets)), 120)
    server_cpu, workers_cpu, start = cpu_seconds(site.server), cpu_seconds(*fleets), time.perf_counter()
    (site.folder / "go").touch()
    with closing(sqlite3.connect(site.database, timeout=30)) as database:
        wait_for(lambda: database.execute(site.done).fetchone()[0] == count, 1800, every=0.2)
    seconds = time.perf_counter() - start
    server_ms, workers_ms = (
        1000 * used / count for used in (cpu_seconds(site.server) - server_cpu, cpu_seconds(*fleets) - workers_cpu)
    )
    print(f"  {type(site).__name__}: CPU for each task: server {server_ms:.1f} ms, workers {workers_ms:.1f} ms")
    return count / seconds


def idle_share_of_a_core(site, seconds=IDLE_SECONDS):
    fleet = start_fleet(site, ROLES[:1] * 200)
    time.sleep(site.settle_seconds)
    before = cpu_seconds(site.server)
    time.sleep(seconds)
    assert fleet.poll() is None, fleet.output()
    return (cpu_seconds(site.server) - before) / seconds


def both(measure, at_once=False):
    """`at_once` is for a measure that mostly waits."""

    def figure(kind):
        with prepared(kind) as site:
            measured = measure(site)
        print(f"  {kind.__name__}: {measure.__name__} = {measured:.4g}", flush=True)
        return measured

    with ThreadPoolExecutor(2 if at_once else 1) as threads:
        return list(threads.map(figure, (Ours, Theirs)))


def pickup():
    us, them = both(median_pickup_seconds, at_once=True)
    print(f"Park to an idle worker, median: {us * 1000:.0f} ms against {them:.1f} s = {them / us:.0f}x sooner")
    print("  (target: under 50 ms, and over 100x)")


def drain():
    us, them = both(drained_per_second)
    print(f"16 workers drain 2,000 tasks: {us:.0f}/s against {them:.1f}/s = {us / them:.1f}x (target 5x)")


def idle():
    us, them = both(idle_share_of_a_core, at_once=True)
    print(f"200 idle workers cost the server {us:.1%} of a core, against {them:.1%} (target under 5%)")


def scale(sizes=(1000, 1_000_000)):
    with prepared(Ours) as site:
        authorization = site.client("node").headers["Authorization"]
        body = b'{"roles": ["role-0", "role-1"]}'
        claim = load.request("POST", "/tasks/claim-next", authorization, body, "application/json")
        seeded = 0
        for size in sizes:
            while seeded < size:
                site.server.terminate()
                site.seed(batch := min(size - seeded, 200_000), ROLES[:2])
                seeded += batch
            site.serve()
            measured = load.run(site, [[claim]] * 900)
            print(f"claim-next at {size:,} tasks: {measured.cpu_ms:.2f} ms of CPU, {measured.per_second:.0f}/s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (pickup, drain, idle, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    for name in parser.parse_args().only or parts:
        parts[name]()
        sys.stdout.flush()
