"""Reading one task, and its thread."""

from dataclasses import dataclass
from typing import Any

import orjson
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks.accounts import access
from shadow_tasks.api import shapes
from shadow_tasks.api.base import LongText, Shape, StrictInput, View
from shadow_tasks.audit import Action
from shadow_tasks.tasks.messages import post_message
from shadow_tasks.tasks.timeline import timeline


class OneTask(View):
    @extend_schema(responses=shapes.TaskDetail)
    def get(self, request: Request, task_id: str) -> Response:
        """A task with its brief and its latest submission."""
        return Response(shapes.task_detail(access.get_task(self.account, task_id), self.account))


@dataclass(slots=True)
class AuditEntryShape(Shape):
    id: int
    shadow_task_id: str
    actor_id: str | None
    actor_name: str | None
    action: Action
    details: dict[str, Any]
    note: str
    created_at: str
    hash: str


class TaskAudit(View):
    @extend_schema(responses={200: list[AuditEntryShape]})
    def get(self, request: Request, task_id: str) -> Response:
        """Everything that happened to a task, oldest first."""
        return Response(
            [
                AuditEntryShape(
                    id=entry.id,
                    shadow_task_id=entry.task_id,
                    actor_id=entry.actor_id or None,
                    actor_name=str(actor) if actor else None,
                    action=Action(entry.action),
                    details=orjson.loads(entry.details),
                    note=note,
                    created_at=entry.created_at,
                    hash=entry.hash,
                )
                for entry, actor, note in timeline(access.get_task(self.account, task_id))
            ]
        )


class MessageInput(StrictInput):
    text = LongText()


class TaskMessages(View):
    @extend_schema(request=MessageInput)
    def post(self, request: Request, task_id: str) -> Response:
        """Add to a task's thread. The message appears in its audit trail, as the note of a `message` entry."""
        post_message(actor=self.account, task_id=task_id, **MessageInput.read(request.data))
        return Response(status=204)
