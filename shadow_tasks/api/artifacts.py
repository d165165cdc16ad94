"""Files, and the ancestors' output that feeds a task."""

from dataclasses import dataclass
from typing import Literal

from django.http import FileResponse, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks.accounts import access
from shadow_tasks.api import shapes
from shadow_tasks.api.base import Shape, View
from shadow_tasks.signoffs.differences import differences
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.files import download, get_attachment
from shadow_tasks.tasks.rounds import current_round


class OneArtifact(View):
    @extend_schema(responses=shapes.Artifact)
    def get(self, request: Request, artifact_id: str) -> Response:
        """A file's name, size, hash and author."""
        attachment = get_attachment(self.account, artifact_id)
        role = attachment.upstream.role if attachment.upstream else attachment.task.role_id
        author_id = attachment.submission.author_id if attachment.submission else None
        return Response(shapes.artifact(attachment.artifact, attachment.task, role, author_id))


class Download(View):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, artifact_id: str) -> FileResponse:
        """A file's bytes, as an attachment under its own name."""
        return download(actor=self.account, attachment=get_attachment(self.account, artifact_id))

    def head(self, request: Request, artifact_id: str) -> HttpResponse:
        """Sends no bytes, so it is not audited as a download."""
        size = get_attachment(self.account, artifact_id).artifact.file_size_bytes
        return HttpResponse(content_type="application/octet-stream", headers={"Content-Length": size})


@dataclass(slots=True)
class TextChange(Shape):
    kind: Literal["same", "removed", "added", "skipped"]
    text: str


@dataclass(slots=True)
class FileChange(Shape):
    name: str
    change: Literal["added", "changed", "removed"]


@dataclass(slots=True)
class Difference(Shape):
    title: str
    text: list[TextChange]
    files: list[FileChange]


@dataclass(slots=True)
class Context(Shape):
    target_task_id: str
    round: int
    ancestor_tasks: list[shapes.Ancestor]
    # On a sign-off: what has changed since its last round.
    differences: list[Difference]


class TaskContext(View):
    @extend_schema(responses=Context)
    def get(self, request: Request, task_id: str) -> Response:
        """The whole output of every ancestor of a task, with its files."""
        task = access.get_task(self.account, task_id)
        asked = current_round(task)
        outputs = ancestor_outputs(asked)
        changed = [
            Difference(
                one.title,
                [TextChange(part.kind, part.text) for part in one.text],
                [FileChange(*file) for file in one.files],
            )
            for one in differences(asked, outputs)
        ]
        return Response(Context(task.id, asked.number, shapes.ancestors(task, outputs), changed))
