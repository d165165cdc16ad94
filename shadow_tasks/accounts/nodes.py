"""Keeps WorkerNode rows current. A poll only leaves a note in memory, and many notes are saved in one transaction."""

from datetime import timedelta

from django.utils import timezone

from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Account, WorkerNode

FRESH_FOR = timedelta(seconds=30)
# Containers come back under a new name each time.
FORGOTTEN_AFTER = timedelta(days=30)

_sightings: dict[tuple[str, str], WorkerNode] = {}


def note_sighting(account: Account, *, machine: str, provider: str, model: str) -> None:
    saved, now = rows.one(WorkerNode, account_id=account.id, machine=machine), timezone.now()
    if not saved or (saved.provider, saved.model) != (provider, model) or saved.last_seen_at < now - FRESH_FOR:
        _sightings[account.id, machine] = WorkerNode(
            account_id=account.id, machine=machine, provider=provider, model=model, last_seen_at=now
        )


def save_sightings() -> None:
    seen = [node for key in list(_sightings) if (node := _sightings.pop(key, None))]
    if not seen:
        return
    with writing():
        for node in seen:
            if saved := rows.one(WorkerNode, account_id=node.account_id, machine=node.machine):
                rows.update(saved, provider=node.provider, model=node.model, last_seen_at=node.last_seen_at)
            else:
                rows.insert(node)
                WorkerNode.objects.filter(last_seen_at__lt=node.last_seen_at - FORGOTTEN_AFTER).delete()


def touch(account: Account, machine: str) -> None:
    """Inside `writing()`. A busy node does not poll, so its heartbeats keep it online."""
    if saved := rows.one(WorkerNode, account_id=account.id, machine=machine):
        rows.update(saved, last_seen_at=timezone.now())
