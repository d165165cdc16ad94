"""Engines and worker nodes, as they last reported themselves."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.db.models import F, Func, OuterRef, QuerySet, Subquery
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.safestring import mark_safe

from shadow_tasks.admin import display
from shadow_tasks.admin.base import Records, link_to
from shadow_tasks.models import EngineHost, Task, WorkerNode


def engines() -> QuerySet[Any]:
    due = Task.objects.filter(engine_due=True, engine_home=OuterRef("home"))
    return EngineHost.objects.annotate(due=Subquery(due.values(count=Func(F("id"), function="COUNT"))))


def workers() -> QuerySet[WorkerNode]:
    return WorkerNode.objects.select_related("account")


def with_current_tasks(nodes: Iterable[Any]) -> list[Any]:
    """Gives each node `current_tasks`: those that it holds a lease on."""
    leased = defaultdict(list)
    for task in Task.objects.filter(lease_expires_at__isnull=False).only("title", "holder", "node"):
        leased[task.holder_id, task.node].append(task)
    nodes = list(nodes)
    for node in nodes:
        node.current_tasks = leased[node.account_id, node.machine]
    return nodes


class Processes(Records):
    ordering = ["-last_seen_at"]

    def state(self, process: EngineHost | WorkerNode) -> str:
        return display.online_badge(process.online)

    @admin.display(ordering="last_seen_at")
    def last_seen(self, process: EngineHost | WorkerNode) -> str | None:
        return display.relative(process.last_seen_at)


class Engines(Processes):
    shows = EngineHost
    title = "Engines"
    introduction = "Engine processes that resume runs. While none is online for a data folder, its answers wait."
    list_display = ["label", "state", "last_seen", "machine", "pid", "home", "decisions_to_take", "problem"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[EngineHost]:
        return engines()

    def decisions_to_take(self, engine: Any) -> int:
        return engine.due


class Workers(Processes):
    shows = WorkerNode
    title = "Workers"
    introduction = "Worker processes, as they describe themselves."
    list_display = ["machine", "state", "last_seen", "signed_in_as", "provider", "model_name", "working_on"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[WorkerNode]:
        return workers()

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        listing = super().get_changelist_instance(request)
        listing.result_list = with_current_tasks(listing.result_list)
        return listing

    def signed_in_as(self, node: WorkerNode) -> str | None:
        return link_to(node.account)

    @admin.display(description="Model")
    def model_name(self, node: WorkerNode) -> str:
        return node.model

    def working_on(self, node: Any) -> str | None:
        return format_html_join(mark_safe("<br>"), "{}", [[link_to(task)] for task in node.current_tasks]) or None
