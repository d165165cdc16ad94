"""Prometheus metrics, for whoever has SHADOW_METRICS_TOKEN."""

from collections.abc import Iterator

from django.conf import settings
from django.db.models import Min, Sum
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_GET
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from shadow_tasks import audit
from shadow_tasks.api.exceptions import plain_response
from shadow_tasks.errors import NotFound, NotSignedIn
from shadow_tasks.models import EngineHost, Notice, Task, TaskCount, WorkerNode
from shadow_tasks.tasks.transitions import CLAIMABLE


class QueueCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        tasks = GaugeMetricFamily("shadow_tasks", "Tasks, by role and status.", labels=["role", "status"])
        oldest = GaugeMetricFamily(
            "shadow_oldest_waiting_seconds", "Age of the oldest unclaimed task.", labels=["role", "status"]
        )
        for role, status, count in TaskCount.objects.values_list("role", "status").annotate(total=Sum("tasks")):
            tasks.add_metric([role, status], count)
            if count and status in CLAIMABLE:
                since = Task.objects.filter(role=role, status=status).aggregate(since=Min("parked_at", default=now))
                oldest.add_metric([role, status], (now - since["since"]).total_seconds())
        yield from (tasks, oldest)
        for name, words, value in (
            (
                "results_waiting",
                "Results that an engine has yet to take.",
                Task.objects.filter(engine_due=True).count(),
            ),
            ("engines_online", "Engines that can resume runs.", sum(one.online for one in EngineHost.objects.all())),
            ("workers_online", "Worker nodes seen lately.", sum(one.online for one in WorkerNode.objects.all())),
            ("notices_failed", "Notices that were given up on.", Notice.objects.filter(state="failed").count()),
            ("audit_entries", "Length of the audit chain.", audit.head()[0]),
        ):
            yield GaugeMetricFamily(f"shadow_{name}", words, value)


# Our own registry, because a host program may use the global one.
_registry = CollectorRegistry()
_registry.register(QueueCollector())
ProcessCollector(registry=_registry)
REQUEST_SECONDS = Histogram(
    "shadow_request_seconds",
    "Time spent in Django on a request.",
    ["route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10),
    registry=_registry,
)


@require_GET
def serve_metrics(request: HttpRequest) -> HttpResponse:
    if not settings.SHADOW_METRICS_TOKEN:
        return plain_response(NotFound("Metrics are off. Set SHADOW_METRICS_TOKEN to turn them on."))
    if not constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {settings.SHADOW_METRICS_TOKEN}"):
        return plain_response(NotSignedIn("Send SHADOW_METRICS_TOKEN as a bearer token."))
    return HttpResponse(generate_latest(_registry), content_type=CONTENT_TYPE_LATEST)
