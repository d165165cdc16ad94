"""The one notice that is about a role, and not about a task."""

from dataclasses import dataclass

import orjson

from shadow_tasks.models import AuditEntry, Notice


@dataclass(frozen=True)
class DroppedRole:
    role: str
    org: str
    recorded_at: str


def dropped_role(notice: Notice) -> DroppedRole:
    entry = AuditEntry.objects.get(id=notice.entry_id or 0)
    details = orjson.loads(entry.details)
    return DroppedRole(details["role"], details["org"], entry.created_at)
