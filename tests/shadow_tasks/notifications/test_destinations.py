"""Webhooks and team chat."""

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from shadow_tasks import links
from shadow_tasks.audit import erasing
from shadow_tasks.errors import Forbidden, Invalid
from shadow_tasks.models import Account, AuditEntry, Destination, Notice, Role, Task
from shadow_tasks.notifications import deriving, destinations, transports
from shadow_tasks.tasks import due_times, ending, reviewing
from shadow_tasks.tasks.parking import park
from tests.shadow_tasks.notifications.receivers import free_port
from tests.support import cast
from tests.support.scene import aged


@pytest.fixture
def shop(lawyer):
    return cast.account("shop", machine=True, can_create_tasks=True)


def created_by(account):
    response = cast.api(account).post("/api/v1/tasks", {"title": "Refund?", "assigned_role": "legal"}, format="json")
    return Task.objects.get(id=response.json()["id"])


def types(receiver, path="/hook"):
    return [request.json["type"] for request in receiver.requests if request.path == path]


def test_the_creator_gets_the_signed_result_only_once_it_is_approved(
    shop, machine, staff, add_destination, receiver, deliver
):
    Role.objects.update(review_policy="machine")
    destination = add_destination(account_id=shop.id)
    task = created_by(shop)
    submission = cast.answered(task, machine, "同意 😀", files=[cast.upload()])
    deliver()
    assert receiver.requests == []
    reviewing.review(actor=staff, task_id=task.id, submission_id=submission.id, approve=True)
    deliver()

    [request] = receiver.requests
    event = Webhook(destination.secret).verify(request.body, request.headers)
    assert (event["type"], event["data"]["id"], event["data"]["status"]) == ("task.completed", task.id, "completed")
    result = event["data"]["result"]
    assert (result["deliverable_text"], result["outcome"]) == ("同意 😀", "deliver")
    assert (result["author"], result["author_kind"], result["approved_by"]) == ("machine", "machine", "staff")
    download = cast.api(shop).get(result["artifacts"][0]["download_url"])
    assert b"".join(download.streaming_content) == b"fine"
    with pytest.raises(WebhookVerificationError):
        Webhook(destination.secret).verify(request.body.replace(b"deliver", b"decline"), request.headers)


def test_no_other_destination_gets_a_result(shop, lawyer, add_destination, receiver, deliver):
    rival = cast.account("rival", "legal", can_create_tasks=True)
    add_destination(account_id=rival.id, url=f"{receiver.url}/rival")
    add_destination(project="other", url=f"{receiver.url}/other")
    add_destination(channel="chat", url=f"json://{receiver.host}/chat")
    add_destination(role="legal")
    cast.answered(created_by(shop), lawyer, "classified")
    deliver()
    assert types(receiver) == ["task.new_work", "task.completed"]
    assert len(receiver.requests) == 2
    assert not any(b"classified" in request.body for request in receiver.requests)


def test_each_role_hears_of_its_own_part_of_a_hand_over(lawyer, outsider, add_destination, receiver, deliver):
    Role.objects.filter(name="legal").update(fallback_role="design")
    for role in ("legal", "design"):
        add_destination(role=role, url=f"{receiver.url}/{role}")
    aged(cast.parked(), deadline=1)
    due_times.Clock().escalate_overdue()
    deliver()
    assert types(receiver, "/hook/legal") == ["task.new_work", "task.overdue"]
    assert types(receiver, "/hook/design") == ["task.new_work"]


def test_a_creator_that_lost_its_right_gets_nothing(shop, lawyer, add_destination, receiver, deliver):
    add_destination(account_id=shop.id)
    cast.answered(created_by(shop), lawyer)
    deriving.derive_notices()
    assert Notice.objects.count() == 1
    Account.objects.filter(id=shop.id).update(is_active=False)
    deliver()
    assert receiver.requests == []


def test_a_cancellation_has_no_result(shop, staff, add_destination, receiver, deliver):
    add_destination(account_id=shop.id)
    ending.cancel(actor=staff, task_id=created_by(shop).id, reason="Not needed.")
    deliver()
    assert types(receiver) == ["task.cancelled"]
    assert "result" not in receiver.requests[0].json["data"]


def test_an_erased_answer_is_never_sent_as_the_result(shop, lawyer, administrator, add_destination, receiver, deliver):
    add_destination(account_id=shop.id)
    task = created_by(shop)
    cast.answered(task, lawyer)
    erasing.erase_task(actor=administrator, task_id=task.id)
    deliver()
    assert receiver.requests == []


