"""The signed-in account's unsent work on a task."""

from dataclasses import dataclass
from datetime import datetime

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.accounts import access
from shadow_tasks.api.base import LongText, Shape, StrictInput, View
from shadow_tasks.db import rows
from shadow_tasks.models import Draft
from shadow_tasks.tasks.drafts import save_draft


def _unfinished_text() -> serializers.CharField:
    return serializers.CharField(allow_blank=True, trim_whitespace=False, max_length=limits.NOTE_CHARACTERS)


class DraftAssignmentInput(StrictInput):
    """A manager's form as it was left, which need not be valid yet."""

    role = _unfinished_text()
    title = _unfinished_text()
    brief = _unfinished_text()
    deliverables = _unfinished_text()
    acceptance_criteria = _unfinished_text()
    after = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=limits.DELEGATIONS), max_length=limits.DELEGATIONS
    )


class DraftInput(StrictInput):
    text = LongText()
    delegations = serializers.ListField(child=DraftAssignmentInput(), max_length=limits.DELEGATIONS, default=list)
    replaces = serializers.DateTimeField(
        allow_null=True, default=None, help_text="The `updated_at` of the draft being edited. Another gives 409."
    )


@dataclass(slots=True)
class DraftAssignment(Shape):
    role: str
    title: str
    brief: str
    deliverables: str
    acceptance_criteria: str
    after: list[int]


@dataclass(slots=True)
class DraftShape(Shape):
    text: str
    delegations: list[DraftAssignment]
    # Null if there is no draft.
    updated_at: datetime | None


def draft_shape(draft: Draft | None) -> DraftShape:
    if draft is None:
        return DraftShape("", [], None)
    return DraftShape(draft.text, [DraftAssignment(**one) for one in draft.delegations], draft.updated_at)


class TaskDraft(View):
    @extend_schema(responses=DraftShape)
    def get(self, request: Request, task_id: str) -> Response:
        """This account's draft. Nobody else can read it, and it outlives the claim."""
        task = access.get_task(self.account, task_id)
        return Response(draft_shape(rows.one(Draft, task_id=task.id, account_id=self.account.id)))

    @extend_schema(request=DraftInput, responses=DraftShape)
    def put(self, request: Request, task_id: str) -> Response:
        """Save this account's draft. An accepted submission removes it."""
        return Response(draft_shape(save_draft(actor=self.account, task_id=task_id, **DraftInput.read(request.data))))
