"""The bridge with an engine up: how soon an answer is taken, what a park costs in a live run, and idle CPU.

Needs OPC_PYTHON.
"""

import argparse
import sys
import time
from datetime import datetime

from tests.benchmarks.office import delegate, office, report

TARGET_PICK_UP_MS = 250
TARGET_PARK_MS = 50
TARGET_IDLE_PERCENT = 1


def answer_one_by_one(company, count):
    """Each answer finds the run at rest, which is the slow case: the engine has to start a dispatcher for it."""
    submitted = {}
    tasks = delegate(company, [f"B{number}" for number in range(count)])
    for task in tasks:
        wait_until_quiet(company)
        company.submit(task, "Checked.")
        submitted[task["title"]] = datetime.fromisoformat(company.task(task)["submitted_at"].replace("Z", "+00:00"))
        company.open_task(task["title"], kind="review")
    readings = company.command("call", function="readings")()

    def since_submit(moment):
        return [(readings[moment][title] - at.timestamp()) * 1000 for title, at in submitted.items()]

    return [
        report(
            "Submit, until the item leaves awaiting_human", since_submit("released"), median_under=TARGET_PICK_UP_MS
        ),
        report("Submit, until the engine has the text and files", since_submit("handed over")),
        report("Parks of all kinds in the live run", [took for _, took in readings["parks"]], p99_under=TARGET_PARK_MS),
    ]


def cpu_percent(company, seconds):
    before, started = company.command("cpu_seconds")(), time.monotonic()
    time.sleep(seconds)
    return 100 * (company.command("cpu_seconds")() - before) / (time.monotonic() - started)


def wait_until_quiet(company):
    company.wait(lambda: cpu_percent(company, 0.5) < 5)


def idle(company, parked, seconds):
    delegate(company, "B")
    wait_until_quiet(company)
    item_id = company.item("B")["work_item_id"]
    company.command("call", function="park_copies", item_id=item_id, count=parked - 1, at_once=100)()
    time.sleep(35)  # The watcher sweeps once, within 30 seconds of the last change.
    wait_until_quiet(company)
    percent = cpu_percent(company, seconds)
    met = percent < TARGET_IDLE_PERCENT
    verdict = f"under {TARGET_IDLE_PERCENT}%: {'met' if met else 'MISSED'}"
    print(f"Idle with {parked} items parked, engine and bridge together: {percent:.2f}% of a core   {verdict}")
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", type=int, default=11)
    parser.add_argument("--parked", type=int, default=1000)
    parser.add_argument("--idle-seconds", type=int, default=60)
    options = parser.parse_args()

    with office() as company:
        met = answer_one_by_one(company, options.answers)
    with office() as company:
        met.append(idle(company, options.parked, options.idle_seconds))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
