"""From a submit to the dependant's first turn: for a lone run, for many answered at once, and for one large run.

Needs OPC_PYTHON. Each run is a shadow role's item and an AI's that depends on it. The scripted model answers at once.
"""

import argparse
import sys
import tempfile
import threading
import time
import uuid
from contextlib import contextmanager
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from statistics import median

import psutil

from tests.engine import harness
from tests.engine.harness import org
from tests.engine.harness.company import NO_ENGINE, OPC_PYTHON, Company

STOPWATCH = Path(harness.__file__).with_name("stopwatch.py").read_text()
DELIVERIES = "SELECT DISTINCT session_id FROM execution_checkpoints WHERE checkpoint_type = 'company_delivery_feedback'"
PATIENCE_SECONDS = 1500


@contextmanager
def parked_runs(count, plan=org.short_plan, restart=False):
    with tempfile.TemporaryDirectory() as scratch, Company(scratch) as company:
        company.start_engine(prelude=STOPWATCH)
        for _ in range(count):
            company.session, company.llm.plans["boss"] = str(uuid.uuid4()), plan()
            company.launch()()
        if restart:
            company.quit_engine()
            company.start_engine(prelude=STOPWATCH)
        company.tasks()
        time.sleep(4)
        yield company


@contextmanager
def peak_memory(process):
    """Yields a list whose one entry is the most megabytes that the process has held so far."""
    peak, done = [0], threading.Event()

    def watch():
        while not done.wait(0.05):
            peak[0] = max(peak[0], psutil.Process(process.pid).memory_info().rss / 2**20)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def answer_all(company, runs):
    """Returns the moments since the first submit, and the peak of memory until every run has delivered."""
    tasks = company.tasks(limit=200)
    with peak_memory(company.engine) as peak:
        for task in tasks:
            company.submit(task, "Fine.")
        company.wait(lambda: time.sleep(1) or len(company.engine_sql(DELIVERIES)) >= runs, PATIENCE_SECONDS)
    start = min(datetime.fromisoformat(company.task(task)["submitted_at"][:-1] + "+00:00") for task in tasks)
    moments = company.command("call", function="readings")()
    return [(at - start.timestamp(), *what) for at, *what in moments if at > start.timestamp()], peak[0]


def dependants(moments):
    """When each dependant began. Its second turn is its report."""
    turns = [at for at, label, role in moments if (label, role) == ("turn", "writer")]
    return turns[0], max((later - earlier for earlier, later in pairwise(turns)), default=0), turns[-1]


def our_part(moments):
    """Until the engine has the message, the dispatcher's set-up, and the shadow role's turns."""

    def times(label, role=""):
        return [at for at, *what in moments if what == [label, role] and at <= dependants(moments)[0]]

    turns = sum(times("after turn", "legal")) - sum(times("turn", "legal"))
    return times("message")[0] + sum(times("first tick")) - sum(times("dispatcher")) + turns


def many_against_one(runs, rounds, restart):
    lone = []
    for _ in range(rounds):
        with parked_runs(1, restart=restart) as company:
            moments, memory = answer_all(company, 1)
            lone.append((dependants(moments)[0], our_part(moments), memory))
    alone, ours, memory = map(median, zip(*lone, strict=True))
    print(f"\n{'After a restart' if restart else 'In the process that parked them'}")
    print(f"A lone run, median of {rounds}: {alone * 1000:.0f} ms, of which ours {ours * 1000:.0f} ms; {memory:.0f} MB")
    if not runs:
        return True
    with parked_runs(runs, restart=restart) as company:
        moments, peak = answer_all(company, runs)
    first, longest_gap, last = dependants(moments)
    met = first <= 2 * alone and peak <= 1.5 * memory
    print(
        f"{runs} runs: the first dependant after {first:.2f} s ({first / alone:.2f}x; at most 2x), the last after "
        f"{last:.0f} s, at most {longest_gap:.1f} s apart; {peak:.0f} MB ({peak / memory:.2f}x; at most 1.5x)   "
        f"{'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def one_large_run(count):
    def plan():
        items = [org.item(f"B{number}", "legal") | {"allow_parallel_same_role": True} for number in range(count)]
        return [*items, org.item("C", "writer") | {"depends_on": [item["scope_key"] for item in items]}]

    with parked_runs(1, plan) as company:
        assert len(company.tasks(limit=200)) == count
        moments, peak = answer_all(company, 1)
    print(f"\nOne run with {count} shadow items: its dependant after {dependants(moments)[0]:.0f} s; {peak:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=24)
    parser.add_argument("--rounds", type=int, default=5, help="how many lone runs to time")
    parser.add_argument("--items", type=int, default=50)
    options = parser.parse_args()
    if not OPC_PYTHON:
        sys.exit(NO_ENGINE)
    met = [many_against_one(options.runs, options.rounds, restart) for restart in (False, True) if options.rounds]
    if options.items:
        one_large_run(options.items)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
