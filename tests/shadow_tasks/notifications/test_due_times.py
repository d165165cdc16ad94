from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shadow_tasks.audit.verify import problems
from shadow_tasks.models import AuditEntry, Grant, Role, Submission
from shadow_tasks.tasks import claims, drafts, due_times, engine, triaging
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast


@pytest.fixture(autouse=True)
def roles(lawyer, outsider):
    Role.objects.filter(name="legal").update(due_hours=8, fallback_role="design")


@pytest.fixture
def after(monkeypatch):
    """Run the chores twice, this many hours from the start. Returns what it recorded."""
    real_now, clock = timezone.now, due_times.Clock()

    def after(hours, task):
        monkeypatch.setattr(timezone, "now", lambda: real_now() + timedelta(hours=hours))
        seen = AuditEntry.objects.count()
        for chore in [clock.remind_due_soon, clock.escalate_overdue] * 2:
            chore()
        task.refresh_from_db()
        return list(AuditEntry.objects.filter(id__gt=seen).order_by("id").values_list("action", flat=True))

    return after


def test_a_reminder_and_then_the_fallback_role(after, outsider):
    task = cast.parked()
    assert after(5.9, task) == []
    assert after(6.1, task) == ["reminded"]
    assert after(8.1, task) == ["escalated", "handed_over"]
    assert (task.status, task.role_id) == ("pending", "design")
    cast.answered(task, outsider)
    assert engine.answer_for(key=task.key, turn="1").author == outsider
    assert list(problems()) == []


def test_a_long_task_is_reminded_a_day_ahead(after):
    Role.objects.update(due_hours=240)
    task = cast.parked()
    assert after(215, task) == []
    assert after(217, task) == ["reminded"]


def test_time_never_answers_or_approves(after, lawyer):
    Role.objects.update(review_policy="all", fallback_role=None)
    waiting, in_review = cast.parked(), cast.parked()
    cast.answered(in_review, lawyer)
    assert after(10_000, waiting) == ["escalated", "escalated"]
    assert after(20_000, in_review) == []
    assert (waiting.status, in_review.status, Submission.objects.count()) == ("pending", "in_review", 1)
    assert engine.answer_for(key=in_review.key, turn="1") is None


def test_answered_work_is_never_overdue(after, lawyer):
    task = cast.parked()
    cast.answered(task, lawyer)
    assert after(9, task) == []


def test_a_holder_keeps_their_task(after, lawyer):
    task = claims.claim(actor=lawyer, task_id=cast.parked().id)
    assert after(9, task) == ["escalated"]
    assert not cast.answered(task, lawyer).late


def test_a_draft_keeps_the_task_within_its_writers_reach(after, lawyer):
    task = cast.parked()
    drafts.save_draft(actor=lawyer, task_id=task.id, text="Half done", delegations=[], replaces=None)
    assert after(9, task) == ["escalated"]
    assert "someone has a draft" in task.notes.get().text


@pytest.mark.parametrize(
    ("own", "fallback", "moves"),
    [
        (("none", True), ("all", False), False),
        (("none", True), ("none", True), True),
        (("all", False), ("machine", True), False),
        (("all", False), ("all", False), True),
        (("machine", False), ("none", False), False),
        (("machine", False), ("none", True), True),
        (("machine", False), ("all", False), True),
    ],
)
def test_a_fallback_never_weakens_the_policy(after, own, fallback, moves):
    for name, (review_policy, people_only) in {"legal": own, "design": fallback}.items():
        Role.objects.filter(name=name).update(review_policy=review_policy, people_only=people_only)
    task = cast.parked()
    assert after(9, task)[0] == "escalated"
    assert task.role_id == ("design" if moves else "legal")


def test_work_does_not_move_to_where_nobody_can_take_it(after):
    Grant.objects.filter(role="design").update(project="other")
    task = cast.parked()
    assert after(9, task) == ["escalated"]
    assert "nobody could take it" in task.notes.get().text


def test_a_review_does_not_fall_to_the_role_under_review(after):
    task = cast.parked(kind="review", ancestors=[Ancestor("Banner", "design", "A banner.")])
    assert after(9, task) == ["escalated"]


def test_two_roles_do_not_pass_a_task_to_and_fro(after):
    Role.objects.filter(name="design").update(due_hours=8, fallback_role="legal")
    task = cast.parked()
    after(9, task)
    assert after(100, task) == []
    assert task.role_id == "design"


def test_a_new_round_or_a_new_due_time_starts_afresh(after, staff):
    Role.objects.update(fallback_role=None)
    task = cast.parked()
    assert after(9, task) == ["escalated"]
    cast.parked(key=task.key, turn="2")
    assert after(10, task) == []
    assert after(18, task) == ["escalated"]
    triaging.set_deadline(actor=staff, task_id=task.id, deadline=timezone.now() + timedelta(hours=10))
    assert after(27, task) == ["reminded"]


def test_changes_within_the_hour_are_followed(after, staff):
    Role.objects.update(due_hours=None, fallback_role=None)
    task = cast.parked()

    def due_in(hours):
        triaging.set_deadline(actor=staff, task_id=task.id, deadline=timezone.now() + timedelta(hours=hours))

    assert after(0, task) == []
    due_in(0.2)
    assert after(0.1, task) == []
    assert after(0.16, task) == ["reminded"]
    due_in(5)
    assert after(0.3, task) == []
    due_in(0.1)
    assert after(0.5, task) == ["escalated"]


def test_waiting_tasks_are_not_read_again_and_again(after):
    task = cast.parked()
    after(1, task)
    with CaptureQueriesContext(connection) as queries:
        after(1.5, task)
    assert sum("shadow_tasks_task" in query["sql"] for query in queries) == 1  # The fixture's own refresh.


def test_a_reminder_that_could_not_be_written_is_tried_again(after, monkeypatch):
    task = cast.parked()
    with monkeypatch.context() as broken, pytest.raises(ZeroDivisionError):
        broken.setattr(due_times, "_remind", lambda task: 1 / 0)
        after(6.1, task)
    assert after(6.2, task) == ["reminded"]
