from dataclasses import dataclass
from typing import Literal

from django.db import Error
from django.db.models import Sum
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from shadow_tasks import __version__
from shadow_tasks.api.base import PublicView, Shape
from shadow_tasks.models import Status, TaskCount


@dataclass(slots=True)
class HealthReport(Shape):
    status: Literal["ok", "error"]
    db: str
    pending_tasks: int | None
    version: str


class Health(PublicView):
    @extend_schema(responses={200: HealthReport, 503: HealthReport})
    def get(self, request: Request) -> Response:
        """Whether the server can do its work."""
        try:
            pending = TaskCount.objects.filter(status=Status.PENDING).aggregate(total=Sum("tasks", default=0))["total"]
        except Error as error:
            return Response(HealthReport("error", f"error: {type(error).__name__}", None, __version__), 503)
        return Response(HealthReport("ok", "connected", pending, __version__))
