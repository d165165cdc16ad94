import hashlib
from urllib.parse import unquote

import httpx
import pytest
from django.core.files.storage import default_storage

from artifacts.models import CorporateArtifact, PendingFile
from artifacts.storage import SyncedFileStorage
from shadow_tasks import limits
from shadow_tasks.models import AuditEntry, Submission
from shadow_tasks.tasks import claims, ending, engine
from tests.support.cast import answered, api, parked

pytestmark = pytest.mark.django_db
MB = 1024 * 1024


@pytest.fixture
def send(lawyer, task):
    """Posts to the submit route of a task that the lawyer holds, encoded by a real HTTP client."""
    claims.claim(actor=lawyer, task_id=task.id)
    client = api(lawyer)

    def send(who=client, **body):
        request = httpx.Request("POST", "http://127.0.0.1/", **body)
        path = f"/api/v1/tasks/{task.id}/submit"
        return who.generic("POST", path, request.read(), request.headers.get("Content-Type", ""))

    return send


def stored_files():
    try:
        return [name for folder in default_storage.listdir("")[0] for name in default_storage.listdir(folder)[1]]
    except FileNotFoundError:
        return []


def files(*pairs):
    return [("files", pair) for pair in pairs]


@pytest.mark.parametrize("encoding", ["json", "form", "multipart"])
def test_text_arrives_unchanged(send, lawyer, task, encoding):
    text = "  同意 👩‍⚖️ a+b=c & 100%\r\n\n<b>bold</b> \ufffd\n"
    body = {
        "json": {"json": {"deliverable_text": text}},
        "form": {"data": {"deliverable_text": text}},
        "multipart": {"files": {"deliverable_text": (None, text)}},
    }[encoding]
    result = send(**body).json()
    assert (result["status"], result["opc_resume_status"]) == ("submitted", "pending")
    assert api(lawyer).get(f"/api/v1/tasks/{task.id}").json()["deliverable_text"] == text


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("法律意见书.docx", "法律意见书.docx"),
        ("👩‍⚖️ ruling.pdf", "👩‍⚖️ ruling.pdf"),
        ("长" * 2000 + ".pdf", "长" * 251 + ".pdf"),
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\me\\memo.txt", "memo.txt"),
        ("..", "file"),
        ("=?utf-8?B?5oSP6KeBLnR4dA==?=", "意见.txt"),
        ('R&amp;D; "final".exe', 'R&amp;D; "final".exe'),
        ("page.html", "page.html"),
    ],
)
def test_a_file_of_any_name_downloads_under_that_name(send, lawyer, task, given, kept):
    assert send(files=files((given, b"<script>"))).status_code == 200
    client = api(lawyer)
    [artifact] = client.get(f"/api/v1/tasks/{task.id}").json()["artifacts"]
    assert (artifact["original_filename"], artifact["sha256_hash"]) == (kept, hashlib.sha256(b"<script>").hexdigest())
    assert client.get(f"/api/v1/artifacts/{artifact['id']}").json() == artifact
    download = client.get(artifact["download_url"], headers={"Accept": "application/pdf"})
    assert download.getvalue() == b"<script>"
    assert download["Content-Type"] == "application/octet-stream"
    assert download["Content-Disposition"].startswith("attachment")
    assert kept in unquote(download["Content-Disposition"]).replace('\\"', '"')
    assert len(stored_files()) == 1


def test_two_files_of_one_name_both_survive(send, lawyer, task):
    send(files=files(("a.txt", b"one"), ("a.txt", b"two")))
    client = api(lawyer)
    artifacts = client.get(f"/api/v1/tasks/{task.id}").json()["artifacts"]
    assert [client.get(artifact["download_url"]).getvalue() for artifact in artifacts] == [b"one", b"two"]


