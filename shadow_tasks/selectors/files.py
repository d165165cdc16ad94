from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from artifacts.models import CorporateArtifact
from shadow_tasks import access
from shadow_tasks.db import rows
from shadow_tasks.errors import NotFound
from shadow_tasks.models import Account, Attachment, Task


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
