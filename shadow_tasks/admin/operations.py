"""The console's one way to change things: say what will happen, ask for what is needed, then call an action."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.db.models import Model
from django.http import HttpRequest, HttpResponseRedirect, QueryDict
from django.http.response import HttpResponseBase
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.text import Truncator

from shadow_tasks.api.exceptions import as_refusal
from shadow_tasks.errors import Refused, Unavailable
from shadow_tasks.models import Account, AccountLink, ApiToken, Grant

# A confirmation names each record in a field of its own, and Django takes 1,000 fields.
MOST_AT_ONCE = 500
REFUSALS_SHOWN = 5


@dataclass(frozen=True)
class Secret:
    """Shown once, in the reply itself: a message would pass through a cookie."""

    title: str
    value: str
    advice: str


class Form(forms.Form):
    template_name_div = "console/fields.html"

    def __init__(self, data: QueryDict | None = None, records: Sequence[Any] = ()) -> None:
        super().__init__(data)
        self.prepare(records)

    def prepare(self, records: Sequence[Any]) -> None:
        """Fit the choices and starting values to the records that were selected."""


@dataclass(frozen=True)
class Operation:
    name: str
    label: str
    explanation: str
    # Called as run(actor, record, **cleaned_data), once for each record; without the record if it adds one.
    run: Callable[..., object]
    done: str = "Saved"
    form: type[Form] = Form
    # Whether a record's page shows the button. The action itself decides what is allowed.
    offered: Callable[[Any], bool] = lambda record: True
    admin_only: bool = False
    bulk: bool = True
    grave: bool = False
    # The record's own page is gone afterwards, so the way back leads to its list.
    removes: bool = False

    def allows(self, account: Account) -> bool:
        return account.is_superuser or not self.admin_only


def named(record: Model) -> str:
    """Enough to tell a record from the others of its list."""
    if isinstance(record, Grant | ApiToken):
        return f"{record.account}: {record}"
    if isinstance(record, AccountLink):
        return f"{record.get_purpose_display()} link for {record.account or record.email or 'whoever opens it'}"
    return str(record)


def actor_of(request: HttpRequest) -> Account:
    return cast(Account, request.user)


def refusal_of(error: Exception) -> Refused:
    """The error in words for a person. A bug is raised again."""
    refusal = as_refusal(error)
    if refusal is None:
        raise error
    return refusal


def page(request: HttpRequest, template: str, title: str, status: int = 200, **context: Any) -> TemplateResponse:
    context = admin.site.each_context(request) | {"title": title, "subtitle": None} | context
    return TemplateResponse(request, f"console/{template}.html", context, status=status)


def way_back(request: HttpRequest, default: str) -> str:
    back = request.POST.get("back", "")
    return back if back.startswith(reverse("admin:index")) and back.isprintable() else default


def ask_then_create(
    request: HttpRequest, operation: Operation, back: str, url_of: Callable[[Any], str] | None = None
) -> HttpResponseBase:
    """For an operation that starts from no record."""
    form, status = operation.form(request.POST if request.method == "POST" else None), 200
    if form.is_valid():
        try:
            result = operation.run(actor_of(request), **form.cleaned_data)
        except Exception as error:
            refusal = refusal_of(error)
            form.add_error(None, refusal.detail)
            status = refusal.status
        else:
            if isinstance(result, Secret):
                return page(request, "secret", result.title, secret=result, back=back)
            messages.success(request, f"{operation.done}.")
            return HttpResponseRedirect(url_of(result) if url_of else back)
    elif form.is_bound:
        status = 400
    return page(request, "confirm", operation.label, status, operation=operation, form=form, back=back)


def ask_then_apply(request: HttpRequest, operation: Operation, records: Sequence[Any], noun: str) -> HttpResponseBase:
    """Each record is its own transaction, so one that is refused does not hold up the others."""
    back = way_back(request, request.get_full_path())
    form = operation.form(request.POST if "confirmed" in request.POST else None, records=records)
    status = 400 if form.errors else 200
    if form.is_valid():
        results, refused = _apply(actor_of(request), operation, records, form.cleaned_data)
        problems = [f"{_short(record)}: {refusal.detail}" for record, refusal in refused[:REFUSALS_SHOWN]]
        if results and isinstance(results[0], Secret):
            return page(request, "secret", results[0].title, secret=results[0], back=back)
        if results:
            how_many = f": {len(results)} of {len(records)} {noun}" if len(records) > 1 else ""
            messages.success(request, f"{operation.done}{how_many}.")
            for problem in problems:
                messages.warning(request, f"Not changed. {problem}")
            if (unexplained := len(records) - len(results) - len(problems)) > 0:
                messages.warning(request, f"Not changed: {unexplained} more.")
            return HttpResponseRedirect(request.path if operation.removes and back.startswith(request.path) else back)
        for problem in problems:
            form.add_error(None, problem)
        status = refused[0][1].status
    return page(request, "confirm", operation.label, status, operation=operation, form=form, records=records, back=back)


def _short(record: Model) -> str:
    return Truncator(named(record)).chars(60)


def _apply(
    actor: Account, operation: Operation, records: Sequence[Any], values: dict[str, Any]
) -> tuple[list[object], list[tuple[Any, Refused]]]:
    results, refused = [], []
    for record in records:
        try:
            results.append(operation.run(actor, record, **values))
        except Exception as error:
            refusal = refusal_of(error)
            refused.append((record, refusal))
            if isinstance(refusal, Unavailable):  # Each further record would wait as long for the same answer.
                break
    return results, refused
