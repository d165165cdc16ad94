"""Whether the cost of reading the queue stays flat: our own time at 1,000,000 tasks against 100,000."""

import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.rest import Ours, sign_in

SIZES = (100_000, 1_000_000)
MIDDLE = """
import orjson
from django.utils.http import urlsafe_base64_encode
from shadow_tasks.models import Task
task = Task.objects.filter(priority=8).order_by("-parked_at").first()
print(urlsafe_base64_encode(orjson.dumps([task.priority, task.parked_at, task.id])))
"""
REQUESTS = {
    "Queue page": "/tasks?status=pending",
    "Queue page, every status": "/tasks",
    "Queue page, one project": "/tasks?view=available&project=beta",
    "Deep page": "/tasks?status=pending&cursor={cursor}",
    "Counts": "/tasks/counts",
    "Search, one match": "/tasks?q=0054321",
    "Search, no match": "/tasks?q=zeppelin",
    "Search, 1,000 matches": "/tasks?q=case+0012",
    "Search, a word in 1 of 7 titles": "/tasks?q=invoice",
    "Search, two common words": "/tasks?q=translate+budget",
    "Search, two Chinese characters": "/tasks?q=合同",
    "Search, common words that never meet": "/tasks?q=invoice+banner",
}


def milliseconds(client, path):
    start = time.perf_counter()
    client.get(path).raise_for_status()
    return (time.perf_counter() - start) * 1000


def main():
    with tempfile.TemporaryDirectory() as folder, Ours(Path(folder, "a")) as small, Ours(Path(folder, "b")) as large:
        readers = []
        for site, size in zip((small, large), SIZES, strict=True):
            for _ in range(size // 500_000 or 1):
                options = "projects=('alpha', 'beta'), statuses=('pending', 'resumed'), brief='Short.'"
                site.python(f"from tests.benchmarks.seeding import seed; seed({min(size, 500_000)}, {options})")
            site.serve()
            sign_in(site)
            readers.append((site.client("reader"), site.python(MIDDLE)))
        for name, path in REQUESTS.items():
            rounds = [
                [milliseconds(client, path.format(cursor=cursor)) for client, cursor in readers] for _ in range(15)
            ]
            at_small, at_large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: {at_small:.1f} ms, then {at_large:.1f} ms = {at_large / at_small:.1f}x (target 2x at most)")


if __name__ == "__main__":
    main()
