"""Who hears of a sign-off, of work that began without one, and of a role that an org file has dropped."""

import pytest

from shadow_tasks import links
from shadow_tasks.accounts import staffing
from shadow_tasks.audit import Action
from shadow_tasks.models import Topic
from shadow_tasks.notifications import deriving
from shadow_tasks.tasks import claims, due_times, engine, policies
from tests.support import cast
from tests.support.scene import aged, org_file

STAFF = ["staff", "administrator"]


@pytest.fixture
def news(mailbox, deliver):
    """Who has been told what, since the last call."""

    def news():
        deliver()
        return {name: subject.removesuffix(": Sign off") for name, subject in mailbox.take().items()}

    return news


def went_ahead(task):
    engine.post_mail(task_id=task.id, message_id="new", text="classified", action=Action.WENT_AHEAD)


def test_it_is_offered_only_to_those_who_may_decide(news, lawyer, colleague):
    own = [cast.written_by(lawyer)]
    news()
    for fields in ({"ancestors": own}, {"ancestors": own, "kind": "review"}, {"named": [colleague]}):
        cast.sign_off(**fields)
        assert news() == {"colleague": "New work"}


def test_staff_hear_when_too_few_may_decide(news, lawyer):
    cast.sign_off(3)
    unstaffed = dict.fromkeys(STAFF, Topic.UNSTAFFED.label)
    assert news() == {"lawyer": "New work", "colleague": "New work"} | unstaffed


def test_one_signer_acting_does_not_silence_the_offer_to_the_others(news, lawyer, colleague):
    claims.claim(actor=lawyer, task_id=cast.sign_off(2).id)
    assert news()["colleague"] == "New work"
    task = cast.sign_off(2)
    deriving.derive_notices()
    cast.decided(task, lawyer)
    assert news() == {"colleague": "New work"}


def test_those_who_have_approved_are_not_chased(news, lawyer):
    task = cast.sign_off(2)
    cast.decided(task, lawyer)
    news()
    aged(task, deadline=1)
    due_times.Clock().escalate_overdue()
    assert news() == dict.fromkeys(["colleague", *STAFF], "Overdue")


def test_a_signer_whose_claim_another_ends_is_told(news, lawyer, colleague):
    task = cast.sign_off(2)
    claims.claim(actor=lawyer, task_id=task.id)
    news()
    cast.decided(task, colleague, "reject", "No")
    assert news() == {"lawyer": "No longer yours"}


def test_a_partial_approval_is_never_completed(lawyer, colleague, add_destination, receiver, deliver):
    task = cast.sign_off(2)
    add_destination()
    claims.claim(actor=colleague, task_id=task.id)
    cast.decided(task, lawyer)
    deliver()
    assert receiver.requests == []
    cast.decided(task, colleague)
    deliver()
    assert [request.json["type"] for request in receiver.requests] == ["task.completed"]


@pytest.mark.parametrize("refused", [False, True])
def test_signers_and_staff_hear_that_work_went_ahead(news, lawyer, colleague, refused):
    cast.account("unnamed", "legal", email="unnamed@example.com")
    task = cast.sign_off(2, named=[lawyer, colleague])
    cast.decided(task, lawyer, "reject" if refused else "approve", "Because")
    news()
    went_ahead(task)
    assert news() == dict.fromkeys(["lawyer", "colleague", *STAFF], Topic.WENT_AHEAD.label)


def test_on_ordinary_work_its_holder_hears_that(news, lawyer, add_destination, receiver):
    task = claims.claim(actor=lawyer, task_id=cast.parked().id)
    add_destination()
    went_ahead(task)
    assert news().keys() == {"lawyer", *STAFF}
    [request] = receiver.requests
    assert request.json["type"] == "task.went_ahead" and b"classified" not in request.body


def test_staff_are_mailed_of_a_dropped_role(mailbox, deliver, administrator, staff):
    policies.make_signer(name="counsel")
    org_file("counsel")
    org_file()
    deriving.derive_notices()
    staffing.change_rights(actor=administrator, account_id=staff.id, staff=False, admin=False, can_create_tasks=False)
    deliver()
    [message] = mailbox.messages
    assert (
        "“counsel” (in newsroom). It is still held as a signer" in message.text and links.console_url() in message.text
    )
    assert mailbox.take() == {"administrator": f"{Topic.ROLE_DROPPED.label}: counsel"}


def test_destinations_hear_of_a_dropped_role_unless_they_are_kept_to_something_else(
    administrator, lawyer, add_destination, receiver, deliver
):
    add_destination()
    add_destination(channel="chat", url=f"json://{receiver.host}/chat")
    for limit in ({"role": "legal"}, {"project": "acme"}, {"account_id": administrator.id}):
        add_destination(url=f"{receiver.url}/other", **limit)
    org_file("@all", roles=["@all"])
    org_file(roles=["@all"])
    deliver()
    heard = {request.path: request.json for request in receiver.requests}
    assert heard.keys() == {"/hook", "/chat"}
    assert (heard["/hook"]["type"], heard["/hook"]["data"]) == (
        "role.dropped",
        {"role": "@all", "org": "newsroom", "still_held": False, "url": links.console_url()},
    )
    assert "“＠all” (in newsroom). It is not held as a signer" in heard["/chat"]["message"]
