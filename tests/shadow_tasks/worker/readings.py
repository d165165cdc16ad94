"""What the database says of a task now."""

from shadow_tasks.models import AuditEntry, Note, Submission
from tests.support.install import wait_for


def fresh(task):
    task.refresh_from_db()
    return task


def reaches(task, status):
    wait_for(lambda: fresh(task).status == status)
    return task


def actions(task):
    return list(AuditEntry.objects.filter(task_id=task.id).order_by("id").values_list("action", flat=True))


def notes(task):
    return "\n".join(Note.objects.filter(task=task).values_list("text", flat=True))


def only_submission(task):
    [submission] = Submission.objects.filter(task=task)
    assert not submission.late
    return submission