@pytest.mark.parametrize("status", [500, 307])
def test_a_retry_has_the_same_id_and_the_current_secret(administrator, add_destination, receiver, deliver, status):
    destination = add_destination()
    receiver.status = status
    cast.parked()
    deliver()
    assert Notice.objects.get().error == f"The receiver answered with status {status}."
    receiver.status = 204
    secret = destinations.replace_secret(actor=administrator, destination_id=destination.id)
    deliver()
    deliver()
    first, second = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert Webhook(secret).verify(second.body, second.headers)["type"] == "task.new_work"


@pytest.mark.parametrize(("channel", "scheme"), [("webhook", "http"), ("chat", "json")])
def test_a_dead_or_hung_receiver_is_reported_without_its_url(
    add_destination, receiver, deliver, monkeypatch, channel, scheme
):
    monkeypatch.setattr(transports, "TIMEOUT_SECONDS", 0.3)
    receiver.answering.clear()
    for host in (receiver.host, f"127.0.0.1:{free_port()}"):
        assert "t0ken" not in add_destination(channel=channel, url=f"{scheme}://me:t0ken@{host}/t0ken").where
    cast.parked()
    deliver()
    errors = list(Notice.objects.filter(state="waiting").values_list("error", flat=True))
    assert len(errors) == 2
    assert all("did not answer" in error or "Cannot reach" in error for error in errors)
    assert "t0ken" not in str([errors, *AuditEntry.objects.values_list("details")])


def test_adding_or_resuming_a_destination_sends_no_history(task, add_destination, receiver, deliver):
    destination = add_destination()
    deliver()
    add_destination(destination_id=destination.id, url="", is_active=False)
    cast.parked()
    add_destination(destination_id=destination.id, url="")
    fresh = cast.parked()
    deliver()
    assert [request.json["data"]["id"] for request in receiver.requests] == [fresh.id]


def test_a_removed_destination_gets_nothing_more(administrator, add_destination, receiver, deliver):
    destination = add_destination()
    cast.parked()
    deriving.derive_notices()
    destinations.remove_destination(actor=administrator, destination_id=destination.id)
    cast.parked()
    deliver()
    assert receiver.requests == []


def test_chat_gets_a_link_and_a_title_that_cannot_mention_or_link(add_destination, receiver, deliver):
    add_destination(channel="chat", url=f"mmost://{receiver.host}/token")
    task = cast.parked(role="legal_counsel", title="审阅 <!channel> @all [pay](http://x.example) *now* _a_ /kick")
    deliver()
    assert receiver.requests[0].json["text"].splitlines() == [
        "New work",
        "“审阅 ＜!channel＞ ＠all ［pay］(http：//x.example) ＊now＊ ＿a＿ ／kick” (legal_counsel in default)",
        links.task_url(task.id),
    ]


def test_a_burst_is_one_chat_message(add_destination, receiver, deliver):
    add_destination(channel="chat", url=f"json://{receiver.host}/chat")
    park([cast.work() for _ in range(500)])
    deliver()
    [request] = receiver.requests
    assert request.json["message"].startswith("New work (500)")


def test_a_test_notice(administrator, add_destination, receiver, deliver):
    for destination in (add_destination(), add_destination(channel="chat", url=f"json://{receiver.host}/chat")):
        destinations.send_test(actor=administrator, destination_id=destination.id)
        deliver()
    assert receiver.requests[0].json["type"] == "test"
    assert "This is a test" in receiver.requests[1].json["message"]


@pytest.mark.parametrize(
    "url",
    [
        "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "https://hooks.slack.com/services/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "feishu://0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
        "dingtalk://0a1b2c3d",
        "dingtalk://SEC0a1b@0a1b2c3d",
        "tgram://123456789:abcdefg_hijklmnop/-100123",
    ],
)
def test_the_documented_chat_urls_are_accepted(add_destination, url):
    """Saved switched off, and never sent to."""
    assert add_destination(channel="chat", url=f" {url}\n", is_active=False).url == url


@pytest.mark.parametrize(
    "fields",
    [
        {"url": ""},
        {"url": "127.0.0.1/hook"},
        {"url": "ftp://127.0.0.1/"},
        {"url": "http://127.0.0.1:port/"},
        {"url": "http://127.0.0.1:99999/"},
        {"channel": "chat", "url": "nonsense://x"},
        {"channel": "email"},
        {"role": "misspelt"},
        {"account_id": "unknown"},
        {"name": ""},
    ],
)
def test_a_bad_destination_is_refused(add_destination, fields):
    with pytest.raises(Invalid):
        add_destination(**fields)
    assert not Destination.objects.exists()


def test_only_administrators_set_destinations(staff, add_destination, receiver):
    with pytest.raises(Forbidden):
        destinations.save_destination(actor=staff, name="Mine", channel="webhook", url=receiver.url)
    destination = add_destination()
    for action in (destinations.replace_secret, destinations.remove_destination, destinations.send_test):
        with pytest.raises(Forbidden):
            action(actor=staff, destination_id=destination.id)
