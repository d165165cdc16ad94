"""The queue page, a task's detail, and claim with submit: ours and the reference's, in turns."""

import argparse
import itertools
import tempfile
from pathlib import Path
from urllib.parse import urlencode

from tests.benchmarks import load
from tests.benchmarks.content import DELIVERABLE, ROLES
from tests.benchmarks.reference import Reference
from tests.support.install import Install


class Ours(Install):
    def __init__(self, folder):
        super().__init__(folder, SHADOW_REQUESTS_PER_MINUTE="1000000")  # One account sends all of the load.

    def seed(self, count):
        self.python(f"from tests.benchmarks.seeding import seed; seed({count})")

    def pending_ids(self, count):
        return [row[0] for row in self.sql("SELECT id FROM shadow_tasks_task WHERE status = 'pending' LIMIT ?", count)]


def sign_in(site):
    site.adduser("reader", *(f"--role={role}" for role in ROLES))
    site.authorization = site.client("reader").headers["Authorization"]


def reading(site, *paths):
    return itertools.cycle([[load.request("GET", path, site.authorization)] for path in paths])


def queue_page(site):
    return reading(site, "/tasks?status=pending")


def task_detail(site):
    return reading(site, *(f"/tasks/{task_id}" for task_id in site.pending_ids(500)))


def claim_and_submit(site):
    form = urlencode({"deliverable_text": DELIVERABLE}).encode()
    return [
        [
            load.request("POST", f"/tasks/{task_id}/claim", site.authorization),
            load.request("POST", f"/tasks/{task_id}/submit", site.authorization, form),
        ]
        for task_id in site.pending_ids(3000)
    ]


def in_turns(work, sites, rounds):
    """Each site's median round."""
    for site in sites:
        load.run(site, work(site), seconds=0.3)
    measured = [[load.run(site, work(site)) for site in sites] for _ in range(rounds)]
    return [sorted(column, key=lambda one: one.per_second)[rounds // 2] for column in zip(*measured, strict=True)]


def compare(name, target, work, ours, reference, rounds):
    us, them = in_turns(work, [ours, reference], rounds)
    print(
        f"{name}: {us.per_second:.0f}/s against {them.per_second:.1f}/s = {us.per_second / them.per_second:.1f}x "
        f"(target {target}x); server CPU {us.cpu_ms:.2f} against {them.cpu_ms:.2f} ms; "
        f"body {us.body_bytes} against {them.body_bytes} bytes",
        flush=True,
    )


def main(rounds=3):
    with (
        tempfile.TemporaryDirectory() as folder,
        Ours(Path(folder, "ours")) as ours,
        Reference(Path(folder, "reference")) as reference,
    ):
        for site in (ours, reference):
            site.serve()
            sign_in(site)
            site.seed(1000)
        compare("Queue page, 1,000 tasks", 2, queue_page, ours, reference, rounds)
        compare("Task detail", 1.5, task_detail, ours, reference, rounds)
        for site in (ours, reference):
            site.seed(99_000)
        compare("Queue page, 100,000 tasks", 30, queue_page, ours, reference, rounds)
        compare("Claim and submit", 2, claim_and_submit, ours, reference, rounds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    main(parser.parse_args().rounds)
