"""The body of a webhook."""

from typing import Any

import orjson

from shadow_tasks import links
from shadow_tasks.models import AuditEntry, Notice, Review, Submission, Topic
from shadow_tasks.notifications.dropped_roles import DroppedRole, dropped_role
from shadow_tasks.signoffs.gates import projects_signed_in
from shadow_tasks.tasks.files import files_by


def payload(notice: Notice) -> bytes:
    if notice.topic == Topic.ROLE_DROPPED:
        return _role_dropped(dropped_role(notice))
    if notice.task is None or notice.entry_id is None:
        return orjson.dumps({"type": "test", "timestamp": notice.created_at, "data": {}}, option=orjson.OPT_UTC_Z)
    entry = AuditEntry.objects.get(id=notice.entry_id)
    details = orjson.loads(entry.details)
    data = {
        "id": entry.task_id,
        "title": notice.task.title,
        "assigned_role": entry.role,
        "project": entry.project,
        "status": details["status"],
        "round": details["round"],
        "url": links.task_url(entry.task_id),
    }
    if notice.topic == Topic.COMPLETED and notice.destination and notice.destination.account_id:
        data["result"] = _result(Submission.objects.get(id=details["submission"]))
    return orjson.dumps({"type": f"task.{notice.topic}", "timestamp": entry.created_at, "data": data})


def _role_dropped(dropped: DroppedRole) -> bytes:
    still_held = "" in projects_signed_in(dropped.role)
    data = {"role": dropped.role, "org": dropped.org, "still_held": still_held, "url": links.console_url()}
    return orjson.dumps({"type": "role.dropped", "timestamp": dropped.recorded_at, "data": data})


def _result(submission: Submission) -> dict[str, Any]:
    review = Review.objects.filter(submission=submission).first()
    return {
        "submission_id": submission.id,
        "outcome": submission.outcome,
        "deliverable_text": submission.text,
        "text_sha256": submission.text_sha256,
        "author": submission.author.username,
        "author_kind": submission.author_kind,
        "approved_by": review.reviewer.username if review else None,
        "artifacts": [
            {
                "id": file.id,
                "original_filename": file.original_filename,
                "file_size_bytes": file.file_size_bytes,
                "sha256_hash": file.sha256_hash,
                "download_url": links.public_url() + links.download_path(file.id),
            }
            for file in files_by("submission_id", [submission.id])[submission.id]
        ],
    }
