"""Handing in an answer: once, however often it is sent, and never thrown away."""

from collections.abc import Sequence

import orjson
from django.utils import timezone

from artifacts.models import CorporateArtifact
from artifacts.uploads import describe
from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, KeptLate, Refused
from shadow_tasks.models import Account, AccountKind, AuditEntry, Draft, ReviewPolicy, Role, Status, Submission, Task
from shadow_tasks.tasks import answers, claims
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.files import attach, stored
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import accepted_status, move
from shadow_tasks.text import sha256

LATE_SUBMISSIONS_KEPT = 10


def submit(
    *, actor: Account, task_id: str, answer: Answer, token: str = "", round: int | None = None
) -> tuple[Task, Submission]:
    """`round` is the one that the sender was answering. An answer that comes too late is refused, and kept."""
    answers.check_content(answer)
    if answer.files:  # Spare the storage what will be refused anyway.
        task = access.get_task(actor, task_id)
        if not claims.holds(actor, task, token) and _last_claimed_round(actor, task) is None:
            raise claims.why_not_held(actor, task, token)
    artifacts = [describe(upload) for upload in answer.files]
    submission = _unsaved_submission(actor, task_id, answer, artifacts, token)

    with stored(artifacts, answer.files), writing():
        task = access.get_task(actor, task_id)
        if claims.holds(actor, task, token) and round in (None, task.round):
            _accept(actor, task, submission, answer, artifacts)
            return task, submission

        refusal: Refused = claims.why_not_held(actor, task, token)
        if round not in (None, task.round) and task.status != Status.CANCELLED:
            refusal = Conflict(f"This answers round {round}, but the task is now in round {task.round}.", "stale_round")
        claimed_round = _last_claimed_round(actor, task)
        if claimed_round is None:
            raise refusal
        submission.round = min(round or claimed_round, task.round)
        earlier = rows.where(Submission, task_id=task.id, author_id=actor.id, round=submission.round)
        same = sorted((one for one in earlier if one.fingerprint == submission.fingerprint), key=lambda one: one.late)
        if same and not same[0].late and round in (None, submission.round):
            return task, same[0]
        if not same:
            if len(earlier) > LATE_SUBMISSIONS_KEPT:
                raise refusal
            submission.late = True
            _save(Action.SUBMITTED_LATE, actor, task, submission, artifacts)
    raise KeptLate(f"{refusal.detail} Your work was kept on the task, but will not be used.", refusal.code)


def _unsaved_submission(
    actor: Account, task_id: str, answer: Answer, artifacts: Sequence[CorporateArtifact], token: str
) -> Submission:
    text_sha256, outcome, delegations = sha256(answer.text), str(answer.outcome), list(answer.delegations)
    files = [(artifact.original_filename, artifact.sha256_hash) for artifact in artifacts]
    by_machine = actor.is_machine or token or answer.provenance
    return rows.new(
        Submission,
        task_id=task_id,
        author_id=actor.id,
        author_kind=(AccountKind.MACHINE if by_machine else AccountKind.PERSON).value,
        outcome=outcome,
        text=answer.text,
        text_sha256=text_sha256,
        delegations=delegations,
        provenance=answer.provenance,
        fingerprint=sha256(orjson.dumps([outcome, text_sha256, files, delegations, token]).decode()),
    )


def _last_claimed_round(actor: Account, task: Task) -> int | None:
    taken = AuditEntry.objects.filter(task_id=task.id, action__in=[Action.CLAIMED, Action.ASSIGNED]).order_by("-id")
    for details in map(orjson.loads, taken.values_list("details", flat=True)):
        if details["holder"] == actor.id:
            return int(details["round"])
    return None


def _accept(
    actor: Account, task: Task, submission: Submission, answer: Answer, artifacts: Sequence[CorporateArtifact]
) -> None:
    by_machine = submission.author_kind == AccountKind.MACHINE
    claims.check_may_hold(actor, task, by_machine=by_machine)
    answers.check_fits(answer, task.kind)
    if answer.delegations:
        answers.check_delegations(answer, current_round(task))
    policy = rows.where(Role, name=task.role_id)[0].review_policy
    needs_review = policy == ReviewPolicy.ALL or (policy == ReviewPolicy.MACHINE and by_machine)
    submission.round = task.round
    move(task, Status.IN_REVIEW if needs_review else accepted_status(task), submitted_at=timezone.now())
    _save(Action.SUBMITTED, actor, task, submission, artifacts)
    if draft := rows.one(Draft, task_id=task.id, account_id=actor.id):
        draft.delete()


def _save(
    action: Action, actor: Account, task: Task, submission: Submission, artifacts: Sequence[CorporateArtifact]
) -> None:
    rows.insert(submission)
    files = attach(artifacts, task_id=task.id, submission_id=submission.id)
    audit.record(
        action,
        actor,
        task,
        submission=submission.id,
        round=submission.round,
        outcome=submission.outcome,
        author_kind=submission.author_kind,
        text_sha256=submission.text_sha256,
        extras_sha256=extras_digest(submission, artifacts),
        files=files,
        has_text=bool(submission.text),
        file_count=len(files),
    )


def extras_digest(submission: Submission, artifacts: Sequence[CorporateArtifact]) -> str:
    """Covers what the text's and the files' own hashes do not: delegations, provenance and file names."""
    names = {artifact.id: artifact.original_filename for artifact in artifacts}
    extras = [submission.delegations, submission.provenance, names]
    return sha256(orjson.dumps(extras, option=orjson.OPT_SORT_KEYS).decode())
