"""Every route and console action, by every kind of caller. The table is in tests/support/permissions.py."""

import re

import pytest
from django.contrib import admin
from django.db import transaction
from django.urls import get_resolver, path, resolve
from rest_framework.test import APIClient

from shadow_tasks import audit
from shadow_tasks.accounts import staffing
from shadow_tasks.models import AccountLink, ApiToken, Destination, OrgRole
from shadow_tasks.tasks import claims
from shadowproject import urls
from tests.support import cast
from tests.support.permissions import CALLERS, HEALTH, MATRIX, OUT
from tests.support.scene import busy_day, launch

STRANGERS = CALLERS[:3]


def routes(patterns, prefix=""):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern.callback


def without_a_row():
    """A class-based view needs a row for each of its methods; a function, at least one."""
    needed = set()
    for route, view in routes(get_resolver().url_patterns):
        methods = [
            name
            for name in ("get", "post", "put", "patch", "delete")
            if hasattr(getattr(view, "view_class", None), name)
        ]
        needed |= {f"{method.upper()} {route}" for method in methods} or {route}
    for page in admin.site._registry.values():
        needed |= {f"POST {page.list_url()[1:]} {operation.name}" for operation in page.operations}
    return needed - {row.name for row in MATRIX} - {row.route for row in MATRIX}


def test_every_route_and_action_has_a_row():
    assert without_a_row() == set()


def test_a_new_route_is_noticed(monkeypatch):
    monkeypatch.setattr(get_resolver(), "url_patterns", [*urls.urlpatterns, path("new", lambda request: None)])
    assert "new" in without_a_row()


@pytest.fixture
def scene(db, settings):
    """The callers in order, and the ids that rows name."""
    settings.EMAIL_CONFIGURED, settings.SHADOW_METRICS_TOKEN = True, "only for the metrics scraper"
    day, staff, leaver = busy_day(), cast.account("staff", staff=True), cast.account("leaver")
    held, pending = day.waiting
    claims.claim(actor=day.lawyer, task_id=held.id)
    staffing.deactivate(actor=day.admin, account_id=leaver.id)
    Destination.objects.update(is_active=True)
    strangers = [None, cast.account("tax", "tax"), cast.account("globex", "legal", project="globex", reviewer=True)]
    records = vars(day) | {
        "held": held,
        "pending": pending,
        "staff": staff,
        "leaver": leaver,
        "file": day.draft.attachments.get().artifact,
        "grant": day.lawyer.grants.first(),
        "link": AccountLink.objects.get(),
        "token": ApiToken.objects.get(),
        "role": held.role,
        "gate": launch(day.admin).gate,
        "dropped": OrgRole.objects.get(name="brand"),
        "unsigned": cast.sign_off(project="acme"),
    }
    ids = {name: record.pk for name, record in records.items() if hasattr(record, "pk")} | {
        "csv": "csv",
        "run": "run-7",
    }
    return [*strangers, day.lawyer, day.drafter, staff, day.admin], ids


def send(row, account, ids):
    """The caller brings both a bearer token and a session, whichever the route reads."""
    client = cast.api(account) if account else APIClient()
    if account:
        client.force_login(account)
    url = row.on if row.on.startswith("/") else "/" + re.sub("<.+>", str(ids[row.on]), row.route)
    assert resolve(url).route == row.route
    body = {name: value.format(**ids) if isinstance(value, str) else value for name, value in row.body.items()}
    if row.method == "GET":
        return client.get(url)
    return getattr(client, row.method.lower())(url, body, format="json" if url.startswith("/api/") else "multipart")


def test_who_may_ask_for_health(committed_db, scene):
    """Apart from the rest, because it probes the database from another thread."""
    accounts, ids = scene
    assert tuple(send(HEALTH, account, ids).status_code for account in accounts) == HEALTH.statuses


@pytest.mark.parametrize("row", [row for row in MATRIX if row is not HEALTH], ids=lambda row: row.name)
def test_who_may(row, scene):
    accounts, ids = scene
    start, seen = audit.head()[0], {}
    for caller, account in zip(CALLERS, accounts, strict=True):
        with transaction.atomic():
            response = send(row, account, ids)
            status = seen[caller] = (
                OUT if response.get("Location", "").startswith("/admin/login/") else response.status_code
            )
            recorded = {entry.action for entry in audit.entries_after(start)} - {"sign_in_failed"}
            if status == OUT or status >= 400:
                assert not recorded, f"{caller} was refused, and yet changed something"
            elif "action" in row.body:
                assert recorded, f"{caller} was let in, and yet nothing happened"
            body = response.getvalue().decode(errors="replace")
            assert caller not in STRANGERS or not re.search("acme|supplier", body, re.IGNORECASE), caller
            transaction.set_rollback(True)
    assert seen == dict(zip(CALLERS, row.statuses, strict=True))
