"""How long the console's pages take to open at 100,000 tasks, over HTTP from a real server.

python -m tests.benchmarks.console [--tasks N] [--repeats N]

It exits with 1 if any page's median is over the target.
"""

import argparse
import re
import statistics
import sys
import time
from tempfile import TemporaryDirectory

import httpx

from tests.benchmarks.content import DELIVERABLE
from tests.support.install import PASSWORD, Install

TARGET_MS = 300
# A backlog has the longest queues. A history has the most submissions and files, and trouble of every kind.
SHAPES = {
    "backlog": ("pending",),
    "history": ("resumed",) * 5 + ("pending", "in_review", "submitted", "failed", "cancelled"),
}
TASKS = "shadow_tasks/task/"
PAGES = {
    "triage": "",
    "tasks": TASKS,
    "tasks, last page": TASKS + "?p={last_page}",
    "tasks by status": TASKS + "?status=pending",
    "tasks by role": TASKS + "?role=design",
    "tasks by status, role and project": TASKS + "?status=pending&role=legal&project=client-3",
    "tasks by holder": TASKS + "?holder={holder}",
    "tasks sorted by priority": TASKS + "?o=6",
    "tasks sorted by due date": TASKS + "?o=-8",
    "overdue": TASKS + "?attention=overdue",
    "no one can take it": TASKS + "?attention=unstaffed",
    "engine is down": TASKS + "?attention=engine-down",
    "search, rare word": TASKS + "?q=0000042",
    "search, common word": TASKS + "?q=contract",
    "review page": TASKS + "{task}/change/",
    "submissions": "shadow_tasks/submission/",
    "files": "artifacts/corporateartifact/",
    "accounts": "shadow_tasks/account/",
    "account page": "shadow_tasks/account/{holder}/change/",
    "engines": "shadow_tasks/enginehost/",
    "audit trail": "shadow_tasks/auditentry/",
    "audit trail by action": "shadow_tasks/auditentry/?action=approved",
}


def fill(count, shape):
    """Runs in the install's own process. Prints the ids that the pages need."""
    from datetime import timedelta

    from django.db.models import F

    from artifacts.models import CorporateArtifact
    from shadow_tasks.db import rows
    from shadow_tasks.db.writing import writing
    from shadow_tasks.models import Attachment, Submission, Task
    from tests.benchmarks.seeding import seed
    from tests.support.scene import busy_day

    seed(count, projects=[f"client-{number}" for number in range(20)], statuses=SHAPES[shape])
    day, seeded = busy_day(), Task.objects.filter(key__startswith="seed:")
    answered = seeded.filter(status__in=["resumed", "in_review", "submitted"])
    with writing():
        # Already escalated, so that the server's chores have nothing to do while it is timed.
        chased = {"reminded_at": F("parked_at"), "escalated_at": F("parked_at")}
        seeded.update(deadline=F("parked_at") + timedelta(hours=12), **chased)
        seeded.filter(status="submitted").update(engine_due=True)
        answered.update(holder=day.lawyer)
        answer = {"round": 1, "author_id": day.lawyer.id, "author_kind": "person", "outcome": "deliver"}
        submissions = [
            Submission(task_id=id, text=DELIVERABLE, **answer) for id in answered.values_list("id", flat=True)
        ]
        files = [CorporateArtifact(original_filename="opinion.pdf", file_size_bytes=1000) for _ in submissions]
        rows.insert(*submissions)
        rows.insert(*files)
        rows.insert(
            *(
                Attachment(artifact_id=file.id, task_id=submission.task_id, submission_id=submission.id)
                for file, submission in zip(files, submissions, strict=True)
            )
        )
    print(day.in_review.id, day.lawyer.id)


def measure(count, shape, repeats):
    """Each page's times, in milliseconds."""
    with TemporaryDirectory() as folder, Install(folder) as install:
        task, holder = install.python(f"from tests.benchmarks.console import fill; fill({count}, {shape!r})").split()
        with httpx.Client(base_url=f"{install.serve()}/admin/", trust_env=False, timeout=120) as browser:
            token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get("login/").text)[1]
            browser.post(
                "login/", data={"username": "administrator", "password": PASSWORD, "csrfmiddlewaretoken": token}
            )
            browser.get("").raise_for_status()  # The first request loads the templates.

            def opening(page):
                start = time.perf_counter()
                browser.get(page.format(task=task, holder=holder, last_page=count // 50)).raise_for_status()
                return 1000 * (time.perf_counter() - start)

            return {name: [opening(page) for _ in range(repeats)] for name, page in PAGES.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=100_000)
    parser.add_argument("--repeats", type=int, default=7)
    options = parser.parse_args()
    results = [measure(options.tasks, shape, options.repeats) for shape in SHAPES]

    print(f"{options.tasks:,} tasks: median (and slowest) of {options.repeats}, in ms. Target: {TARGET_MS} ms.")
    print(f"{'':36}" + "".join(f"{shape:>16}" for shape in SHAPES))
    for name in PAGES:
        cells = [f"{statistics.median(times[name]):.0f} ({max(times[name]):.0f})" for times in results]
        print(f"{name:36}" + "".join(f"{cell:>16}" for cell in cells))
    return int(any(statistics.median(page) > TARGET_MS for times in results for page in times.values()))


if __name__ == "__main__":
    sys.exit(main())
