"""The home page, and the pages of notices and processes."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from shadow_tasks.accounts import staffing
from shadow_tasks.admin.base import list_url_of, url_of
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.models import Destination, EngineHost, Notice, Role, Task, WorkerNode
from shadow_tasks.tasks import engine
from tests.support import cast
from tests.support.console import last_entry, words
from tests.support.scene import aged


def concerns(console):
    """The tasks under each heading. The list behind each heading must agree."""
    found = {}
    for concern in console.get("/admin/").context["concerns"]:
        tasks = {task for task, _ in concern["tasks"]}
        assert set(console.get(concern["url"]).context["cl"].result_list) == tasks and concern["count"] == len(tasks)
        found[concern["about"].name] = tasks
    return found


def test_each_kind_of_trouble_is_under_its_own_heading(as_staff, day):
    assert concerns(as_staff) == {
        "bypassed": {day.bypassed},
        "failed": {day.failed},
        "overdue": {day.overdue},
        "review": {day.in_review},
        "unstaffed": {day.unstaffed},
        "engine-down": {day.stranded},
        "delayed": {day.delayed},
    }
    page = as_staff.read("/admin/")
    assert "The run is paused by its owner." in page and "Nothing needs attention" not in page
    assert "The run is paused by its owner." in as_staff.read(url_of(day.delayed))
    assert "No engine is running for <code>/srv/globex/.opc" in as_staff.read(url_of(day.stranded))


def test_a_healthy_queue_needs_no_attention(as_staff, lawyer, task):
    EngineHost.objects.create(home=task.engine_home, label="opc", machine="here", pid=1)
    cast.answered(aged(task, deadline=1), lawyer)
    cast.parked()
    assert "Nothing needs attention" in as_staff.read("/admin/")

    aged(task, updated_at=1)
    assert concerns(as_staff)["delayed"] == {task}


def test_who_counts_as_able_to_take_a_task(as_staff, administrator):
    contractor = cast.account("contractor", "legal", project="acme")
    cast.account("gpu", "design", machine=True)
    ours, theirs = cast.parked(project="acme"), cast.parked(project="globex")
    logo = cast.parked(role="design", project="globex")
    assert concerns(as_staff)["unstaffed"] == {theirs}

    Role.objects.update(people_only=True)
    staffing.deactivate(actor=administrator, account_id=contractor.id)
    assert concerns(as_staff)["unstaffed"] == {ours, theirs, logo}


def test_an_acknowledged_alarm_leaves_triage_but_not_the_record(as_staff, staff, task):
    engine.raise_alarm(task_id=task.id, reason="Approved by hand")
    assert as_staff.do("acknowledge", task, reason="").status_code == 400

    as_staff.do("acknowledge", task, reason="Told the client")

    assert concerns(as_staff)["bypassed"] == set()
    assert (task.status, task.ending, last_entry("alarm_acknowledged")[0]) == ("cancelled", "bypassed", staff.id)
    assert "No answer was delivered for this round" in as_staff.read(url_of(task))
    cast.parked(key=task.key, turn="2")
    engine.raise_alarm(task_id=task.id, reason="And again")
    assert concerns(as_staff)["bypassed"] == {task}


@pytest.mark.parametrize(
    ("query", "equal"),
    [
        ({"status": "pending"}, {"status": "pending"}),
        ({"role": "design"}, {"role": "design"}),
        ({"status": "failed", "project": "acme"}, {"status": "failed", "project": "acme"}),
        ({"attention": "failed"}, {"status": "failed"}),
        ({"attention": "unstaffed"}, {"status": "pending", "role": "design"}),
    ],
)
def test_the_pages_of_a_filtered_list_hold_each_task_once_and_in_order(as_staff, lawyer, monkeypatch, query, equal):
    monkeypatch.setattr(Tasks, "list_per_page", 3)
    chance, now = random.Random(1), timezone.now()
    for _ in range(60):
        task = cast.parked(role=chance.choice(["legal", "design"]), project=chance.choice(["acme", "globex"]))
        Task.objects.filter(id=task.id).update(
            status=chance.choice(["pending", "failed"]), parked_at=now - timedelta(hours=chance.randrange(20))
        )
    expected = list(Task.objects.filter(**equal).order_by("parked_at", "id"))
    pages = [as_staff.get(Tasks.list_url(p=page, **query)).context["cl"] for page in range(1, (len(expected) + 5) // 3)]
    assert [task for page in pages for task in page.result_list] == expected[:: 1 if "attention" in query else -1]


def test_the_charts(as_staff, day):
    page = as_staff.get("/admin/").context
    assert [(bar["role"], bar["value"]) for bar in page["depths"]] == [
        ("legal", "3"),
        ("research", "2"),
        ("design", "1"),
        ("finance", "1"),
    ]
    assert [(label, round(width)) for label, _, _, width in page["depths"][1]["parts"]] == [
        ("Claimed", 33),
        ("Failed", 33),
    ]
    assert [(bar["role"], bar["value"]) for bar in page["waits"]] == [
        ("finance", "3 days"),
        ("design", "30 h"),
        ("research", "9 h"),
        ("legal", "6 h"),
    ]


def test_engines_and_workers(as_staff, day):
    WorkerNode.objects.create(account=day.drafter, machine="gpu-2", last_seen_at=day.overdue.parked_at)
    engines = as_staff.get(list_url_of(EngineHost)).context["cl"].result_list
    assert [(host.machine, host.online, host.due) for host in engines] == [
        ("office-1", True, 1),
        ("office-2", False, 1),
    ]
    nodes = as_staff.get(list_url_of(WorkerNode)).context["cl"].result_list
    assert [(node.online, node.current_tasks) for node in nodes] == [(True, [day.running]), (False, [])]
    assert f'Working on <a href="{url_of(day.running)}">' in as_staff.read("/admin/")


def test_a_failed_notice_is_shown_and_can_be_retried(as_staff, day):
    assert "The mail server refused the connection." in as_staff.read("/admin/")
    as_staff.do("retry", day.notice)
    assert (day.notice.state, day.notice.attempts) == ("waiting", 0) and day.notice.due_at <= timezone.now()


def test_a_destinations_url_and_secret_are_never_shown_again(as_admin):
    form = {"name": "ERP", "channel": "webhook", "url": "http://127.0.0.1/hunter2", "is_active": "on"}
    secret = as_admin.add(Destination, **form).context["secret"].value
    destination = Destination.objects.get()
    assert secret == destination.secret

    as_admin.do("edit", destination, name="Books", is_active="on")
    as_admin.do("send_test", destination)

    assert (destination.name, destination.url, Notice.objects.get().topic) == ("Books", form["url"], "test")
    pages = [url_of(destination), list_url_of(Destination), list_url_of(Notice), "/admin/shadow_tasks/auditentry/"]
    for page in [*map(as_admin.read, pages), words(as_admin.ask("edit", destination))]:
        assert "hunter2" not in page and secret not in page
    assert as_admin.do("replace_secret", destination).context["secret"].value == destination.secret != secret
    assert as_admin.do("remove", destination, back=url_of(destination)).status_code == 200
    assert not Destination.objects.exists()
