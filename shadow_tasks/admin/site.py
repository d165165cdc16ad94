"""The admin site: who gets in, what the menu holds, and what a failure looks like."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Any
from urllib.parse import unquote
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import SimpleTemplateResponse
from django.urls import reverse
from django.utils import timezone

from shadow_tasks.accounts import sessions
from shadow_tasks.admin import credentials, gates, home, notices, org_roles, people, presence, records, roles, tasks
from shadow_tasks.admin.base import Records
from shadow_tasks.admin.operations import actor_of, refusal_of
from shadow_tasks.admin.password import change_own_password
from shadow_tasks.errors import Forbidden, Invalid, NotFound

View = Callable[..., HttpResponse]

MENU: dict[str, list[type[Records]]] = {
    "Tasks": [tasks.Tasks, records.Submissions, records.Files],
    "People and machines": [people.Accounts, people.Grants, credentials.Links, credentials.Tokens],
    "Roles": [roles.Roles, gates.Gates, org_roles.OrgRoles],
    "Engines and workers": [presence.Engines, presence.Workers],
    "Notices": [notices.Notices, notices.Destinations],
    "Audit": [records.AuditTrail],
}
POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'self'"
ZONE_COOKIE = "shadow_zone"


def browser_zone(request: HttpRequest) -> ZoneInfo | None:
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(unquote(request.COOKIES.get(ZONE_COOKIE, "")))
    return None


def problem_page(error: Exception) -> HttpResponse:
    """Rendered without the request, so that it needs no database."""
    if isinstance(error, PermissionDenied):
        error = Forbidden("Only an administrator may do this.")
    elif isinstance(error, Http404):
        error = NotFound("There is no such page.")
    refusal = refusal_of(error)
    title = {403: "Not allowed", 404: "Not found", 503: "Not available now"}.get(refusal.status, "Not done")
    context = {"title": title, "problem": refusal.detail, "site_header": ConsoleSite.site_header}
    return HttpResponse(render_to_string("console/problem.html", context), status=refusal.status)


def guarded(view: View) -> View:
    """Times are in the reader's zone, and a refusal or a database that is down gets a page that says so."""

    @wraps(view)
    def guarded_view(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            if "%00" in request.get_full_path():
                raise Invalid("The address holds a NUL character.")
            with timezone.override(browser_zone(request)):
                response = view(request, *args, **kwargs)
                if isinstance(response, SimpleTemplateResponse):
                    response.render()
        except Exception as error:
            response = problem_page(error)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return guarded_view


class ConsoleSite(admin.AdminSite):
    site_header = site_title = "OpenOPC Shadow"
    login_template = "console/login.html"
    enable_nav_sidebar = False
    empty_value_display = "—"

    def __init__(self, name: str = "admin") -> None:
        super().__init__(name)
        for pages in MENU.values():
            for page in pages:
                self.register(page.shows, page)

    def has_permission(self, request: HttpRequest) -> bool:
        return request.user.is_active and actor_of(request).can_triage

    def admin_view(self, view: Any, cacheable: bool = False) -> Any:
        return guarded(super().admin_view(view, cacheable))

    def get_urls(self) -> list[Any]:
        # These serve editable models and Django's own menu, and the console has neither.
        unused = {"autocomplete", "view_on_site", "app_list", "password_change_done"}
        return [route for route in super().get_urls() if getattr(route, "name", None) not in unused]

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        context = super().each_context(request)
        if context["has_permission"]:
            context["menu"] = self.menu(request)
        return context

    def get_app_list(self, request: HttpRequest, app_label: str | None = None) -> list[Any]:
        return []

    def menu(self, request: HttpRequest) -> list[dict[str, Any]]:
        index = reverse("admin:index")
        sections = [{"title": "Triage", "url": index, "current": request.path == index}]
        for title, pages in MENU.items():
            tabs: list[dict[str, Any]] = [
                {"title": page.title, "url": page.list_url(), "current": request.path.startswith(page.list_url())}
                for page in pages
                if self.get_model_admin(page.shows).has_view_permission(request)
            ]
            if tabs:
                current = any(tab["current"] for tab in tabs)
                sections.append({"title": title, "url": tabs[0]["url"], "current": current, "tabs": tabs})
        return sections

    def index(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return home.triage_page(request)

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return guarded(super().login)(request, extra_context)

    def logout(self, request: HttpRequest, extra_context: Any = None) -> Any:
        if request.method == "POST":
            sessions.sign_out_of_console(actor=actor_of(request))
        return super().logout(request, extra_context)

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return change_own_password(request)
