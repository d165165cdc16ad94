"""What the API says about tasks and files. Engine metadata is never among it."""

from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from artifacts.models import CorporateArtifact
from shadow_tasks import links
from shadow_tasks.api.base import Shape
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Kind, Outcome, Status, Submission, Task
from shadow_tasks.signoffs import differences, signers
from shadow_tasks.tasks.ancestors import AncestorOutput, ancestor_outputs, whole_brief
from shadow_tasks.tasks.engine import engine_is_online
from shadow_tasks.tasks.files import files_by
from shadow_tasks.tasks.rounds import current_round, latest_submission
from shadow_tasks.tasks.transitions import ACCEPTED
from shadow_tasks.text import sha256


@dataclass(slots=True)
class Artifact(Shape):
    id: str
    shadow_task_id: str
    opc_task_id: str
    opc_work_item_id: str
    creator_role: str
    creator_contractor_id: str | None
    original_filename: str
    storage_path: str
    file_size_bytes: int
    mime_type: str
    sha256_hash: str
    tags: list[str]
    metadata: dict[str, Any]
    download_url: str
    created_at: datetime


def artifact(file: CorporateArtifact, task: Task, role: str, author_id: str | None) -> Artifact:
    return Artifact(
        id=file.id,
        shadow_task_id=task.id,
        opc_task_id=task.opc_task_id,
        opc_work_item_id=task.opc_work_item_id,
        creator_role=role,
        creator_contractor_id=author_id,
        original_filename=file.original_filename,
        storage_path=file.storage_path,
        file_size_bytes=file.file_size_bytes,
        mime_type=file.mime_type,
        sha256_hash=file.sha256_hash,
        tags=[role],
        metadata={},
        download_url=links.download_path(file.id),
        created_at=file.created_at,
    )


@dataclass
class TaskRow(Shape):
    id: str
    title: str
    assigned_role: str
    opc_project_id: str
    priority: int
    status: Status
    kind: Kind
    round: int
    assigned_contractor_id: str | None
    reserved_until: datetime | None
    opc_task_id: str
    opc_session_id: str
    opc_work_item_id: str
    parked_at: datetime
    updated_at: datetime
    claimed_at: datetime | None
    submitted_at: datetime | None
    resumed_at: datetime | None
    deadline: datetime | None


_RENAMED = {"assigned_role": "role_id", "opc_project_id": "project", "assigned_contractor_id": "holder_id"}
# The task's field behind each field of a row.
ROW_COLUMNS = {field.name: _RENAMED.get(field.name, field.name) for field in fields(TaskRow)}


@dataclass(slots=True)
class Dependant(Shape):
    title: str
    role: str


@dataclass(slots=True)
class Report(Shape):
    role: str
    name: str


@dataclass(slots=True)
class Signer(Shape):
    id: str
    name: str


@dataclass(slots=True)
class SignOff(Shape):
    approvals_needed: int
    approved_by: list[Signer]  # In the present round.
    named: list[Signer]  # If there are any, only they may decide.
    machines_may_sign: bool


def sign_off(task: Task) -> SignOff:
    approvers, named = list(signers.approvers_in(signers.decisions_on(task))), task.named.split()
    accounts = rows.by_id(Account, [*approvers, *named])
    approved_by, listed = ([Signer(one, str(accounts[one])) for one in ids] for ids in (approvers, named))
    return SignOff(task.approvals_needed, approved_by, listed, task.machines_may_sign)


@dataclass
class TaskDetail(TaskRow):
    description: str
    # The assignment alone; `brief_md` adds the feedback and every ancestor's output.
    assignment_md: str
    brief_md: str
    feedback: str
    dependants: list[Dependant]
    reports: list[Report]
    # Null unless the task is a sign-off.
    sign_off: SignOff | None
    run_id: str
    holder_name: str | None
    status_reason: str
    ending: str
    attempts: int
    lease_expires_at: datetime | None
    # Null unless something waits for the engine.
    engine_online: bool | None
    submission_id: str | None
    outcome: Outcome | None
    deliverable_text: str | None
    deliverable_files: list[str]
    artifacts: list[Artifact]
    opc_metadata: dict[str, Any]
    extra_metadata: dict[str, Any]


