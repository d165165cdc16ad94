"""What holds for every page: read-only records, clear failures and a flat cost."""

import pytest
from django.contrib import admin
from django.db import OperationalError, connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from shadow_tasks import audit
from shadow_tasks.admin.base import list_url_of, url_of
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.models import Account, AuditEntry, Notice, Role, Submission, Task
from shadow_tasks.tasks import reviewing, triage
from tests.support import cast
from tests.support.console import Console, words
from tests.support.scene import busy_day


def every_page(day):
    lists = [list_url_of(model) for model in admin.site._registry]
    adding = [f"{page.list_url()}add/" for page in admin.site._registry.values() if page.adding]
    records = [day.in_review, day.stranded, day.drafter, day.destination, Role(name="legal")]
    filtered = [Tasks.list_url(attention=concern.name) for concern in triage.CONCERNS]
    searched = [Tasks.list_url(q="acme"), Tasks.list_url(status="claimed", role="finance")]
    return ["/admin/", *lists, *adding, *map(url_of, records), *filtered, *searched]


def test_pages_make_as_many_queries_at_1000_tasks_as_at_10(as_admin, day):
    def queries():
        counts = {}
        for url in every_page(day):
            as_admin.read(url)  # Statements that are built once make no difference.
            with CaptureQueriesContext(connection) as made:
                as_admin.read(url)
            counts[url] = len(made)
        return counts

    assert Task.objects.count() == 10
    few = queries()
    for number in range(9):
        busy_day(str(number))
    cast.park([cast.work(title="Acme", role=f"role {number % 30}") for number in range(900)])
    assert Task.objects.count() == 1000
    assert queries() == few


def test_a_tasks_page_costs_the_same_however_many_rounds_it_has(as_admin, day, django_assert_num_queries):
    with CaptureQueriesContext(connection) as made:
        as_admin.read(url_of(day.in_review))
    before, draft = len(made), day.draft
    for _ in range(5):
        reviewing.review(actor=day.admin, task_id=draft.task_id, submission_id=draft.id, approve=False, comment="No")
        draft = cast.answered(day.in_review, day.drafter, files=[cast.upload()])
    with django_assert_num_queries(before):
        as_admin.read(url_of(day.in_review))


def test_an_empty_install_opens_every_list(as_admin):
    for url in ["/admin/", *map(list_url_of, admin.site._registry)]:
        assert "<h1>" in as_admin.read(url)


def test_not_even_an_administrator_edits_or_deletes_a_record(as_admin, day):
    models = [Task, Submission, AuditEntry]
    before = [list(model.objects.order_by("pk").values()) for model in models]
    edit = {"status": "completed", "text": "Forged", "action": "forged", "post": "yes", "_save": "Save"}
    for record in [day.in_review, day.draft, AuditEntry.objects.first()]:
        for page in ["change", "delete"]:
            assert as_admin.post(f"{list_url_of(record)}{record.pk}/{page}/", edit).status_code in (403, 404)
        assert "choose an action" in words(as_admin.do("delete_selected", record, post="yes"))
    assert [list(model.objects.order_by("pk").values()) for model in models] == before


def test_a_list_cannot_be_filtered_by_a_secret(as_staff, administrator):
    assert as_staff.get(list_url_of(Account), {"password__startswith": "md5"}).status_code == 400


def test_the_console_refuses_a_form_from_another_site(staff, task):
    assert Console(staff, enforce_csrf_checks=True).do("cancel", task, reason="Off").status_code == 403


@pytest.mark.parametrize("query", ["p=x", "p=999", "o=x", "o=99", "o=-1.2", "q=%00", "q=%27%22*[", "all=", "e=1&p=9"])
def test_a_mistyped_address_is_never_a_server_error(as_admin, day, query):
    as_admin.cookies["shadow_zone"] = "../Mars/Olympus"
    for model in admin.site._registry:
        assert as_admin.get(f"{list_url_of(model)}?{query}", follow=True).status_code in (200, 400)


@pytest.mark.parametrize(
    ("deadline", "zone"), [("9999-12-31T23:59Z", "Asia/Tokyo"), ("0001-01-01T00:00Z", "America/New_York")]
)
def test_a_due_date_at_the_calendars_end_breaks_no_page(as_staff, task, deadline, zone):
    Task.objects.update(deadline=deadline)
    as_staff.cookies["shadow_zone"] = zone
    for url in ("/admin/", list_url_of(Task), url_of(task)):
        assert task.title in as_staff.read(url)
    assert as_staff.ask("set_deadline", task).status_code == 200


def test_a_number_too_large_to_be_an_id_selects_nothing(as_staff):
    assert "no longer there" in words(as_staff.ask("retry", Notice(id=10**30)))


def test_a_record_that_is_gone_is_named_as_such(as_admin, lawyer):
    grant = lawyer.grants.get()
    as_admin.do("remove", grant)
    assert "no longer there" in words(as_admin.do("remove", grant))
    assert as_admin.get(url_of(Task(id="unknown"))).status_code == 404


def failing(*beginnings):
    def execute(run, sql, *rest):
        if sql.startswith(beginnings):
            raise OperationalError("database is locked")
        return run(sql, *rest)

    return connection.execute_wrapper(execute)


def test_a_database_that_is_down_gets_a_page_that_says_so(as_admin, day):
    with failing(""):
        responses = [as_admin.get(url) for url in every_page(day)]
        responses.append(Client().post("/admin/login/", {"username": "administrator", "password": "any"}))
    for response in responses:
        assert response.status_code == 503 and "database is locked" in words(response)


def test_a_write_that_fails_keeps_what_was_typed(as_admin, day):
    before = audit.head()
    review = {"submission": day.draft.id, "decision": "rework", "comment": "Typed with care"}
    with failing("INSERT", "UPDATE"):
        responses = [
            as_admin.do("cancel", *day.waiting, reason="Typed with care"),
            as_admin.add(Task, title="Typed with care", role="legal", project="acme", priority=5),
            as_admin.post(f"{Tasks.list_url()}{day.in_review.id}/review/", review),
        ]
    for response in responses:
        assert response.status_code == 503
        assert "database is locked" in words(response) and "Typed with care" in words(response)
    assert audit.head() == before


def test_a_file_that_the_storage_has_lost_is_a_clear_error(as_admin, day, upload_folder):
    file = day.draft.attachments.get().artifact
    (upload_folder / file.storage_path).unlink()
    response = as_admin.get(f"{list_url_of(file)}{file.id}/download/")
    assert response.status_code == 503 and "storage failed" in words(response)
