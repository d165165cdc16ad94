from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from shadow_tasks import links
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden
from shadow_tasks.models import Account, Grant, Notice, Role, Task
from shadow_tasks.notifications import deriving, destinations, sending
from shadow_tasks.notifications.outbox import queue_email
from shadow_tasks.ops import housekeeping
from shadow_tasks.tasks import claims, due_times, ending, engine, messages, reviewing, triaging
from shadow_tasks.tasks.parking import park
from tests.support import cast


@pytest.fixture
def news(mailbox, deliver):
    """Who has been told what, since the last call."""

    def news():
        deliver()
        return {name: subject.removesuffix(": Sign off") for name, subject in mailbox.take().items()}

    return news


@pytest.fixture
def held(news, lawyer):
    task = claims.claim(actor=lawyer, task_id=cast.parked(key="held").id)
    assert news() == {}, "work that is already taken is no news"
    return task


def test_new_work_reaches_the_people_of_its_role_and_project(mailbox, deliver):
    cast.account("elsewhere", "legal", project="other", email="elsewhere@example.com")
    task = cast.parked(brief="classified")
    deliver()
    assert links.task_url(task.id) in mailbox.messages[0].text
    assert "classified" not in mailbox.messages[0].text
    assert mailbox.take() == {"lawyer": "New work: Sign off", "colleague": "New work: Sign off"}
    deliver()
    assert mailbox.take() == {}


def test_work_that_nobody_can_take_reaches_staff(news):
    cast.account("robot", "tax", machine=True)
    cast.parked(role="tax")
    assert news() == {}
    Role.objects.filter(name="tax").update(people_only=True)
    cast.parked(role="tax")
    assert news() == dict.fromkeys(["staff", "administrator"], "Nobody can take this work")


def test_review_and_rework(news, held, lawyer, colleague):
    Role.objects.update(review_policy="all")
    Grant.objects.filter(account__kind="person").update(can_review=True)
    submission = cast.answered(held, lawyer)
    assert news() == {"colleague": "Review wanted"}
    reviewer = Account.objects.get(id=colleague.id)
    reviewing.review(actor=reviewer, task_id=held.id, submission_id=submission.id, approve=False, comment="Again.")
    assert news() == {"lawyer": "Rework requested"}
    Grant.objects.filter(account=colleague).update(can_review=False)
    cast.answered(held, lawyer)
    assert news() == dict.fromkeys(["staff", "administrator"], "Review wanted")


def test_a_question_reaches_staff_and_the_reply_reaches_the_asker(news, held, lawyer, staff):
    messages.post_message(actor=lawyer, task_id=held.id, text="Which contract?")
    assert news() == dict.fromkeys(["staff", "administrator"], "New message")
    messages.post_message(actor=staff, task_id=held.id, text="The new one.")
    assert news() == {"lawyer": "New message"}
    messages.post_message(actor=lawyer, task_id=held.id, text="Thanks.")
    assert news() == {"staff": "New message"}
    engine.post_mail(task_id=held.id, message_id="1", text="From the manager.")
    assert news() == {"lawyer": "New message"}


ALARM = "Alarm: completed without a submission"
HAPPENINGS = {
    "withdrawn": (lambda task, _: engine.withdraw(task_id=task, reason="Gone."), {"lawyer": "Withdrawn by the engine"}),
    "cancelled": (lambda task, staff: ending.cancel(actor=staff, task_id=task, reason="No."), {"lawyer": "Cancelled"}),
    "changed": (lambda *_: cast.parked(key="held", turn="2"), {"lawyer": "The request has changed"}),
    "rejected": (lambda *_: cast.parked(key="held", turn="2", feedback="No."), {"lawyer": "Rework requested"}),
    "taken back": (
        lambda task, staff: triaging.take_back(actor=staff, task_id=task, reason="Away."),
        {"lawyer": "No longer yours", "colleague": "New work"},
    ),
    "bypassed": (
        lambda task, _: engine.raise_alarm(task_id=task, reason="Done by an AI."),
        {"lawyer": ALARM, "staff": ALARM, "administrator": ALARM},
    ),
}


@pytest.mark.parametrize("happening", HAPPENINGS)
def test_a_holder_hears_what_happens_to_their_task(news, held, staff, happening):
    happen, expected = HAPPENINGS[happening]
    happen(held.id, staff)
    assert news() == expected


def test_reassignment_reaches_both_people(news, held, staff, colleague):
    triaging.assign(actor=staff, task_id=held.id, account_id=colleague.id)
    assert news() == {"lawyer": "No longer yours", "colleague": "Assigned to you"}


def test_failure_reaches_staff(news, held, lawyer):
    claims.fail(actor=lawyer, task_id=held.id, reason="Cannot.")
    assert news() == dict.fromkeys(["staff", "administrator"], "Failed")


def test_the_reminder_reaches_the_holder_and_the_escalation_staff_too(news, held):
    held.rounds.update(created_at=timezone.now() - timedelta(days=1))
    Task.objects.update(deadline=timezone.now() + timedelta(hours=1))
    due_times.Clock().remind_due_soon()
    assert news() == {"lawyer": "Due soon"}
    Task.objects.update(deadline=timezone.now())
    due_times.Clock().escalate_overdue()
    assert news() == dict.fromkeys(["lawyer", "staff", "administrator"], "Overdue")


