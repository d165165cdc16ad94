"""How long a park takes, from the engine's call of `_run_task_once` until the task is on disk and synced.

Needs OPC_PYTHON. Apart from the first, the parks are of copies of a real run's items, in an otherwise idle engine.
With REFERENCE_PYTHON set, it also times openopc-shadow-adapter.
"""

import argparse
import os
import sys
from statistics import median

from tests.benchmarks.office import delegate, office, p99, report
from tests.benchmarks.reference import reference_parks
from tests.support.install import BOOT

TARGET_MS = 50
WRITE_FLAT_OUT = """
from tests.support import cast
print("writing", flush=True)
while True:
    cast.parked(role="other", brief="x" * 4000)
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parks", type=int, default=200, help="how many of each kind")
    parser.add_argument("--folder", help="where to put the data; the default temporary folder may not be a disk")
    options = parser.parse_args()

    with office(options.folder) as company:
        [(_, first_park)] = company.command("call", function="readings")()["parks"]
        [work] = delegate(company, "B")
        company.submit(work, "Checked.")
        review = company.open_task("B", kind="review")
        company.signer("lena", review["assigned_role"]).post(f"/tasks/{review['id']}/claim").raise_for_status()
        company.decide("lena", review, "approve", "Fine.")
        company.open_task(kind="synthesize")
        by_kind = {item["kind"]: item["work_item_id"] for item in reversed(company.items()) if item["role_id"] == "ceo"}
        by_kind["review"] = next(i["work_item_id"] for i in company.items() if i["title"] == "Review #1: ITEM<A>")
        work_id = company.item("B")["work_item_id"]

        def park(item_id, count=options.parks, pause=0.02, **more):
            return company.command("call", function="park_copies", item_id=item_id, count=count, pause=pause, **more)()

        rows = {
            "The process's first park": lambda: [first_park],
            "Work": lambda: park(work_id),
            "Review": lambda: park(by_kind["review"]),
            "Delegate": lambda: park(by_kind["intake"]),
            "Synthesize": lambda: park(by_kind["delivery"]),
            "Work, 100 at once": lambda: park(work_id, 300, pause=3, at_once=100),
        }
        times, met = {}, []
        for label, measure in rows.items():
            times[label] = measure()
            met.append(report(label, times[label], p99_under=TARGET_MS))
        writer = company.start(sys.executable, "-c", BOOT + WRITE_FLAT_OUT)
        company.wait(lambda: "writing" in writer.output())
        met.append(report("Work, while another process writes flat out", park(work_id), p99_under=TARGET_MS))
        assert writer.poll() is None, writer.output()
        writer.kill()
        report("Work with a brief of 1 MB", park(work_id, 10, brief_bytes=2**20))
        report("Work with 200 ancestors", park(work_id, 5, pause=2, ancestors=200))
    if os.environ.get("REFERENCE_PYTHON"):
        met.append(compare("medians, one at a time", median, times["Work"], reference_parks(options.parks), 4))
        met.append(compare("p99s, 100 at once", p99, times["Work, 100 at once"], reference_parks(300, 100), 20))
    return 0 if all(met) else 1


def compare(label, statistic, ours, theirs, target):
    ratio = statistic(theirs) / statistic(ours)
    verdict = f"at least {target}x: {'met' if ratio >= target else 'MISSED'}"
    print(f"Against the reference, {label}: {statistic(theirs):.1f} ms there, {ratio:.1f}x ours   {verdict}")
    return ratio >= target


if __name__ == "__main__":
    sys.exit(main())
