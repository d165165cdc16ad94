"""A second person's decision, where the role's policy asks for one."""

from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden, Invalid
from shadow_tasks.models import Account, Review, Status, Task
from shadow_tasks.tasks import rounds
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import accepted_status, move
from shadow_tasks.text import is_blank


def review(*, actor: Account, task_id: str, submission_id: str, approve: bool, comment: str = "") -> Task:
    """The decision names the submission that was read, so it cannot land on one that replaced it."""
    limits.check_text(comment, "The comment")
    if not approve and is_blank(comment):
        raise Invalid("Say what needs to change.", "reason_required")
    with writing():
        task = access.get_task(actor, task_id)
        if not access.can_review(actor, task):
            raise Forbidden("This account may not review this role's work.")
        submission = task.submissions.filter(id=submission_id, round=task.round, late=False).first()
        if submission is None or task.status != Status.IN_REVIEW:
            raise Conflict("That submission no longer awaits review: it was decided or replaced.", "stale_submission")
        if submission.author_id == actor.id and not task.role.own_work_allowed:
            raise Forbidden("Someone else must review your own submission.", "own_submission")
        Review.objects.create(submission=submission, reviewer=actor, approved=approve, comment=comment)
        details = {"submission": submission.id, "holder": submission.author_id}
        if approve:
            move(task, accepted_status(task))
            audit.record(Action.APPROVED, actor, task, note=comment, **details)
        else:
            asked = current_round(task)
            asked.number, asked.feedback, asked.created_at = task.round + 1, comment, timezone.now()
            rounds.open_round(task, asked)
            audit.record(Action.REWORK_REQUESTED, actor, task, note=comment, **details, **rounds.digests(asked))
    return task
