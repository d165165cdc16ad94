"""A finished answer reaches the server once, whatever happens on the way."""

import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from shadow_tasks.accounts import sessions
from shadow_tasks.models import ApiToken, SignIn, Submission, Task
from shadow_tasks.tasks import claims, ending, submitting
from shadow_tasks.worker import Deliverable, NodeFault
from shadow_tasks.worker.server import Server
from shadow_tasks.worker.transport import Response, Transport, Unreachable, proxy_for
from tests.shadow_tasks.worker.readings import actions, fresh, only_submission, reaches
from tests.support import cast
from tests.support.install import PASSWORD, wait_for

ANSWER = Deliverable("意见 👍", files={"意见.bin": b"\0\xff"})


def kept(tmp_path, suffix="json"):
    return list(tmp_path.glob(f"state/*/*.{suffix}"))


def answering_after(*steps):
    """A handler that does these things first. It fails if it is asked twice."""
    once = threading.Lock()

    def handler(task):
        assert once.acquire(blocking=False)
        for step in steps:
            step()
        connection.close()
        return ANSWER

    return handler


def lose_the_lease():
    Task.objects.filter(status="claimed").update(lease_expires_at=timezone.now() - timedelta(seconds=1))
    claims.expire_leases()


def assert_delivered_once(task, tmp_path):
    submission = only_submission(reaches(task, "submitted"))
    assert (submission.text, submission.attachments.get().artifact.original_filename) == ("意见 👍", "意见.bin")
    wait_for(lambda: not list(tmp_path.glob("state/*/*")))


@pytest.mark.parametrize("lease_runs_out", [False, True])
@pytest.mark.parametrize("worker_restarts", [False, True])
def test_an_answer_waits_on_disk_for_the_server(site, tmp_path, lease_runs_out, worker_restarts):
    task = cast.parked()
    worker = site.running(answering_after(site.down))
    [file] = wait_for(lambda: kept(tmp_path))
    assert file.stat().st_mode & 0o077 == 0

    if worker_restarts:
        worker.stop(grace=0)
        worker.ended.result(60)
        site.running(lambda task: pytest.fail("The work was done twice."))
    if lease_runs_out:
        lose_the_lease()
    site.up()

    assert_delivered_once(task, tmp_path)


def test_an_answer_whose_receipt_is_lost_counts_once(site, tmp_path, monkeypatch):
    task, upload, uploads = cast.parked(), Server.upload, []

    async def losing_the_first_receipt(*arguments):
        uploads.append(await upload(*arguments))
        if len(uploads) == 1:
            raise Unreachable("The connection broke.")
        return uploads[-1]

    monkeypatch.setattr(Server, "upload", losing_the_first_receipt)

    assert site.once(answering_after())
    assert len(uploads) == 2
    assert_delivered_once(task, tmp_path)


@pytest.mark.parametrize("status", [200, 404])
def test_a_proxys_own_page_during_a_restart_does_not_stop_the_worker(site, tmp_path, monkeypatch, status):
    task, send, pages = cast.parked(), Transport.send, []

    async def through_a_proxy(*arguments):
        return pages.pop() if pages else await send(*arguments)

    monkeypatch.setattr(Transport, "send", through_a_proxy)

    assert site.once(answering_after(lambda: pages.append(Response(status, {}, b"<h1>Back soon</h1>"))))
    assert_delivered_once(task, tmp_path)


def test_a_large_answer_arrives_whole(site):
    task, text = cast.parked(), "意见" * 200_000

    assert site.once(lambda task: Deliverable(text, files={"a b.bin": bytes(3 << 20)}))

    artifact = only_submission(task).attachments.get().artifact
    assert only_submission(task).text == text
    assert (artifact.original_filename, artifact.file_size_bytes) == ("a b.bin", 3 << 20)


