"""`audit verify` and `audit export` on a long trail: their time, and their peak memory at a tenth and at full size."""

import argparse
import os
import sys
import tempfile
import time

from tests.benchmarks.content import BRIEF, DELIVERABLE
from tests.support.install import ROOT, Install

# Created, claimed, submitted and taken by the engine.
ENTRIES_PER_TASK = 4
BATCH = 5000
TARGET_SECONDS_PER_MILLION = 30
TARGET_MEMORY_GROWTH = 1.25


def seed(count):
    """Runs in the data folder's process. One task goes through the real actions, and the rest are copies of it."""
    from copy import copy

    import orjson
    from django.db import connection

    from shadow_tasks import audit
    from shadow_tasks.db import rows, triggers
    from shadow_tasks.db.writing import writing
    from shadow_tasks.models import AuditEntry
    from shadow_tasks.models.base import new_id
    from shadow_tasks.tasks import engine
    from tests.support import cast

    def like(row, **changes):
        vars(row := copy(row)).update(changes)
        return row

    author, task = cast.account(new_id(), "legal"), cast.parked(brief=BRIEF)
    submission = cast.answered(task, author, DELIVERABLE)
    engine.mark_taken(submission=submission)
    task.refresh_from_db()
    asked = task.rounds.get()
    story = [(one, orjson.loads(one.details)) for one in AuditEntry.objects.filter(task_id=task.id).order_by("id")]
    connection.cursor().execute("PRAGMA cache_size = -500000")
    with writing():
        triggers.remove()
        for start in range(1, count, BATCH):
            tasks = [like(task, id=new_id(), key=new_id()) for _ in range(min(BATCH, count - start))]
            answers = [like(submission, id=new_id(), task_id=one.id) for one in tasks]
            rows.insert(*tasks)
            rows.insert(*(like(asked, task_id=one.id) for one in tasks))
            rows.insert(*answers)
            # Step by step across the batch, so that a task's entries lie far apart, as they do in real use.
            audit.record_all(
                audit.Change(
                    entry.action,
                    author if entry.actor_id else None,
                    one,
                    details | {"submission": answer.id} if "submission" in details else details,
                )
                for entry, details in story
                for one, answer in zip(tasks, answers, strict=True)
            )
        triggers.install()
    connection.close()


def measure(install, *arguments):
    """The command's seconds, its seconds of CPU, its peak memory in MB, and what it printed."""
    started = time.perf_counter()
    process = install.start(sys.executable, str(ROOT / "manage.py"), "audit", *arguments)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, megabytes, process.output()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    tasks = parser.parse_args().entries // ENTRIES_PER_TASK
    peaks = []
    with tempfile.TemporaryDirectory() as folder, Install(folder, SHADOW_DATABASE_URL="") as install:
        for more in (tasks // 10, tasks - tasks // 10):
            install.python(f"from tests.benchmarks.audit import seed; seed({more})")
            [(entries,)] = install.sql("SELECT COUNT(*) FROM shadow_tasks_auditentry")
            seconds, cpu, peak, output = measure(install, "verify")
            assert "intact" in output, output[:1000]
            peaks.append(peak)
            print(f"verify {entries:>9,} entries: {seconds:5.1f} s ({cpu:.1f} s of CPU), {peak:4.0f} MB")
            export_seconds, cpu, peak, output = measure(install, "export", "-o", f"{entries}.jsonl")
            assert "Wrote" in output, output
            print(f"export {entries:>9,} entries: {export_seconds:5.1f} s ({cpu:.1f} s of CPU), {peak:4.0f} MB")
    per_million, growth = seconds * 1e6 / entries, peaks[1] / peaks[0]
    print(f"verify takes {per_million:.1f} s a million (target: {TARGET_SECONDS_PER_MILLION})")
    print(f"ten times the entries take {growth:.2f} times the memory (target: {TARGET_MEMORY_GROWTH})")
    sys.exit(per_million > TARGET_SECONDS_PER_MILLION or growth > TARGET_MEMORY_GROWTH)


if __name__ == "__main__":
    main()
