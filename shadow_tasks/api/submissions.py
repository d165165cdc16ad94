"""Handing in an answer, and deciding on one."""

from dataclasses import dataclass
from typing import Any, Literal

import orjson
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.api import shapes
from shadow_tasks.api.base import LongText, Shape, StrictInput, UploadField, View
from shadow_tasks.errors import Invalid
from shadow_tasks.models import Outcome, Status
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.reviewing import review
from shadow_tasks.tasks.submitting import submit
from shadow_tasks.tasks.transitions import UNANSWERED

STANDING = {
    Status.IN_REVIEW: "Saved. It goes on once a reviewer approves it.",
    Status.SUBMITTED: "Saved. The engine has not taken it yet.",
    Status.RESUMED: "The engine has taken it.",
    Status.COMPLETED: "Saved. The task is complete.",
}
MOVED_ON = "This was received earlier, and the task has moved on since."


class Delegation(StrictInput):
    role = serializers.CharField(max_length=limits.NAME_CHARACTERS)
    title = serializers.CharField(max_length=limits.TITLE_CHARACTERS)
    brief = serializers.CharField(max_length=limits.NOTE_CHARACTERS)
    deliverables = serializers.ListField(child=serializers.CharField(max_length=2000), max_length=50, default=list)
    acceptance_criteria = serializers.ListField(
        child=serializers.CharField(max_length=2000), max_length=50, default=list
    )
    after = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=limits.DELEGATIONS),
        max_length=limits.DELEGATIONS,
        default=list,
        help_text="Positions, from 0, of the earlier assignments that this one waits for.",
    )


class Provenance(StrictInput):
    machine = serializers.CharField(max_length=255, allow_blank=True, required=False)
    provider = serializers.CharField(max_length=100, allow_blank=True, required=False)
    model = serializers.CharField(max_length=255, allow_blank=True, required=False)
    input_tokens = serializers.IntegerField(min_value=0, max_value=10**12, allow_null=True, required=False)
    output_tokens = serializers.IntegerField(min_value=0, max_value=10**12, allow_null=True, required=False)
    duration_ms = serializers.IntegerField(min_value=0, max_value=10**12, required=False)


class SubmitInput(StrictInput):
    deliverable_text = LongText(default="")
    files = serializers.ListField(child=UploadField(), default=list)
    outcome = serializers.ChoiceField(
        Outcome.values, default=Outcome.DELIVER.value, help_text="A sign-off and a review have no default."
    )
    send_back = serializers.ListField(
        child=serializers.CharField(max_length=300),
        max_length=limits.FORM_FIELDS,
        default=list,
        help_text="With request_changes: the `item_id` of each ancestor that goes back. Empty means all that can.",
    )
    round = serializers.IntegerField(
        min_value=1,
        max_value=10**6,
        required=False,
        help_text="The round answered. Another round refuses it. It stands in for a sign-off's claim.",
    )
    claim_token = serializers.CharField(max_length=200, allow_blank=True, default="")
    delegations = serializers.ListField(
        child=Delegation(), max_length=limits.DELEGATIONS, default=list, help_text="In a form, as one JSON text."
    )
    provenance = Provenance(required=False, help_text="In a form, as JSON text. Marks the work as a machine's.")

    def to_internal_value(self, data: Any) -> Any:
        if hasattr(data, "getlist"):
            data = {name: _form_value(name, values) for name, values in data.lists()}
        return super().to_internal_value(data)


def _form_value(name: str, values: list[Any]) -> Any:
    if name in ("files", "send_back"):
        return [value for value in values if value != ""]
    if len(values) > 1:
        raise Invalid(f"{name}: Send this field once.")
    if name not in ("delegations", "provenance"):
        return values[0]
    try:
        return orjson.loads(values[0])
    except orjson.JSONDecodeError as error:
        raise Invalid(f"{name}: This is not JSON: {error}.") from None


@dataclass(slots=True)
class SubmitResult(Shape):
    shadow_task_id: str
    submission_id: str
    status: Status
    opc_resume_status: Literal["pending", "success", "not_applicable"]
    message: str


class Submit(View):
    @extend_schema(request=SubmitInput, responses=SubmitResult)
    def post(self, request: Request, task_id: str) -> Response:
        """Hand in the answer to a task that this account holds. Sending the same answer again has no further effect."""
        if request.query_params:  # An ignored ?outcome=decline would turn a refusal into a delivery.
            raise Invalid("Send every field in the body, not in the query string.")
        given = SubmitInput.read(request.data)
        answer = Answer(
            text=given["deliverable_text"],
            outcome=given["outcome"],
            files=given["files"],
            delegations=given["delegations"],
            send_back=given["send_back"],
            provenance=given.get("provenance", {}),
        )
        task, submission = submit(
            actor=self.account, task_id=task_id, answer=answer, token=given["claim_token"], round=given.get("round")
        )
        status, message = Status(task.status), STANDING.get(Status(task.status), MOVED_ON)
        if status in UNANSWERED and submission.round == task.round and task.approvals_needed > 1:
            message = f"Saved. This is approval {submission.place + 1} of {task.approvals_needed}."
        return Response(
            SubmitResult(
                shadow_task_id=task.id,
                submission_id=submission.id,
                status=status,
                opc_resume_status="success" if task.resumed_at else "pending" if task.engine_home else "not_applicable",
                message=message,
            )
        )


class ReviewInput(StrictInput):
    submission_id = serializers.CharField(max_length=36)
    decision = serializers.ChoiceField(["approve", "rework"])
    comment = LongText(default="")


class Decide(View):
    @extend_schema(request=ReviewInput, responses=shapes.TaskDetail)
    def post(self, request: Request, task_id: str) -> Response:
        """Approve someone else's submission that is in review, or send it back."""
        given = ReviewInput.read(request.data)
        task = review(actor=self.account, task_id=task_id, approve=given.pop("decision") == "approve", **given)
        return Response(shapes.task_detail(task, self.account))
