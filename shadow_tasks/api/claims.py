"""Taking a task, keeping it and giving it back."""

from dataclasses import dataclass
from datetime import datetime

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.api import shapes
from shadow_tasks.api.base import Input, Shape, View
from shadow_tasks.tasks import claims


class AttemptInput(Input):
    claim_token = serializers.CharField(
        max_length=200, allow_blank=True, default="", source="token", help_text="From claim-next; workers only."
    )


class ReasonInput(AttemptInput):
    reason = serializers.CharField(max_length=limits.NOTE_CHARACTERS, allow_blank=True, default="")


class FailInput(ReasonInput):
    retry = serializers.BooleanField(
        default=False, help_text="The fault may pass: count an attempt, and queue the task again if any are left."
    )


class Claim(View):
    @extend_schema(request=None, responses=shapes.TaskDetail)
    def post(self, request: Request, task_id: str) -> Response:
        """Take a task. Of several who try at once, one gets it and the others get 409."""
        return Response(shapes.task_detail(claims.claim(actor=self.account, task_id=task_id), self.account))


class Unclaim(View):
    @extend_schema(request=ReasonInput, responses=shapes.TaskDetail)
    def post(self, request: Request, task_id: str) -> Response:
        """Give a task back to the queue."""
        task = claims.release(actor=self.account, task_id=task_id, **ReasonInput.read(request.data))
        return Response(shapes.task_detail(task, self.account))


class Fail(View):
    @extend_schema(request=FailInput, responses=shapes.TaskDetail)
    def post(self, request: Request, task_id: str) -> Response:
        """Hand a task that cannot be done to staff, with the reason."""
        task = claims.fail(actor=self.account, task_id=task_id, **FailInput.read(request.data))
        return Response(shapes.task_detail(task, self.account))


@dataclass(slots=True)
class Lease(Shape):
    lease_expires_at: datetime | None


class Heartbeat(View):
    @extend_schema(request=AttemptInput, responses=Lease)
    def post(self, request: Request, task_id: str) -> Response:
        """Renew a machine's lease. A 409 with the code `cancelled` or `stale_claim` means stop working."""
        return Response(Lease(claims.heartbeat(actor=self.account, task_id=task_id, **AttemptInput.read(request.data))))
