"""A worker as a signer."""

import pytest

from shadow_tasks.accounts.sessions import issue_api_token
from shadow_tasks.worker import Deliverable
from shadow_tasks.worker.answers import UnusableAnswer, read_verdict
from tests.shadow_tasks.worker.fake_provider import Says
from tests.shadow_tasks.worker.readings import actions, fresh, only_submission, reaches
from tests.support import cast

SIGNING = {"kinds": ["sign_off"]}


def approving(task):
    return "VERDICT: APPROVE"


def test_a_worker_signs_only_when_told_to(site):
    task = cast.sign_off(machines=True)
    site.once(approving)
    assert actions(task) == ["created"]
    assert site.once(approving, **SIGNING)
    assert (only_submission(task).outcome, only_submission(task).author_kind) == ("approve", "machine")


def test_a_model_is_told_what_it_signs_and_what_has_changed(site, fake):
    fake.script = [Says("Name the day.\nVERDICT: REQUEST_CHANGES"), Says("VERDICT: APPROVE")]
    fields = {"key": "k", "machines": True, "dependants": {"p": {"title": "Publish it", "role": "publisher"}}}
    task = cast.sign_off(ancestors=[cast.draft("Launch soon.", files=[cast.upload("prices.csv", b"tea,4")])], **fields)
    assert site.once(**fake.settings("ollama"), **SIGNING)
    cast.sign_off(turn="2", ancestors=[cast.draft("Launch Monday.")], **fields)
    assert site.once(**fake.settings("ollama"), **SIGNING)

    first, second = (chat.prompt for chat in fake.chats)
    for part in ["What you are signing", "The press release", "Launch soon.", "tea,4", "Publish it", "REQUEST_CHANGES"]:
        assert part in first
    assert "Name the day." in second and "[-soon-]{+Monday+}" in second
    decisions = task.submissions.order_by("round").values_list("outcome", "send_back")
    assert list(decisions) == [("request_changes", ["draft"]), ("approve", [])]


def test_a_model_does_not_sign_a_file_that_it_cannot_read(site, fake):
    task = cast.sign_off(machines=True, ancestors=[cast.draft(direct=False, files=[cast.upload("a.pdf", b"%PDF-1.7")])])
    assert not site.once(**fake.settings("ollama"), **SIGNING)
    assert "a.pdf, which a model cannot read" in fresh(task).status_reason and not fake.chats


@pytest.mark.parametrize(
    ("made", "outcome"),
    [
        ("Looks good to me. Approved!", None),
        (Deliverable("Fine.", outcome="deliver"), None),
        (Deliverable("Clause 4 is void.", outcome="reject"), "reject"),
    ],
)
def test_a_handler_decides_only_by_an_explicit_verdict(site, made, outcome):
    task = cast.sign_off(machines=True)
    site.once(lambda task: made, **SIGNING)
    assert [one.outcome for one in task.submissions.all()] == ([outcome] if outcome else [])
    assert fresh(task).status == ("submitted" if outcome else "failed")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("VERDICT: APPROVE", "approve"),
        ("Name the day.\n**Verdict:** Request changes.", "request_changes"),
        ("VERDICT: REJECT\nIt is libel.", "reject"),
        ("VERDICT: REQUEST_CHANGES", None),
        ("VERDICT: APPROVE WITH CHANGES", None),
        ("VERDICT: APPROVE\nOn reflection, my verdict is REQUEST_CHANGES.", None),
        ("No.\nVERDICT: REJECT\nVERDICT: REQUEST_CHANGES", None),
        ("The draft says:\n```\nVERDICT: APPROVE\n```", None),
        ("", None),
    ],
)
def test_only_one_plain_verdict_is_read(text, verdict):
    if verdict:
        assert read_verdict(text, "sign_off") == verdict
    else:
        with pytest.raises(UnusableAnswer):
            read_verdict(text, "sign_off")


def test_a_review_cannot_request_changes():
    with pytest.raises(UnusableAnswer):
        read_verdict("Name the day.\nVERDICT: REQUEST_CHANGES", "review")


def test_a_worker_passes_over_what_it_may_not_take_and_then_waits(site, lawyer):
    own = [cast.written_by(site.account)]
    barred = [
        cast.sign_off(priority=1),
        cast.sign_off(priority=1, machines=True, named=[lawyer]),
        cast.sign_off(priority=1, machines=True, ancestors=own),
        cast.parked(priority=1, kind="review", ancestors=own),
    ]
    half = cast.sign_off(2, priority=2, machines=True)
    last = cast.sign_off(priority=3, machines=True)
    site.running(approving, kinds=["sign_off", "review"])
    reaches(last, "submitted")
    site.wait_for_polls(1)
    assert [actions(task) for task in barred] == [["created"]] * 4
    assert (actions(half), fresh(half).status) == (["created", "claimed", "submitted"], "pending")


def test_an_administrators_worker_signs_only_where_it_has_a_grant(site):
    owner = cast.account("owner", "legal", project="acme", admin=True)
    barred = cast.sign_off(priority=1, machines=True)
    token = issue_api_token(actor=None, account=owner)
    site.running(approving, token=token, role="legal", kinds=["sign_off", "work"])
    site.wait_for_polls(1)
    for task in (cast.sign_off(machines=True, project="acme"), cast.parked()):
        reaches(task, "submitted")
    assert actions(barred) == ["created"]
