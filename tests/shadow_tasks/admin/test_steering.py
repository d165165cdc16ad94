"""Staff acting on tasks from the list."""

from datetime import datetime, timedelta, timezone

import pytest

from shadow_tasks import audit
from shadow_tasks.admin import operations
from shadow_tasks.admin.base import url_of
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Draft, Role, Submission, Task
from shadow_tasks.tasks import claims, engine, submitting
from shadow_tasks.tasks.answers import Answer
from tests.support import cast
from tests.support.console import last_entry, next_for_worker, words


def listed(console, **filters):
    listing = console.get(Tasks.list_url(**filters)).context["cl"]
    assert listing.result_count == len(listing.result_list)
    return set(listing.result_list)


def test_search_and_filters(as_staff, lawyer):
    contract = cast.parked(title="Überprüfung of the contract", project="acme")
    logo = cast.parked(title="审核标志", role="design")
    claims.claim(actor=lawyer, task_id=contract.id)

    assert listed(as_staff) == listed(as_staff, status="", q="") == {contract, logo}
    assert listed(as_staff, q="überprüf") == listed(as_staff, q=f" {contract.id} ") == {contract}
    assert listed(as_staff, q="标志") == listed(as_staff, role="design") == listed(as_staff, status="pending") == {logo}
    assert listed(as_staff, project="acme", holder=lawyer.id) == {contract}
    assert listed(as_staff, project="gone") == listed(as_staff, attention="unknown") == set()


def test_sorting_by_due_date_starts_with_what_is_due_soonest(as_staff, lawyer):
    later, undated, done, sooner = (cast.parked() for _ in range(4))
    for task, year in [(later, 2102), (done, 2100), (sooner, 2101)]:
        as_staff.do("set_deadline", task, deadline=f"{year}-01-01")
    cast.answered(done, lawyer)
    assert list(as_staff.get(Tasks.list_url(o="8")).context["cl"].result_list) == [sooner, later, done, undated]


def test_nothing_changes_until_it_is_confirmed(as_staff, task):
    before = audit.head()
    assert "its work item fails with your reason" in words(as_staff.ask("cancel", task, reason="Early"))
    assert audit.head() == before


def test_assigning_ends_the_other_claim_and_keeps_its_work(as_staff, staff, lawyer, colleague, task):
    claims.claim(actor=lawyer, task_id=task.id)
    Draft.objects.create(task=task, account=lawyer, text="Half done")

    as_staff.do("assign", task, account=colleague.id)

    assert (task.status, task.holder, task.lease_expires_at) == ("claimed", colleague, None)
    actor, details = last_entry("assigned")
    assert (actor, details["holder"], details["previous_holder"]) == (staff.id, colleague.id, lawyer.id)
    assert Draft.objects.get().text == "Half done"
    with pytest.raises(Conflict, match="kept"):
        submitting.submit(actor=lawyer, task_id=task.id, answer=Answer("Late"))
    submitting.submit(actor=colleague, task_id=task.id, answer=Answer("Mine"))
    assert Submission.objects.get(late=False).author == colleague


def test_work_assigned_to_a_machine_reaches_its_worker_and_nobody_else(as_staff, machine, lawyer, task):
    as_staff.do("assign", task, account=machine.id)

    with pytest.raises(Conflict):
        claims.claim(actor=lawyer, task_id=task.id)
    assert next_for_worker(machine) == task


def test_assigning_respects_projects_and_people_only(as_staff, machine):
    contractor = cast.account("contractor", "legal", project="acme")
    ours, theirs = cast.parked(project="acme"), cast.parked(title="Other client", project="globex")

    page = words(as_staff.do("assign", ours, theirs, account=contractor.id))

    assert (ours.holder, theirs.holder) == (contractor, None)
    assert "Assigned: 1 of 2 tasks." in page
    assert "Other client: contractor does not hold the role legal in this project." in page
    Role.objects.update(people_only=True)
    assert "Only people may" in words(as_staff.do("assign", theirs, account=machine.id))
    assert theirs.holder is None


@pytest.mark.parametrize("action", ["release", "cancel", "waive"])
@pytest.mark.parametrize("reason", ["", " \n", "\u200b"])
def test_a_reason_is_required(as_staff, lawyer, task, action, reason):
    claims.claim(actor=lawyer, task_id=task.id)
    assert as_staff.do(action, task, reason=reason, understood="on").status_code == 400
    assert task.status == "claimed"


def test_release(as_staff, lawyer, task):
    claims.claim(actor=lawyer, task_id=task.id)
    as_staff.do("release", task, reason="On leave")
    assert (task.status, task.holder) == ("pending", None)
    assert "from lawyer" in as_staff.read(url_of(task))
    refused = as_staff.do("release", task, reason="Keep these words")
    assert refused.status_code == 409
    assert "Nobody holds this task" in words(refused) and "Keep these words" in words(refused)


def test_retry(as_staff, machine, task):
    assert as_staff.do("retry", task).status_code == 409
    claims.claim(actor=machine, task_id=task.id)
    claims.fail(actor=machine, task_id=task.id, reason="Too long")
    as_staff.do("retry", task)
    assert (task.status, task.attempts, task.status_reason) == ("pending", 0, "")


