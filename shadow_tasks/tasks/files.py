"""Keeps files and their rows in step: a file exists before its row does, and none is left without one."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import Literal

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.http import FileResponse
from django.utils import timezone

from artifacts import uploads as incoming
from artifacts.downloads import as_attachment
from artifacts.models import CorporateArtifact, PendingFile
from shadow_tasks import audit
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import NotFound, Unavailable
from shadow_tasks.models import Account, Attachment, Task

ABANDONED_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)


@contextmanager
def stored(artifacts: Sequence[CorporateArtifact], uploads: Sequence[incoming.Upload]) -> Iterator[None]:
    """Write the files before the block. Afterwards, remove those that the block did not `attach` and commit."""
    if not artifacts:
        yield
        return
    paths = [artifact.storage_path for artifact in artifacts]
    with writing():
        rows.insert(*(PendingFile(storage_path=path) for path in paths))
    try:
        for artifact, upload in zip(artifacts, uploads, strict=True):
            try:
                incoming.write(artifact, upload)
            except Exception as error:  # Each storage backend has errors of its own.
                raise storage_failure(error) from error
        yield
    finally:
        try:
            remove_pending(PendingFile.objects.filter(storage_path__in=paths))
        except Exception as error:
            logger.warning("Unused files stay until the next sweep: %s", error)


def storage_failure(error: Exception) -> Unavailable:
    logger.error("The file storage failed: %s", error)
    cause = getattr(error, "strerror", None) or type(error).__name__
    return Unavailable(f"The file storage failed ({cause}). Nothing was changed; try again later.", "storage")


def attach(
    artifacts: Sequence[CorporateArtifact],
    *,
    task_id: str,
    submission_id: str | None = None,
    upstream_id: str | None = None,
) -> dict[str, str]:
    """Inside `stored()` and `writing()`. Returns each file's SHA-256 by its id, for the audit entry."""
    if not artifacts:
        return {}
    # A row that is old enough to be swept may already have lost its file.
    unswept = PendingFile.objects.filter(
        storage_path__in=[artifact.storage_path for artifact in artifacts],
        created_at__gt=timezone.now() - ABANDONED_AFTER / 2,
    )
    if unswept.delete()[0] != len(artifacts):
        raise Unavailable("Storing the files took too long. Nothing was changed; try again.", "storage")
    rows.insert(*artifacts)
    rows.insert(
        *(
            Attachment(artifact_id=artifact.id, task_id=task_id, submission_id=submission_id, upstream_id=upstream_id)
            for artifact in artifacts
        )
    )
    return {artifact.id: artifact.sha256_hash for artifact in artifacts}


def remove_pending(pending: QuerySet[PendingFile]) -> None:
    for file in pending:
        default_storage.delete(file.storage_path)
        with writing():
            file.delete()


def sweep_abandoned_files() -> None:
    remove_pending(PendingFile.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER))


def download(*, actor: Account, attachment: Attachment) -> FileResponse:
    """For an attachment that `selectors.files.get_attachment` gave this account."""
    try:
        response = as_attachment(attachment.artifact)
    except Exception as error:
        raise storage_failure(error) from error
    with writing():
        audit.record(Action.DOWNLOADED, actor, attachment.task, file=attachment.artifact_id)
    return response


def files_by(owner: Literal["submission_id", "upstream_id"], ids: Sequence[str]) -> dict[str, list[CorporateArtifact]]:
    """The files of each submission or ancestor, in the order given by their author."""
    files: dict[str, list[CorporateArtifact]] = defaultdict(list)
    attachments = rows.fetch(Attachment, f"WHERE {owner} IN ({rows.marks(ids)}) ORDER BY id", ids) if ids else []
    artifacts = rows.by_id(CorporateArtifact, [attachment.artifact_id for attachment in attachments])
    for attachment in attachments:
        files[getattr(attachment, owner)].append(artifacts[attachment.artifact_id])
    return files


def get_attachment(account: Account, artifact_id: str) -> Attachment:
    """A file is visible with its own task, and with every task that its submission feeds."""
    attachment = (
        Attachment.objects.select_related("artifact", "task", "submission", "upstream")
        .defer("submission__text", "upstream__text")
        .filter(artifact=artifact_id)
        .first()
    )
    if attachment and access.can_see(account, attachment.task):
        return attachment
    if attachment and attachment.submission_id:
        fed = Task.objects.filter(access.visible_tasks(account), upstream__submission=attachment.submission_id)
        if fed.exists():
            return attachment
    raise NotFound("There is no such file.")
