from shadow_tasks.db import rows
from shadow_tasks.models import Round, Submission, Task


def current_round(task: Task) -> Round:
    return rows.where(Round, task_id=task.id, number=task.round)[0]


def latest_submission(task: Task) -> Submission | None:
    """The newest answer that counted. During rework that is the one sent back."""
    if task.round == 1 and task.submitted_at is None:
        return None
    found = rows.fetch(Submission, "WHERE task_id = %s AND NOT late ORDER BY round DESC LIMIT 1", [task.id])
    return found[0] if found else None
