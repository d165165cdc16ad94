"""Fills a data folder with tasks quickly: `install.python("from tests.benchmarks.seeding import seed; seed(1000)")`."""

import random
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.db import rows, triggers
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Role, Round, Task
from shadow_tasks.tasks import rounds
from tests.benchmarks.content import BRIEF, ROLES, title

BATCH = 5000


def seed(count, roles=ROLES, projects=("default",), brief=BRIEF, statuses=("pending",)):
    """Engine tasks, spread evenly over the roles, projects and statuses. None can have a holder."""
    chance, start = random.Random(count), timezone.now() - timedelta(seconds=count)
    first = Task.objects.count()
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA cache_size = -1000000")
    with writing():
        triggers.remove()
        for name in roles:
            Role.objects.get_or_create(name=name)
        for offset in range(0, count, BATCH):
            tasks = [
                Task(
                    key=f"seed:{first + number}",
                    title=title(chance, first + number),
                    role_id=roles[number % len(roles)],
                    project=chance.choice(projects),
                    status=chance.choice(statuses),
                    priority=chance.randint(1, 9),
                    parked_at=start + timedelta(seconds=number),
                    updated_at=start + timedelta(seconds=number),
                    engine_home="/benchmark",
                    opc_task_id=f"task-{number}",
                    opc_work_item_id=f"item-{number}",
                )
                for number in range(offset, min(offset + BATCH, count))
            ]
            asked = [
                Round(task_id=task.id, number=1, upstream_round=1, kind="work", turn="1", brief=brief) for task in tasks
            ]
            rows.insert(*tasks)
            rows.insert(*asked)
            details = rounds.digests(asked[0]) | {"upstream_sha256": rounds.upstream_digest([])}
            audit.record_all(audit.Change(audit.Action.CREATED, task=task, details=details) for task in tasks)
        triggers.install()
    connection.close()
