"""The task list, and the routes of a task's page."""

from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.views.main import ORDER_VAR, SEARCH_VAR, ChangeList
from django.db.models import Case, Q, QuerySet, When
from django.http import FileResponse, HttpRequest, HttpResponseRedirect
from django.urls import path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_GET, require_POST

from shadow_tasks.admin import display, task_operations
from shadow_tasks.admin.base import Records, choice, link_to, one_of, url_of
from shadow_tasks.admin.fields import Text
from shadow_tasks.admin.operations import Form, actor_of, page, refusal_of
from shadow_tasks.admin.task_page import describe_task
from shadow_tasks.audit import evidence
from shadow_tasks.errors import Invalid
from shadow_tasks.models import Account, Kind, Role, Task, TaskCount
from shadow_tasks.tasks import reviewing, triage
from shadow_tasks.tasks.search import in_run, matching
from shadow_tasks.tasks.transitions import UNANSWERED

COUNTED_BY = ("status", "role", "project")


def role_filter(parameter: str = "role") -> Any:
    return choice("Role", parameter, lambda: Role.objects.order_by("name").values_list("name", "name"))


def account_filter(title: str, parameter: str) -> Any:
    return choice(title, parameter, lambda: Account.objects.order_by("username").values_list("id", "username"))


def _concern_of(request: HttpRequest) -> triage.Concern | None:
    return next((one for one in triage.CONCERNS if one.name == request.GET.get("attention")), None)


def _counted_filters(request: HttpRequest) -> dict[str, str]:
    return {name: request.GET[name] for name in COUNTED_BY if request.GET.get(name)}


def _queues_listed_by_age(request: HttpRequest) -> QuerySet[TaskCount] | None:
    """None unless the list is some whole queues, in its usual order."""
    concern, filters = _concern_of(request), _counted_filters(request)
    if any(request.GET.get(name) for name in (ORDER_VAR, SEARCH_VAR, "holder", "run")):
        return None
    if concern:
        return concern.queues().filter(**filters) if concern.queues else None
    return TaskCount.objects.filter(**filters) if filters else None


class Decision(Form):
    comment = Text(required=False)


class NarrowRows(ChangeList):
    """Sorting is what makes a long list slow, so it sorts as few rows and columns as it can."""

    def get_results(self, request: HttpRequest) -> None:
        shown = ["title", "status", "ending", "kind", "role", "project", "priority", "parked_at", "deadline"]
        self.queryset = self.queryset.only(*shown, "holder__username", "holder__display_name")
        super().get_results(request)
        if (queues := _queues_listed_by_age(request)) is not None and not self.show_all:
            end = self.list_per_page * (self.page_num if self.multi_page else 1)
            first = triage.cut_to_first(end, self.queryset, queues, newest=_concern_of(request) is None)
            self.result_list = first[end - self.list_per_page : end]


