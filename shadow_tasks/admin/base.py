"""What every list shares: nothing is editable, and its buttons and bulk actions are operations."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.utils import quote, unquote
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Model, Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponseRedirect
from django.urls import path, reverse
from django.utils.html import format_html
from django.utils.http import urlencode

from shadow_tasks.admin.operations import MOST_AT_ONCE, Operation, actor_of, ask_then_apply, ask_then_create
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.tasks.triage import MOST_COUNTED, count_up_to_limit


def url_of(record: Model) -> str:
    return reverse(f"admin:{record._meta.app_label}_{record._meta.model_name}_change", args=[quote(record.pk)])


def list_url_of(record: Model | type[Model]) -> str:
    return reverse(f"admin:{record._meta.app_label}_{record._meta.model_name}_changelist")


def link_to(record: Model | None) -> str | None:
    return format_html('<a href="{}">{}</a>', url_of(record), record) if record else None


def choice(
    title: str,
    parameter: str,
    choices: Callable[[], Iterable[tuple[Any, Any]]],
    condition: Callable[[str], Q] | None = None,
) -> type[admin.SimpleListFilter]:
    """A drop-down filter. Without a condition, the field named `parameter` must equal the value."""

    class Choice(admin.SimpleListFilter):
        parameter_name = parameter

        def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[Any, Any]]:
            found, value = list(choices()), self.value()
            # A link may name a value that is not on offer. It still filters, so it must show.
            return [*found, (value, value)] if value and value not in dict(found) else found

        def queryset(self, request: HttpRequest, queryset: QuerySet) -> QuerySet:
            if not (value := self.value()):
                return queryset
            return queryset.filter(condition(value) if condition else Q(**{parameter: value}))

    Choice.title = title
    return Choice


def one_of(title: str, parameter: str, options: dict[str, tuple[str, Callable[[], Q]]]) -> Any:
    """A drop-down filter with a label and a condition for each value."""
    return choice(
        title,
        parameter,
        lambda: [(value, label) for value, (label, _) in options.items()],
        lambda value: options[value][1]() if value in options else Q(pk__in=[]),
    )


class Pages(Paginator):
    """Counting stops at a limit, unless the list knows its size a cheaper way."""

    known_count: int | None = None

    @cached_property
    def count(self) -> int:
        return count_up_to_limit(self.object_list) if self.known_count is None else self.known_count  # type: ignore[arg-type]

    @property
    def cut_short(self) -> bool:
        return self.known_count is None and self.count == MOST_COUNTED


class Records(admin.ModelAdmin):
    shows: ClassVar[type[Model]]
    title: ClassVar[str]
    introduction: ClassVar[str] = ""
    admin_only: ClassVar[bool] = False
    adding: ClassVar[Operation | None] = None
    operations: ClassVar[list[Operation]] = []
    # Whether each record has a page of its own, drawn by `record_page`.
    has_pages: ClassVar[bool] = False

    change_list_template = "console/list.html"
    list_display_links = None
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    show_full_result_count = False

    @classmethod
    def list_url(cls, **filters: str) -> str:
        url = list_url_of(cls.shows)
        return f"{url}?{urlencode(filters)}" if filters else url

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_superuser if self.admin_only else actor_of(request).can_triage

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.adding is not None and self.has_view_permission(request) and self.adding.allows(actor_of(request))

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would filter by any column, and `?password__startswith=` would spell out a hash."""
        return lookup in [getattr(one, "parameter_name", None) for one in self.list_filter]

    def get_urls(self) -> list[Any]:
        name, view = f"{self.opts.app_label}_{self.opts.model_name}", self.admin_site.admin_view
        routes = [path("", view(self.changelist_view), name=f"{name}_changelist")]
        if self.adding:
            routes.append(path("add/", view(self.add_view), name=f"{name}_add"))
        if self.has_pages:
            routes.append(path("<path:object_id>/change/", view(self.change_view), name=f"{name}_change"))
        return routes

    def known_count(self, request: HttpRequest) -> int | None:
        return None

    def get_paginator(self, request: HttpRequest, queryset: QuerySet, per_page: int, *args: Any, **kwargs: Any) -> Any:
        pages = Pages(queryset, per_page)
        pages.known_count = self.known_count(request)
        return pages

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        return {
            operation.name: (operation.run, operation.name, operation.label)
            for operation in self.operations
            if operation.bulk and operation.allows(actor_of(request))
        }

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> list[tuple[str, str]]:
        return super().get_action_choices(request, [("", "Choose…")])

    def buttons(self, request: HttpRequest, record: Model) -> list[Operation]:
        return [one for one in self.operations if one.allows(actor_of(request)) and one.offered(record)]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if request.method == "POST":
            return self.operate(request)
        context = {"title": self.title, "introduction": self.introduction, "adding": self.adding}
        return super().changelist_view(request, context | {"shortcuts": self.shortcuts(request)})

    def shortcuts(self, request: HttpRequest) -> list[tuple[str, str]]:
        """Links for the top of the list, each as a label and a URL."""
        return []

    def operate(self, request: HttpRequest) -> Any:
        operation = next((one for one in self.operations if one.name == request.POST.get("action")), None)
        if operation and not operation.allows(actor_of(request)):
            raise PermissionDenied
        if operation is None or ACTION_CHECKBOX_NAME not in request.POST:
            messages.warning(request, "Tick at least one row, and choose an action.")
            return HttpResponseRedirect(request.get_full_path())
        records, most = list(self.selected(request)[: MOST_AT_ONCE + 1]), MOST_AT_ONCE if operation.bulk else 1
        if not 0 < len(records) <= most:
            raise Invalid(f"Select at least one and at most {most} at a time. Nothing was changed.")
        return ask_then_apply(request, operation, records, str(self.opts.verbose_name_plural))

    def selected(self, request: HttpRequest) -> QuerySet:
        try:
            if request.POST.get("select_across") == "1" and "confirmed" not in request.POST:
                return self.get_changelist_instance(request).get_queryset(request)
            ticked = forms.ModelMultipleChoiceField(self.get_queryset(request))
            return ticked.clean(request.POST.getlist(ACTION_CHECKBOX_NAME))
        except (forms.ValidationError, IncorrectLookupParameters, OverflowError):
            raise Conflict("Something that you selected is no longer there. Reload the list.") from None

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        if self.adding is None or not self.has_add_permission(request):
            raise PermissionDenied
        return ask_then_create(request, self.adding, self.list_url(), url_of if self.has_pages else None)

    def record(self, request: HttpRequest, object_id: str) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        record = self.get_object(request, unquote(object_id))
        if record is None:
            raise Http404
        return record

    def change_view(self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None) -> Any:
        if request.method not in ("GET", "HEAD"):
            raise Invalid("Records cannot be edited, even by an administrator.", "read_only", 403)
        return self.record_page(request, self.record(request, object_id))

    def record_page(self, request: HttpRequest, record: Any) -> Any:
        raise NotImplementedError