CUT_OFF = b'--b\r\nContent-Disposition: form-data; name="deliverable_text"\r\n\r\nyes\r\n--b\r\nContent-Disp'
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 400, "needs some text"),
        ({"json": {"deliverable_text": " \n\u200b\ufeff\u3164"}}, 400, "needs some text"),
        ({"files": files(("empty.txt", b""))}, 400, "not empty"),
        ({"files": files(*[("a.txt", b"x")] * 6)}, 400, "at most 5 files"),
        ({"files": files(("big", b"x" * (MB + 1)))}, 413, "1 MB for one file"),
        ({"files": files(*[("big", b"x" * MB)] * 3)}, 413, "2 MB for one submission"),
        ({"json": {"deliverable_text": "x" * (limits.TEXT_BYTES + 1)}}, 413, "4 MB of text"),
        ({"json": {"deliverable_text": 0}}, 400, "must be text"),
        ({"json": {"deliverable_text": "a\0b"}}, 400, "NUL"),
        ({"content": b'{"deliverable_text": "\\ud800"}', "headers": JSON}, 400, "surrogate"),
        ({"content": b"[" * 100_000, "headers": JSON}, 400, "JSON"),
        ({"files": {"deliverable_text": (None, "同意".encode("gbk"))}}, 400, "not UTF-8"),
        ({"data": {"deliverable_text": "yes"}, "files": {"file": ("a.txt", b"x")}}, 400, "file: Unknown field"),
        ({"json": {"deliverable_text": "no", "outcom": "decline"}}, 400, "outcom: Unknown field"),
        ({"data": {"deliverable_text": ["one", "two"]}}, 400, "once"),
        ({"data": {"deliverable_text": "yes", "files": "a.txt"}}, 400, "multipart"),
        ({"content": CUT_OFF, "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 400, "cut off"),
        ({"json": {"outcome": "decline"}}, 400, "give the reason"),
        ({"data": {"outcome": "approve"}, "files": files(("a.txt", b"x"))}, 400, "deliver, request_changes, decline"),
        ({"json": ["yes"]}, 400, "dictionary"),
        ({"content": b"yes", "headers": {"Content-Type": "text/plain"}}, 415, "text/plain"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_leaves_nothing(send, task, settings, body, status, words):
    settings.SHADOW_MAX_FILE_SIZE_MB, settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB = 1, 2
    response = send(**body)
    assert response.status_code == status
    assert words in response.json()["detail"]
    task.refresh_from_db()
    assert task.status == "claimed"
    assert not (Submission.objects.exists() or CorporateArtifact.objects.exists() or PendingFile.objects.exists())
    assert not stored_files()


def test_a_repeated_submit_has_one_effect(send):
    body = {"data": {"deliverable_text": "yes"}, "files": files(("a.txt", b"x"))}
    assert send(**body).json() == send(**body).json()
    assert AuditEntry.objects.filter(action="submitted").count() == Submission.objects.count() == 1
    assert len(stored_files()) == 1


def test_a_second_different_answer_is_kept_and_never_used(send, task):
    send(json={"deliverable_text": "yes"})
    assert send(json={"deliverable_text": "no"}).status_code == 409
    assert engine.answer_for(key=task.key, turn="1").text == "yes"
    assert Submission.objects.get(late=True).text == "no"


def test_a_submit_after_cancellation_is_refused_and_kept(send, task, staff):
    ending.cancel(actor=staff, task_id=task.id, reason="Not needed")
    response = send(data={"deliverable_text": "a day's work"}, files=files(("a.txt", b"x")))
    assert (response.status_code, response.json()["code"]) == (409, "cancelled")
    kept = Submission.objects.get()
    assert (kept.late, kept.text, kept.attachments.count()) == (True, "a day's work", 1)
    assert engine.answer_for(key=task.key, turn="1") is None


def test_only_the_holder_submits(send, colleague):
    assert send(api(colleague), json={"deliverable_text": "yes"}).status_code == 403
    assert not Submission.objects.exists()


def test_a_retry_of_round_one_does_not_answer_round_two(send, lawyer, task):
    first = send(json={"deliverable_text": "draft", "round": 1}).json()
    parked(key=task.key, turn="2", feedback="Add clause 7")
    assert send(json={"deliverable_text": "draft"}).json()["submission_id"] == first["submission_id"]
    claims.claim(actor=lawyer, task_id=task.id)
    assert send(json={"deliverable_text": "draft", "round": 1}).json()["submission_id"] == first["submission_id"]
    assert engine.answer_for(key=task.key, turn="2") is None


def test_an_answer_to_a_round_not_yet_claimed_is_not_mistaken_for_a_retry(send, task):
    send(json={"deliverable_text": "See the file"})
    parked(key=task.key, turn="2", feedback="Again")
    assert send(json={"deliverable_text": "See the file", "round": 2}).status_code == 409
    assert Submission.objects.get(late=True).round == 2


def test_a_decline_in_the_query_string_does_not_become_a_delivery(send, lawyer, task):
    path = f"/api/v1/tasks/{task.id}/submit?outcome=decline"
    assert api(lawyer).post(path, {"deliverable_text": "No"}, format="json").status_code == 400
    assert not Submission.objects.exists()


def test_a_review_task_needs_an_explicit_verdict(lawyer):
    task, client = parked(kind="review"), api(lawyer)
    claims.claim(actor=lawyer, task_id=task.id)
    path = f"/api/v1/tasks/{task.id}/submit"
    assert client.post(path, {"deliverable_text": "hmm"}, format="json").json()["code"] == "wrong_outcome"
    assert client.post(path, {"outcome": "approve"}, format="json").status_code == 200


def test_a_manager_delegates_only_to_its_reports(lawyer):
    task, client = parked(kind="delegate", reports=[{"role": "para", "name": "Paralegal"}]), api(lawyer)
    claims.claim(actor=lawyer, task_id=task.id)

    def delegate(**assignment):
        body = {"outcome": "delegate", "delegations": [{"title": "Draft", "brief": "Draft it", **assignment}]}
        return client.post(f"/api/v1/tasks/{task.id}/submit", body, format="json")

    assert "Choose from: para" in delegate(role="boss").json()["detail"]
    assert "listed before it" in delegate(role="para", after=[0]).json()["detail"]
    assert delegate(role="para").status_code == 200
    assert Submission.objects.get().delegations[0]["role"] == "para"


def test_work_is_labelled_by_who_really_made_it(lawyer, machine):
    assert answered(parked(), lawyer).author_kind == "person"
    assert answered(parked(), machine).author_kind == "machine"
    assert answered(parked(), lawyer, provenance={"model": "m"}).author_kind == "machine"


def test_storage_that_fails_half_way_leaves_nothing(send, monkeypatch, upload_folder):
    save, saves = SyncedFileStorage.save, []

    def save_once(*args):
        if saves:
            raise OSError(28, "No space left on device")
        saves.append(save(*args))

    monkeypatch.setattr(SyncedFileStorage, "save", save_once)
    response = send(files=files(("a.txt", b"1"), ("b.txt", b"2")))
    assert (response.status_code, "No space left" in response.json()["detail"]) == (503, True)
    assert not Submission.objects.exists()
    assert not stored_files()