def task_detail(task: Task, viewer: Account) -> TaskDetail:
    asked, submission = current_round(task), latest_submission(task)
    if (
        task.kind == Kind.SIGN_OFF
        and task.status not in ACCEPTED
        and submission
        and submission.outcome == Outcome.APPROVE
    ):
        submission = None  # One approval of two, or one of an earlier round, is not the task's outcome.
    holder = viewer if task.holder_id == viewer.id else rows.by_id(Account, [task.holder_id]).get(task.holder_id or "")
    files = submission_files(task, [submission])[submission.id] if submission else []
    outputs = ancestor_outputs(asked) if task.engine_home else []
    return TaskDetail(
        **{name: getattr(task, column) for name, column in ROW_COLUMNS.items()},
        description=asked.description,
        assignment_md=asked.brief,
        brief_md="\n\n".join(filter(None, [whole_brief(asked, outputs), differences.as_markdown(asked, outputs)])),
        feedback=asked.feedback,
        dependants=[Dependant(item["title"], item["role"]) for item in asked.dependants],
        reports=[Report(item["role"], item["name"]) for item in asked.reports],
        sign_off=sign_off(task) if task.kind == Kind.SIGN_OFF else None,
        run_id=task.run_id,
        holder_name=str(holder) if holder else None,
        status_reason=task.status_reason,
        ending=task.ending,
        attempts=task.attempts,
        lease_expires_at=task.lease_expires_at,
        engine_online=engine_is_online(task) if task.engine_due else None,
        submission_id=submission.id if submission else None,
        outcome=Outcome(submission.outcome) if submission else None,
        deliverable_text=submission.text if submission else None,
        deliverable_files=[file.storage_path for file in files],
        artifacts=files,
        opc_metadata={},
        extra_metadata={"failure_reason": task.status_reason} if task.status == Status.FAILED else {},
    )


def submission_files(task: Task, submissions: list[Submission]) -> dict[str, list[Artifact]]:
    files = files_by("submission_id", [submission.id for submission in submissions])
    return {
        one.id: [artifact(file, task, task.role_id, one.author_id) for file in files[one.id]] for one in submissions
    }


@dataclass(slots=True)
class Ancestor(Shape):
    # Null unless there is a submission, as is `outcome`.
    shadow_task_id: str | None
    opc_task_id: str
    role: str
    title: str
    direct: bool
    # The same in each round. A request for changes may name it in `send_back` if it is `returnable`.
    item_id: str
    returnable: bool
    author: str
    # "nobody" if a notice stands in the place of a shadow role's answer, as after a waiver.
    author_kind: Literal["ai", "person", "machine", "nobody"]
    outcome: Outcome | None
    deliverable_text: str
    text_sha256: str
    artifacts: list[Artifact]
    # True while an AI's files are still being copied.
    files_pending: bool


def ancestors(task: Task, outputs: list[AncestorOutput]) -> list[Ancestor]:
    sources = rows.by_id(Task, [output.submission.task_id for output in outputs if output.submission and output.files])
    shaped = []
    for output in outputs:
        row, submission = output.upstream, output.submission
        source_id, author_id = (submission.task_id, submission.author_id) if submission else (None, None)
        shaped.append(
            Ancestor(
                shadow_task_id=source_id,
                opc_task_id=row.opc_task_id,
                role=row.role,
                title=row.title,
                direct=row.direct,
                item_id=row.item_id,
                returnable=row.returnable,
                author=output.author,
                author_kind=output.author_kind,  # type: ignore[arg-type]
                outcome=output.outcome,
                deliverable_text=output.text,
                text_sha256=submission.text_sha256 if submission else sha256(output.text),
                artifacts=[
                    artifact(file, sources.get(source_id or "", task), row.role, author_id) for file in output.files
                ],
                files_pending=row.pending_files is not None,
            )
        )
    return shaped