def test_a_late_answer_that_the_server_has_no_room_for_stays_on_the_node(site, tmp_path, monkeypatch):
    monkeypatch.setattr(submitting, "LATE_SUBMISSIONS_KEPT", -1)
    task, staff = cast.parked(), cast.account("staff", admin=True)

    assert not site.once(answering_after(lambda: ending.cancel(actor=staff, task_id=task.id, reason="Not needed.")))

    assert not Submission.objects.exists()
    assert ANSWER.text in kept(tmp_path, "refused")[0].read_text(encoding="utf-8")


def test_the_server_is_reached_through_the_proxy_that_the_environment_names(monkeypatch):
    monkeypatch.setenv("https_proxy", "127.0.0.1:3128")
    monkeypatch.setenv("no_proxy", "near.invalid")

    urls = ["https://far.invalid", "https://near.invalid:8800", "https://127.0.0.1:8800"]
    assert [proxy_for(url) for url in urls] == ["http://127.0.0.1:3128", None, None]


def test_a_named_account_beats_a_token_in_the_environment(site, monkeypatch):
    task, lawyer = cast.parked(), cast.account("lawyer", "legal")
    monkeypatch.setenv("SHADOW_WORKER_TOKEN", site.token)
    monkeypatch.setenv("SHADOW_WORKER_PASSWORD", PASSWORD)

    assert site.once(lambda task: "Sound.", token=None, username="lawyer")
    assert only_submission(task).author == lawyer


def test_an_answer_still_counts_if_the_lease_ran_out_and_nobody_else_took_the_task(site):
    task = cast.parked()

    assert site.once(answering_after(lose_the_lease))

    assert (fresh(task).status, task.submissions.get(late=False).text) == ("submitted", ANSWER.text)


@pytest.mark.parametrize("change", ["taken by a person", "cancelled", "a new round"])
def test_an_answer_that_is_too_late_is_kept_on_the_task_and_never_used(site, tmp_path, change):
    task, staff = cast.parked(key="k"), cast.account("staff", admin=True)
    steps = {
        "taken by a person": [lose_the_lease, lambda: claims.claim(actor=staff, task_id=task.id)],
        "cancelled": [lambda: ending.cancel(actor=staff, task_id=task.id, reason="Not needed.")],
        "a new round": [lambda: cast.parked(key="k", turn="2")],
    }

    assert not site.once(answering_after(*steps[change]))

    assert list(Submission.objects.values_list("text", "round", "late")) == [(ANSWER.text, 1, True)]
    assert not kept(tmp_path) + kept(tmp_path, "refused")


def test_an_answer_that_the_server_refuses_stays_on_the_node_and_staff_are_told_where(site, tmp_path):
    task = cast.parked()

    assert not site.once(lambda task: Deliverable("Six files.", files=dict.fromkeys("abcdef", b"1")))

    [file] = kept(tmp_path, "refused")
    assert "Six files." in file.read_text()
    assert "at most 5 files" in fresh(task).status_reason and str(file) in task.status_reason


def test_an_answer_outlives_a_revoked_token(site, tmp_path):
    task = cast.parked()
    with pytest.raises(NodeFault, match="revoked"):
        site.once(answering_after(lambda: sessions.revoke_api_token(actor=None, token=ApiToken.objects.get())))

    assert site.once(lambda task: pytest.fail("Done twice."), token=None, username="node", password=PASSWORD)
    assert_delivered_once(task, tmp_path)


def test_a_worker_with_a_password_signs_in_again_and_signs_out_at_the_end(site):
    task = cast.parked()

    assert site.once(answering_after(SignIn.objects.all().delete), token=None, username="node", password=PASSWORD)

    assert actions(task) == ["created", "claimed", "submitted"]
    assert not SignIn.objects.exists()


def test_a_worker_on_a_persons_account_is_still_labelled_a_machine(site):
    task = cast.parked()
    cast.account("lawyer", "legal")

    assert site.once(lambda task: "Approved.", token=None, username="lawyer", password=PASSWORD)
    assert only_submission(task).author_kind == "machine"
