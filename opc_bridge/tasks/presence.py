"""The rows by which tasks and staff can tell whether an engine is up."""

import os
import socket
from collections.abc import Collection

from django.utils import timezone

from shadow_tasks.db.writing import writing
from shadow_tasks.models import EngineHost


def report(host_id: str, home: str, label: str, others: Collection[str], problem: str = "") -> None:
    """`others` are the hosts of this home that are up. Rows of this machine's other hosts were left by a crash."""
    machine = socket.gethostname()
    with writing():
        EngineHost.objects.filter(home=home, machine=machine).exclude(id__in=[host_id, *others]).delete()
        seen = {"home": home, "label": label, "machine": machine, "pid": os.getpid(), "problem": problem}
        EngineHost.objects.update_or_create(id=host_id, defaults=seen | {"last_seen_at": timezone.now()})


def withdraw(host_id: str) -> None:
    with writing():
        EngineHost.objects.filter(id=host_id).delete()
