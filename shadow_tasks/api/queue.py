"""Listing and creating tasks."""

from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any
from uuid import UUID

import orjson
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import limits
from shadow_tasks.api import shapes
from shadow_tasks.api.base import Input, LongText, Shape, StrictInput, View
from shadow_tasks.models import Status
from shadow_tasks.tasks.creating import create_task
from shadow_tasks.tasks.queue import Position, QueueFilter, position_of, queue_page
from shadow_tasks.tasks.views import VIEWS, overview


class ScopeQuery(Input):
    role = serializers.CharField(required=False, max_length=limits.NAME_CHARACTERS)
    project = serializers.CharField(required=False, max_length=limits.NAME_CHARACTERS)


class QueueQuery(ScopeQuery):
    view = serializers.ChoiceField(list(VIEWS), required=False, help_text="One of the portal's views.")
    status = serializers.CharField(required=False, help_text="One status, or several joined by commas.")
    q = serializers.CharField(required=False, max_length=200, help_text="Words that the title holds.")
    assigned_to_me = serializers.BooleanField(default=False)
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50)
    cursor = serializers.CharField(required=False, max_length=200, help_text="From the Link header of the last page.")

    def to_internal_value(self, data: Any) -> Any:
        if data.get("offset", "0") != "0":  # Ignoring it would give a paging client the first page for ever.
            raise serializers.ValidationError({"offset": "Not supported. Follow the Link header to the next page."})
        return super().to_internal_value(data)

    def validate_status(self, value: str) -> tuple[str, ...]:
        statuses = tuple(value.split(","))
        if not set(statuses) <= set(Status.values):
            raise serializers.ValidationError(f"Choose from: {', '.join(Status.values)}.")
        return statuses

    def validate_cursor(self, value: str) -> Position:
        try:
            priority, parked_at, task_id = orjson.loads(urlsafe_base64_decode(value))
            moment = datetime.fromisoformat(parked_at).astimezone(timezone.utc)
            return max(-(2**31), min(int(priority), 2**31 - 1)), moment, str(UUID(str(task_id)))
        except (ValueError, TypeError, OverflowError):
            raise serializers.ValidationError("Use the address in the Link header as it is.") from None


class NewTask(StrictInput):
    title = serializers.CharField(max_length=limits.TITLE_CHARACTERS)
    description = LongText(default="")
    assigned_role = serializers.CharField(max_length=limits.NAME_CHARACTERS, source="role")
    project = serializers.CharField(max_length=limits.NAME_CHARACTERS, default="default")
    priority = serializers.IntegerField(min_value=0, max_value=1000, default=5, help_text="Lower numbers come first.")
    deadline = serializers.DateTimeField(allow_null=True, default=None, help_text="UTC, unless it names an offset.")


class Tasks(View):
    @extend_schema(operation_id="tasks_list", parameters=[QueueQuery], responses={200: list[shapes.TaskRow]})
    def get(self, request: Request) -> Response:
        """The tasks that this account may see, by priority and then age. A Link header names the next page."""
        query = QueueQuery.read(request.query_params)
        wanted = QueueFilter(
            view=query.get("view", ""),
            statuses=query.get("status", ()),
            role=query.get("role", ""),
            project=query.get("project", ""),
            search=query.get("q", ""),
            mine=query["assigned_to_me"],
        )
        tasks = queue_page(
            self.account, wanted, limit=query["limit"] + 1, after=query.get("cursor"), columns=shapes.ROW_COLUMNS
        )
        page, headers = tasks[: query["limit"]], {}
        if len(tasks) > len(page):
            following = request.query_params.copy()
            following["cursor"] = urlsafe_base64_encode(orjson.dumps(position_of(page[-1], wanted)))
            headers["Link"] = f'<{request.path}?{following.urlencode()}>; rel="next"'
        return Response(page, headers=headers)

    @extend_schema(
        request=NewTask,
        parameters=[OpenApiParameter("Idempotency-Key", location=OpenApiParameter.HEADER)],
        responses={201: shapes.TaskDetail, 200: shapes.TaskDetail},
    )
    def post(self, request: Request) -> Response:
        """Create a task with no engine behind it. The same Idempotency-Key again returns the same task, with 200."""
        key = request.META.get("HTTP_IDEMPOTENCY_KEY", "")
        task, created = create_task(actor=self.account, idempotency_key=key, **NewTask.read(request.data))
        return Response(shapes.task_detail(task, self.account), 201 if created else 200)


@dataclass(slots=True)
class QueueCounts(Shape):
    available: int
    mine: int
    rework: int
    review: int
    done: int
    roles: list[str]
    projects: list[str]


class Counts(View):
    @extend_schema(parameters=[ScopeQuery], responses=QueueCounts)
    def get(self, request: Request) -> Response:
        """How many tasks each view holds, and the roles and projects that there are to filter by."""
        found = overview(self.account, **ScopeQuery.read(request.query_params))
        return Response(QueueCounts(**found.counts, roles=found.roles, projects=found.projects))