class Tasks(Records):
    shows = Task
    title = "Tasks"
    adding = task_operations.CREATE
    operations = task_operations.OPERATIONS
    has_pages = True

    list_display = ["task", "state", "role_name", "project", "held_by", "priority", "arrived", "due"]
    list_filter = [
        one_of("Attention", "attention", {one.name: (one.title, one.condition) for one in triage.CONCERNS}),
        choice("Status", "status", lambda: [(status, label) for status, (label, _) in display.STATUSES.items()]),
        role_filter(),
        choice("Project", "project", lambda: [(name, name) for name in triage.known_projects()]),
        account_filter("Holder", "holder"),
        # It shows only when a link has named a run.
        choice("Run", "run", list, in_run),
    ]
    sortable_by = ["priority", "arrived", "due"]
    search_fields = ["title"]
    search_help_text = "Title or task id"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return super().get_queryset(request).select_related("holder")

    def get_ordering(self, request: HttpRequest) -> tuple[str, ...]:
        """Newest first, except that trouble is listed as on the triage page: what has waited longest."""
        concern = _concern_of(request)
        return (concern.since, "id") if concern else ("-parked_at", "-id")

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return NarrowRows

    def get_search_results(self, request: HttpRequest, queryset: QuerySet, search_term: str) -> tuple[QuerySet, bool]:
        by_id = Q(id=search_term.strip())
        if search_term and Task.objects.filter(by_id).exists():
            return queryset.filter(by_id), False
        return matching(queryset, search_term), False

    def known_count(self, request: HttpRequest) -> int | None:
        if any(request.GET.get(name) for name in (SEARCH_VAR, "attention", "holder", "run")):
            return None
        return triage.count_tasks(**_counted_filters(request))

    def task(self, task: Task) -> str | None:
        if task.kind == Kind.SIGN_OFF:
            return format_html("{} {}", link_to(task), display.badge(task.get_kind_display()))
        return link_to(task)

    @admin.display(description="Status")
    def state(self, task: Task) -> str:
        return display.status_badge(task)

    @admin.display(description="Role")
    def role_name(self, task: Task) -> str:
        return task.role_id

    @admin.display(description="Holder")
    def held_by(self, task: Task) -> Account | None:
        return task.holder

    @admin.display(ordering="parked_at")
    def arrived(self, task: Task) -> str | None:
        return display.relative(task.parked_at)

    @admin.display(ordering=Case(When(status__in=UNANSWERED, then="deadline")).asc(nulls_last=True))
    def due(self, task: Task) -> str | None:
        return display.due(task)

    def get_urls(self) -> list[Any]:
        view = self.admin_site.admin_view
        return [
            path("<slug:object_id>/review/", view(require_POST(self.review)), name="review"),
            path("<slug:object_id>/evidence/", view(require_GET(self.evidence)), name="evidence"),
            path("run/<path:run_id>/evidence/", view(require_GET(self.run_evidence)), name="run_evidence"),
            *super().get_urls(),
        ]

    def shortcuts(self, request: HttpRequest) -> list[tuple[str, str]]:
        run_id = request.GET.get("run", "")
        known = run_id and Task.objects.filter(in_run(run_id)).exists()
        return [("Download the run's evidence", reverse("admin:run_evidence", args=[run_id]))] if known else []

    def run_evidence(self, request: HttpRequest, run_id: str) -> FileResponse:
        bundle = evidence.run_evidence(actor=actor_of(request), run_id=run_id)
        return FileResponse(bundle, as_attachment=True, filename=evidence.run_file_name(run_id))

    def evidence(self, request: HttpRequest, object_id: str) -> FileResponse:
        bundle = evidence.evidence_bundle(actor=actor_of(request), task_id=object_id)
        return FileResponse(bundle, as_attachment=True, filename=f"evidence-{object_id}.zip")

    def record_page(self, request: HttpRequest, record: Task, status: int = 200, **context: Any) -> Any:
        context |= describe_task(actor_of(request), record) | {"run_url": self.list_url(run=record.run_id)}
        return page(request, "task", record.title, status, buttons=self.buttons(request, record), **context)

    def review(self, request: HttpRequest, object_id: str) -> Any:
        task, form, decision = self.record(request, object_id), Decision(request.POST), request.POST.get("decision")
        try:
            if not form.is_valid():
                raise Invalid(f"The comment: {form.errors['comment'][0]}")
            if decision not in ("approve", "rework"):
                raise Invalid("Choose to approve, or to request rework.")
            reviewing.review(
                actor=actor_of(request),
                task_id=task.id,
                submission_id=request.POST.get("submission", "").replace("\0", ""),
                approve=decision == "approve",
                comment=form.cleaned_data["comment"],
            )
        except Exception as error:
            refusal = refusal_of(error)
            comment = request.POST.get("comment", "")
            task = self.record(request, object_id)
            return self.record_page(request, task, refusal.status, problem=refusal.detail, comment=comment)
        messages.success(request, "Approved." if decision == "approve" else "Sent back for rework.")
        return HttpResponseRedirect(url_of(task))
