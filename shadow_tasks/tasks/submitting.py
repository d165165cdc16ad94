"""Handing in an answer: once, however often it is sent, and never thrown away."""

from collections.abc import Sequence
from typing import Any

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
from shadow_tasks.models import (
    Account,
    AccountKind,
    AuditEntry,
    Draft,
    Kind,
    Outcome,
    ReviewPolicy,
    Role,
    Status,
    Submission,
    Task,
)
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks import answers, claims
from shadow_tasks.tasks.ancestors import ancestor_outputs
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
        if not claims.holds(actor, task, token) and _round_answered(actor, task, round) is None:
            if round and claims.needs_no_claim(actor, task):
                claims.check_may_hold(actor, task, by_machine=actor.is_machine)
            raise claims.why_not_held(actor, task, token)
    artifacts = [describe(upload) for upload in answer.files]
    submission = _unsaved_submission(actor, task_id, answer, artifacts, token)

    with stored(artifacts, answer.files), writing():
        task = access.get_task(actor, task_id)
        held = claims.holds(actor, task, token) and round in (None, task.round)
        unclaimed = round == task.round and not token and claims.needs_no_claim(actor, task)
        if held or (unclaimed and not _sent_before(submission, round)):
            _accept(actor, task, submission, answer, artifacts)
            return task, submission

        refusal: Refused = claims.why_not_held(actor, task, token)
        if round not in (None, task.round) and task.status != Status.CANCELLED:
            refusal = Conflict(f"This answers round {round}, but the task is now in round {task.round}.", "stale_round")
        claimed_round = _round_answered(actor, task, round)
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
        fingerprint=sha256(orjson.dumps([outcome, text_sha256, files, delegations, token, *answer.send_back]).decode()),
    )


def _sent_before(submission: Submission, round: int | None) -> bool:
    same = {name: getattr(submission, name) for name in ("task_id", "author_id", "fingerprint")}
    return bool(rows.where(Submission, round=round, late=False, **same))


def _round_answered(actor: Account, task: Task, stated: int | None) -> int | None:
    """None if the account has had no part in the task. A signer need not have claimed it."""
    is_sign_off = task.kind == Kind.SIGN_OFF
    if stated and is_sign_off and any(grant.covers(task.role_id, task.project) for grant in actor.held_grants):
        return stated
    taken = AuditEntry.objects.filter(task_id=task.id, action__in=[Action.CLAIMED, Action.ASSIGNED]).order_by("-id")
    for details in map(orjson.loads, taken.values_list("details", flat=True)):
        if details["holder"] == actor.id:
            return int(details["round"])
    return None


def _accept(
    actor: Account, task: Task, submission: Submission, answer: Answer, artifacts: Sequence[CorporateArtifact]
) -> None:
    by_machine = submission.author_kind == AccountKind.MACHINE
    answers.check_fits(answer, task.kind)
    claims.check_may_hold(actor, task, by_machine=by_machine, refusing=answer.outcome in answers.REFUSALS)
    if answer.delegations:
        answers.check_delegations(answer, current_round(task))
    if answer.outcome == Outcome.REQUEST_CHANGES:
        submission.send_back = answers.work_to_send_back(answer, current_round(task))
    role, submission.round = rows.where(Role, name=task.role_id)[0], task.round
    details: dict[str, Any] = {"policy": _policy(task, role)}
    if task.kind == Kind.SIGN_OFF:
        details["shown"] = _shown(task, approving=answer.outcome == Outcome.APPROVE)
        claimant = task.holder_id if task.status == Status.CLAIMED else None
        if _decide(actor, task, submission):
            if claimant not in (None, actor.id):
                details["previous_holder"] = claimant
            move(task, accepted_status(task), holder_id=actor.id, submitted_at=timezone.now())
    else:
        policy = role.review_policy
        needs_review = policy == ReviewPolicy.ALL or (policy == ReviewPolicy.MACHINE and by_machine)
        move(task, Status.IN_REVIEW if needs_review else accepted_status(task), submitted_at=timezone.now())
    _save(Action.SUBMITTED, actor, task, submission, artifacts, **details)
    if draft := rows.one(Draft, task_id=task.id, account_id=actor.id):
        draft.delete()


def _decide(actor: Account, task: Task, submission: Submission) -> bool:
    """Count a signer's decision. Returns whether it ends the round."""
    earlier = signers.decisions_on(task)
    submission.place = len(earlier)
    approvers = signers.approvers_in([*earlier, submission])
    if submission.outcome == Outcome.APPROVE and not signers.terms_of(task).met_by(approvers):
        if task.holder_id == actor.id:
            claims.return_to_queue(task)
        rows.update(task, recused=f"{task.recused} {actor.id}".strip(), updated_at=timezone.now())
        return False
    if task.status != Status.CLAIMED:
        move(task, Status.CLAIMED, holder_id=actor.id)  # Only on the way, so the trail shows no claim.
    return True


def _policy(task: Task, role: Role) -> dict[str, Any]:
    """What was in force for this answer, which later changes to the role or its gates do not alter."""
    policy = {"people_only": role.people_only, "own_work_allowed": role.own_work_allowed}
    if task.kind != Kind.SIGN_OFF:
        return policy | {"review": role.review_policy}
    terms = {"approvals": task.approvals_needed, "named": task.named.split()}
    return policy | terms | {"machines_may_sign": task.machines_may_sign}


def _shown(task: Task, *, approving: bool) -> dict[str, Any]:
    """The digests of all that a signer had before them."""
    asked = current_round(task)
    outputs = ancestor_outputs(asked)
    # A file that arrived after an approval would pass as approved.
    if approving and any(one.upstream.pending_files is not None for one in outputs):
        raise Conflict("The files to be signed are still being copied. Look at them first.", "files_pending")
    work = [{"text": sha256(one.text), "files": [file.sha256_hash for file in one.files]} for one in outputs]
    return {"brief": sha256(asked.brief), "work": work}


def _save(
    action: Action,
    actor: Account,
    task: Task,
    submission: Submission,
    artifacts: Sequence[CorporateArtifact],
    **details: Any,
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
        **{name: value for name in ("place", "send_back") if (value := getattr(submission, name))},
        **details,
    )


def extras_digest(submission: Submission, artifacts: Sequence[CorporateArtifact]) -> str:
    """Covers what the text's and the files' own hashes do not: delegations, provenance and file names."""
    names = {artifact.id: artifact.original_filename for artifact in artifacts}
    extras = [submission.delegations, submission.provenance, names]
    return sha256(orjson.dumps(extras, option=orjson.OPT_SORT_KEYS).decode())
