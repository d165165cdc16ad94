import random
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shadow_tasks.accounts import access
from shadow_tasks.accounts.accounts import RoleGrant, save_grant
from shadow_tasks.models import Status, Task
from shadow_tasks.tasks import queue, search
from shadow_tasks.tasks.parking import park
from tests.support.cast import account, api, parked, work

pytestmark = pytest.mark.django_db
DONE = ("in_review", "submitted", "resumed", "completed", "cancelled")


def every_page(client, **query):
    response = client.get("/api/v1/tasks", {"limit": 7, **query})
    found = []
    while True:
        assert response.status_code == 200, response.content
        found += [row["id"] for row in response.json()]
        if "Link" not in response:
            return found
        response = client.get(response["Link"].partition(">")[0][1:])


@pytest.fixture
def people():
    """A shuffled queue, and accounts with each kind of reach into it."""
    mixed = account("mixed", "legal", reviewer=True)
    save_grant(mixed, RoleGrant("design", "beta"), None)
    save_grant(mixed, RoleGrant("legal", "alpha"), None)
    people = [
        mixed,
        account("one-project", "legal", project="alpha"),
        account("creator", "design", can_create_tasks=True),
        account("staff", staff=True),
        account("admin", admin=True),
        account("nobody"),
    ]
    pick, now = random.Random(7).choice, timezone.now()
    roles, projects = ["legal", "design", "ops"], ["alpha", "beta"]
    for task in park([work(role=pick(roles), project=pick(projects), priority=pick([0, 5])) for _ in range(200)]):
        status = pick(Status.values)
        reserved = status in ("pending", "rework_requested") and pick([None, -1, 1])
        Task.objects.filter(id=task.id).update(
            status=status,
            title=pick(["Red contract", "Blue contract", "Red logo"]),
            holder=pick(people) if reserved or status in ("claimed", *DONE) else None,
            reserved_until=now + timedelta(hours=reserved) if reserved else None,
            created_by=pick([None, people[2]]),
            parked_at=now - timedelta(minutes=pick([1, 2, 3])),
            updated_at=now - timedelta(minutes=pick([1, 2, 3])),
        )
    return people


def in_view(view, who, task):
    holds, mine = access.holds_role(who, task.role_id, task.project), task.holder_id == who.id
    free = mine or not task.reserved_until or task.reserved_until < timezone.now()
    return {
        "available": task.status == "pending" and holds and free,
        "rework": task.status == "rework_requested" and holds and free,
        "mine": task.status == "claimed" and mine and (holds or who.can_triage),
        "done": task.status in DONE and mine and (holds or who.can_triage),
        "review": task.status == "in_review" and not mine and access.can_review(who, task),
    }[view]


@pytest.mark.parametrize("lanes_per_statement", [200, 3])
@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ({}, lambda task, who: True),
        ({"status": "pending,failed"}, lambda task, who: task.status in ("pending", "failed")),
        ({"role": "design"}, lambda task, who: task.role_id == "design"),
        ({"project": "alpha"}, lambda task, who: task.project == "alpha"),
        ({"assigned_to_me": "true"}, lambda task, who: task.holder_id == who.id),
        ({"q": "CONTR red"}, lambda task, who: task.title == "Red contract"),
    ],
)
def test_pages_hold_exactly_the_visible_tasks_in_order(people, monkeypatch, lanes_per_statement, query, wanted):
    monkeypatch.setattr(queue, "LANES_PER_STATEMENT", lanes_per_statement)
    monkeypatch.setattr(search, "FEW", lanes_per_statement)
    tasks = sorted(Task.objects.all(), key=lambda task: (task.priority, task.parked_at, task.id))
    for who in people:
        expected = [task.id for task in tasks if access.can_see(who, task) and wanted(task, who)]
        assert every_page(api(who), **query) == expected, who


@pytest.mark.parametrize("scope", [{}, {"role": "legal"}, {"project": "beta"}])
def test_views_and_their_counts_are_true(people, scope):
    tasks = list(Task.objects.filter(**scope))
    for who in people:
        client = api(who)
        counts = client.get("/api/v1/tasks/counts", scope).json()
        for view in ("available", "mine", "rework", "review", "done"):
            expected = sorted(
                (task for task in tasks if in_view(view, who, task)),
                key=lambda task: (
                    (task.updated_at, task.id) if view == "done" else (task.priority, task.parked_at, task.id)
                ),
                reverse=view == "done",
            )
            assert every_page(client, view=view, **scope) == [task.id for task in expected], (who, view)
            assert counts[view] == len(expected), (who, view)


def test_filter_choices_name_only_what_the_account_can_see(people):
    counts = api(people[1]).get("/api/v1/tasks/counts").json()
    assert (counts["roles"], counts["projects"]) == (["legal"], ["alpha"])


@pytest.mark.parametrize("few", [3000, 0])
@pytest.mark.parametrize(
    ("words", "title"),
    [
        ("合同", "审核供应商合同"),
        ("同", "审核供应商合同"),
        ("供应商", "审核供应商合同"),
        ("überprüfung", "ÜBERPRÜFUNG der AGB"),
        ("ДОГОВОР", "проверить договор"),
        ("50%", "Cut 50% [now]*"),
        ("[now]*", "Cut 50% [now]*"),
        ('"a_b"', 'Say "a_b" OR NOT'),
        ("or not", 'Say "a_b" OR NOT'),
    ],
)
def test_search_takes_words_as_text(lawyer, monkeypatch, few, words, title):
    monkeypatch.setattr(search, "FEW", few)
    wanted = parked(title=title)
    parked(title='Cut 500 now, say "axb"')
    assert every_page(api(lawyer), q=words) == [wanted.id]


def test_search_follows_a_changed_title(lawyer):
    task = parked(key="k", title="Old name")
    parked(key="k", turn="2", title="Fresh name")
    assert (every_page(api(lawyer), q="old"), every_page(api(lawyer), q="fresh")) == ([], [task.id])


@pytest.mark.parametrize(
    "query", [{"status": "done"}, {"limit": 0}, {"offset": 50}, {"cursor": "abc"}, {"view": "all"}, {"q": "a\0"}]
)
def test_a_bad_query_names_its_field(lawyer, query):
    response = api(lawyer).get("/api/v1/tasks", query)
    assert (response.status_code, response.json()["detail"].partition(":")[0]) == (400, next(iter(query)))


def test_rows_leave_out_long_texts_and_cost_the_same_queries_at_any_size(lawyer):
    client, queries = api(lawyer), []
    for more in (2, 60):
        park([work(brief="LONG") for _ in range(more)])
        with CaptureQueriesContext(connection) as captured:
            assert b"LONG" not in client.get("/api/v1/tasks").content
        queries.append(len(captured))
    assert queries[0] == queries[1]
