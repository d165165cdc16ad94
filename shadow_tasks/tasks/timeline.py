from shadow_tasks.db import rows
from shadow_tasks.models import Account, AuditEntry, Note, Task


def timeline(task: Task) -> list[tuple[AuditEntry, Account | None, str]]:
    """A task's audit entries, oldest first, each with its actor and its words."""
    entries = rows.fetch(AuditEntry, "WHERE task_id = %s ORDER BY id", [task.id])
    actors = rows.by_id(Account, [entry.actor_id for entry in entries])
    notes = {note.entry_id: note.text for note in rows.where(Note, task_id=task.id)}
    return [(entry, actors.get(entry.actor_id), notes.get(entry.id, "")) for entry in entries]
