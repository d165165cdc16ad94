"""A task as its page shows it: every round's answers, and what the viewer may do next."""

from dataclasses import dataclass
from datetime import datetime

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks.accounts import access
from shadow_tasks.api import shapes
from shadow_tasks.api.base import Shape, View
from shadow_tasks.db import rows
from shadow_tasks.models import Account, AccountKind, Kind, Outcome, Review, Round, Status, Submission, Task
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.answers import OUTCOMES, REFUSALS, returnable
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED


@dataclass(slots=True)
class Assignment(Shape):
    role: str
    title: str
    brief: str
    deliverables: list[str]
    acceptance_criteria: list[str]
    after: list[int]


@dataclass(slots=True)
class ReviewShape(Shape):
    reviewer: str
    approved: bool
    comment: str
    created_at: datetime


@dataclass(slots=True)
class SubmissionShape(Shape):
    id: str
    round: int
    author_id: str
    author: str
    author_kind: AccountKind
    model: str | None
    outcome: Outcome
    text: str
    text_sha256: str
    artifacts: list[shapes.Artifact]
    delegations: list[Assignment]
    send_back: list[str]
    late: bool
    review: ReviewShape | None
    created_at: datetime


@dataclass(slots=True)
class RoundShape(Shape):
    number: int
    feedback: str
    created_at: datetime


@dataclass(slots=True)
class Allowed(Shape):
    claim: bool
    release: bool
    review: bool
    # What the viewer may submit now. Empty unless they hold the task, or it is a sign-off that they may decide.
    outcomes: list[Outcome]
    # The code of the error that keeps a holder of the role from approving, such as own_work. Empty if there is none.
    barred: str


@dataclass(slots=True)
class Workspace(Shape):
    task: shapes.TaskDetail
    allowed: Allowed
    rounds: list[RoundShape]
    submissions: list[SubmissionShape]


def allowed(viewer: Account, task: Task) -> Allowed:
    has_role, holds = access.holds_role(viewer, task.role_id, task.project), claims.holds(viewer, task, "")
    is_theirs = task.holder_id == viewer.id
    barred = signers.why_not_signer(viewer, task, by_machine=viewer.is_machine) if has_role else None
    may_answer = has_role and (holds or claims.needs_no_claim(viewer, task))
    outcomes = list(OUTCOMES[task.kind]) if may_answer else []
    if barred:
        may_refuse = not signers.why_not_signer(viewer, task, by_machine=viewer.is_machine, refusing=True)
        outcomes = [outcome for outcome in outcomes if may_refuse and outcome in REFUSALS]
    if outcomes and task.kind == Kind.WORK and not returnable(current_round(task)):
        outcomes.remove(Outcome.REQUEST_CHANGES)
    may_review_author = not is_theirs or task.role.own_work_allowed
    return Allowed(
        claim=has_role and not barred and claims.why_not_claimable(viewer, task) is None,
        release=holds or (is_theirs and task.status in CLAIMABLE),
        review=task.status == Status.IN_REVIEW and may_review_author and access.can_review(viewer, task),
        outcomes=outcomes,
        barred=barred.code if barred and task.status in UNANSWERED else "",
    )


def submission_shapes(task: Task) -> list[SubmissionShape]:
    submissions = sorted(rows.where(Submission, task_id=task.id), key=lambda one: one.created_at)
    authors = rows.by_id(Account, [one.author_id for one in submissions])
    files = shapes.submission_files(task, submissions)
    reviews = {
        review.submission_id: ReviewShape(str(review.reviewer), review.approved, review.comment, review.created_at)
        for review in Review.objects.filter(submission__task=task).select_related("reviewer")
    }
    return [
        SubmissionShape(
            id=one.id,
            round=one.round,
            author_id=one.author_id,
            author=str(authors[one.author_id]),
            author_kind=AccountKind(one.author_kind),
            model=one.provenance.get("model") or None,
            outcome=Outcome(one.outcome),
            text=one.text,
            text_sha256=one.text_sha256,
            artifacts=files[one.id],
            delegations=[
                Assignment(**{"deliverables": [], "acceptance_criteria": [], "after": [], **assignment})
                for assignment in one.delegations
            ],
            send_back=one.send_back,
            late=one.late,
            review=reviews.get(one.id),
            created_at=one.created_at,
        )
        for one in submissions
    ]


class TaskWorkspace(View):
    @extend_schema(responses=Workspace)
    def get(self, request: Request, task_id: str) -> Response:
        """A task with its rounds, submissions and reviews, oldest first, and what this account may do with it."""
        task = access.get_task(self.account, task_id)
        rounds = Round.objects.filter(task=task).order_by("number").values_list("number", "feedback", "created_at")
        return Response(
            Workspace(
                task=shapes.task_detail(task, self.account),
                allowed=allowed(self.account, task),
                rounds=[RoundShape(*one) for one in rounds],
                submissions=submission_shapes(task),
            )
        )