def test_priority(as_staff, task):
    assert as_staff.do("reprioritise", task, priority=10**20).status_code == 400
    as_staff.do("reprioritise", task, priority=0)
    assert task.priority == last_entry("reprioritised")[1]["priority"] == 0


def test_a_due_date_is_read_in_the_browsers_zone_and_restarts_reminders(as_staff, task):
    Task.objects.update(reminded_at=task.parked_at, escalated_at=task.parked_at)
    as_staff.cookies["shadow_zone"] = "Asia%2FShanghai"

    as_staff.do("set_deadline", task, deadline="2100-03-01T09:00")

    assert task.deadline == datetime(2100, 3, 1, 1, tzinfo=timezone.utc)
    assert (task.reminded_at, task.escalated_at) == (None, None)
    assert "Due (Asia/Shanghai)" in (page := words(as_staff.ask("set_deadline", task)))
    assert 'value="2100-03-01T09:00"' in page
    for impossible in ["2001-01-01T00:00", "0001-01-01T00:00", "9999-12-31T23:59", "soon"]:
        assert as_staff.do("set_deadline", task, deadline=impossible).status_code == 400
    as_staff.do("set_deadline", task, deadline="")
    assert task.deadline is None


def test_cancelling_tells_the_engine_and_gives_it_no_answer(as_staff, machine, task):
    Role.objects.update(review_policy="machine")
    cast.answered(task, machine)

    as_staff.do("cancel", task, reason="Deal is off\r\nfor good")

    assert (task.status, task.ending, task.engine_due) == ("cancelled", "cancelled", True)
    assert task.status_reason == "Deal is off\nfor good"
    assert engine.answer_for(key=task.key, turn="1") is None


def test_an_accepted_answer_cannot_be_steered(as_staff, lawyer, task):
    cast.answered(task, lawyer)
    before = audit.head()
    values = {"reason": "Because", "account": lawyer.id, "priority": 1, "deadline": "2100-01-01", "understood": "on"}
    for action in ["assign", "release", "retry", "reprioritise", "set_deadline", "cancel", "waive", "acknowledge"]:
        assert as_staff.do(action, task, **values).status_code == 409, action
    assert audit.head() == before


def test_a_waiver_is_deliberate_and_one_at_a_time(as_staff, staff, task):
    assert "neither did nor approved it" in words(as_staff.ask("waive", task))
    assert as_staff.do("waive", task, reason="Counsel is away").status_code == 400
    assert as_staff.do("waive", task, cast.parked(), reason="Counsel is away", understood="on").status_code == 400
    assert task.status == "pending"

    as_staff.do("waive", task, reason="Counsel is away", understood="on")

    assert (task.ending, task.engine_due, last_entry("waived")[0]) == ("waived", True, staff.id)
    assert not Submission.objects.exists()


def test_select_all_acts_on_what_was_confirmed_and_nothing_newer(as_staff, task):
    cast.parked(role="design")
    chosen = {"action": "cancel", "select_across": "1", "_selected_action": task.id, "index": "0"}
    also = cast.parked()
    asked = as_staff.post(Tasks.list_url(role="legal"), chosen)
    assert set(asked.context["records"]) == {task, also}
    cast.parked()

    as_staff.do("cancel", task, also, reason="Off", select_across="1")

    assert set(Task.objects.filter(status="cancelled")) == {task, also}


def test_the_largest_selection_fits_in_a_form_and_a_larger_one_is_refused(as_staff):
    tasks = cast.park([cast.work() for _ in range(operations.MOST_AT_ONCE + 1)])
    assert "at most 500" in words(as_staff.ask("reprioritise", *tasks, confirmed="1", priority=1))
    as_staff.ask("reprioritise", *tasks[1:], confirmed="1", priority=1)
    assert Task.objects.filter(priority=1).count() == operations.MOST_AT_ONCE


def test_the_way_back_stays_in_the_console(as_staff, task):
    for back, ends_at in [(url_of(task), url_of(task)), ("//elsewhere.invalid/admin/", Tasks.list_url())]:
        assert as_staff.do("reprioritise", task, priority=1, back=back).redirect_chain == [(ends_at, 302)]


def test_creating_a_task_by_hand_twice_makes_one(as_staff, staff, lawyer):
    Role.objects.update(due_hours=2)
    form = {"title": "NDA", "role": "legal", "project": "acme", "priority": 3, "description": "**Check** it"}
    form["idempotency_key"] = as_staff.get(f"{Tasks.list_url()}add/").context["form"]["idempotency_key"].value()

    as_staff.add(Task, **form)

    assert "<strong>Check</strong> it" in words(as_staff.add(Task, **form))
    task = Task.objects.get()
    assert (task.created_by, task.project, task.priority) == (staff, "acme", 3)
    assert abs(task.deadline - task.parked_at - timedelta(hours=2)) < timedelta(minutes=1)
    cast.answered(task, lawyer)
    assert task.status == "completed"
