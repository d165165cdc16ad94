"""The thread on a task. A message is an audit entry, so it takes its place in the timeline."""

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Invalid
from shadow_tasks.models import Account, AuditEntry
from shadow_tasks.text import is_blank


def post_message(*, actor: Account, task_id: str, text: str) -> AuditEntry:
    """Whoever sees the task may write, so that a question can come before the claim."""
    limits.check_text(text, "The message")
    if is_blank(text) or len(text) > limits.NOTE_CHARACTERS:
        raise Invalid(f"A message needs 1 to {limits.NOTE_CHARACTERS} characters.")
    with writing():
        task = access.get_task(actor, task_id)
        return audit.record(Action.MESSAGE, actor, task, note=text, holder=task.holder_id)