def test_staff_hear_once_of_each_result_that_no_engine_takes(news, held, lawyer):
    for turn in "23":
        cast.answered(held, lawyer)
        due_times.report_absent_engines()
        assert news() == {}
        Task.objects.update(updated_at=timezone.now() - due_times.ENGINE_PATIENCE)
        due_times.report_absent_engines()
        assert news() == dict.fromkeys(["staff", "administrator"], "Still waiting for the engine")
        due_times.report_absent_engines()
        assert news() == {}
        cast.parked(key="held", turn=turn)


def test_someone_who_loses_access_while_a_notice_waits_is_not_told(news, lawyer, colleague):
    cast.parked()
    deriving.derive_notices()
    assert Notice.objects.count() == 2
    lawyer.grants.all().delete()
    Account.objects.filter(id=colleague.id).update(is_active=False)
    assert news() == {}


def test_a_burst_is_two_mails_and_hides_no_alarm(mailbox, deliver, held):
    for _ in range(10):
        park([cast.work() for _ in range(100)])
        deliver(patiently=False)
    assert mailbox.take() == dict.fromkeys(["lawyer", "colleague"], "New work (100)")
    engine.raise_alarm(task_id=held.id, reason="Done by an AI.")
    deliver()
    assert "And 880 more" in next(one.text for one in mailbox.messages if one.to == ["lawyer@example.com"])
    assert mailbox.take()["lawyer"] == f"{ALARM}, New work (900)"


def test_a_rolled_back_change_sends_nothing(news):
    with pytest.raises(ZeroDivisionError), writing():
        cast.parked()
        raise ZeroDivisionError
    assert news() == {}


def test_switching_mail_on_sends_no_history(task, news):
    assert news() == {}


def test_a_title_stays_text_in_the_headers(mailbox, deliver):
    cast.parked()
    Task.objects.update(title="审阅 😀\r\nBcc: thief@example.com =?utf-8?b?eA==?=\u202e")
    deliver()
    assert [one.headers["Bcc"] for one in mailbox.messages] == [None, None]
    assert mailbox.take()["lawyer"] == "New work: 审阅 😀 Bcc: thief@example.com = ?utf-8?b?eA== ?="


def test_a_failure_is_visible_backs_off_gives_up_and_can_be_retried(mailbox, deliver, staff, outsider):
    mailbox.reply = "451 Try later"
    cast.parked(role="design")
    waits = []
    for _ in range(len(sending.BACK_OFF_SECONDS)):
        deliver()
        deliver(patiently=False)
        notice = Notice.objects.get()
        assert (notice.state, notice.error) == ("waiting", "The mail server refused the message, with code 451.")
        waits.append(notice.due_at - timezone.now())
    assert mailbox.connections == len(waits)
    assert waits[0] < timedelta(seconds=10) < waits[1] < timedelta(hours=1) < waits[-1]
    deliver()
    mailbox.reply = "250 OK"
    deliver()
    assert (Notice.objects.get().state, mailbox.messages) == ("failed", [])

    with pytest.raises(Forbidden):
        destinations.retry_notice(actor=outsider, notice_id=notice.id)
    destinations.retry_notice(actor=staff, notice_id=notice.id)
    deliver()
    assert mailbox.take() == {"outsider": "New work: Sign off"}
    assert Notice.objects.values_list("state", "error").get() == ("sent", "")


@pytest.mark.parametrize("reply", ["250 OK", "554 Refused: secret-link"])
def test_a_secret_link_is_never_readable_in_the_outbox(mailbox, deliver, staff, reply):
    mailbox.reply = reply
    with writing():
        queue_email(to="new@example.com", subject="Reset", body="Open secret-link")
    for _ in range(sending.ATTEMPTS_FOR_A_LINK):
        assert "secret-link" not in str(Notice.objects.values().get())
        deliver()
    assert Notice.objects.get().sealed == ""
    assert [one.text.strip() for one in mailbox.messages] == (["Open secret-link"] if reply == "250 OK" else [])
    with pytest.raises(Conflict):
        destinations.retry_notice(actor=staff, notice_id=Notice.objects.get().id)


def test_old_notices_are_forgotten_and_recent_failures_are_not(mailbox, deliver):
    cast.parked()
    deliver()
    last_fortnight = timezone.now() - timedelta(days=14)
    Notice.objects.update(sent_at=last_fortnight, due_at=last_fortnight)
    Notice.objects.filter(account__username="lawyer").update(state="failed")
    sending.forget_old_notices()
    assert Notice.objects.get().state == "failed"


def test_with_nothing_configured_nothing_is_written(task, lawyer):
    cast.answered(task, lawyer)
    Task.objects.update(updated_at=timezone.now() - timedelta(days=1))
    with CaptureQueriesContext(connection) as queries:
        queue_email(to="new@example.com", subject="Reset", body="A link")
        deriving.start_mail()
        for chore, _ in housekeeping.chores():
            if chore.__module__ in (deriving.__name__, sending.__name__, due_times.__name__):
                chore()
    assert {query["sql"].split()[0] for query in queries} - {"DECLARE"} == {"SELECT"}  # A PostgreSQL read.
