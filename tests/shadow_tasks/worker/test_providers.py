"""A real worker and a real server, with a provider that fails in every way that a real one does."""

import pytest

from shadow_tasks.models import Kind, Submission
from shadow_tasks.worker import NodeFault, PassingFault
from tests.shadow_tasks.worker.fake_provider import MODEL, PROVIDERS, Fails, FakeProvider, Says
from tests.shadow_tasks.worker.readings import actions, fresh, notes, only_submission, reaches
from tests.support import cast
from tests.support.install import wait_for

pytestmark = pytest.mark.parametrize("provider", PROVIDERS)

KEY = "sk-a-secret-key"
PASSING = {
    "429": Fails(429, headers={"Retry-After": "1"}),
    "500": Fails(500),
    "stall": Says("Half an ans", then="stall"),
    "error in mid-stream": Says("Half an ans", then="error"),
    "stream that ends early": Says("Half an ans", then="end"),
    "dropped connection": Says("Half an ans", then="drop"),
}
OF_THE_TASK = {
    "length stop": (Says("Half an ans", stop="length"), "cut off"),
    "stop at the cap": (Says("Half an ans", output_tokens=100), "cut off"),
    "empty": (Says(""), "empty"),
    "only spaces": (Says(" \n\u200b"), "empty"),
    "only reasoning": (Says("<think>Let me see."), "empty"),
    "refusal by its stop": (Says("Half", stop="refusal"), "The model"),
    "refusal in words": (Says("I'm sorry, but I can't help with that."), "did not do the task"),
    "giving up": (Says("CANNOT DO THIS: there is no contract."), "there is no contract"),
    "unknown stop": (Says("Half", stop="something_new"), "something_new"),
    "too long": (Fails(400, "the input exceeds the context length"), "context length"),
}
OF_THE_NODE = {
    "401": Fails(401, f"The key {KEY} is wrong."),
    "quota": Fails(429, "insufficient_quota"),
    "credit": Fails(400, "Your credit balance is too low."),
    "model removed": Fails(404),
    "403": Fails(403, "This key may not use the model."),
    "limit too high": Fails(400, "max_tokens is too large: 100000. This model supports at most 16384."),
    "every request refused": Fails(400, "Unknown parameter."),
}


def test_a_whole_answer_is_submitted_as_a_machines_without_its_reasoning(site, fake, provider):
    text = "条款没有问题 👍\u2028\x85 Signed."
    fake.script = [Says(f"<think>Hmm.</think>\n{text}", thinking="Let me see.", input_tokens=61)]
    task = cast.parked()

    assert site.once(**fake.settings(provider), name="gpu-1")

    submission = only_submission(task)
    assert (submission.text, submission.author_kind) == (text, "machine")
    assert submission.provenance.pop("duration_ms") >= 0
    made_by = {"machine": "gpu-1", "provider": provider, "model": MODEL}
    assert submission.provenance == made_by | {"input_tokens": 61, "output_tokens": 7}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_that_lasts_gives_the_task_back_as_an_attempt(site, fake, provider, fault):
    fake.script = [PASSING[fault]]
    task = cast.parked()

    assert not site.once(**fake.settings(provider), stall_timeout=2)

    assert (fresh(task).status, task.attempts, len(fake.chats)) == ("pending", 1, 1)
    assert provider in notes(task)
    assert not Submission.objects.exists()


def test_a_retry_waits_as_long_as_asked_and_drops_the_half_answer(site, fake, provider):
    fake.script = [Fails(429, headers={"Retry-After": "2"}), PASSING["error in mid-stream"], Says("Whole.")]
    task = cast.parked()

    assert site.once(**fake.settings(provider), retries=2)

    assert only_submission(task).text == "Whole."
    assert fake.chats[1].at - fake.chats[0].at >= 2


@pytest.mark.parametrize("fault", OF_THE_TASK)
def test_a_fault_of_the_task_goes_to_staff_with_the_reason(site, fake, provider, fault):
    step, reason = OF_THE_TASK[fault]
    fake.script = [step]
    task = cast.parked()

    assert not site.once(**fake.settings(provider), max_tokens=100)

    assert fresh(task).status == "failed"
    assert reason in task.status_reason
    assert not Submission.objects.exists()


@pytest.mark.parametrize("fault", OF_THE_NODE)
def test_a_fault_of_the_node_releases_the_task_and_stops_the_claiming(site, fake, provider, fault):
    fake.script = [OF_THE_NODE[fault]]
    task, next_task = cast.parked(), cast.parked()

    error = site.running(**fake.settings(provider), api_key=KEY).ended.exception(60)

    assert isinstance(error, NodeFault)
    assert (actions(task), fresh(task).attempts) == (["created", "claimed", "unclaimed"], 0)
    assert actions(next_task) == ["created"]
    assert KEY not in notes(task) + str(error)


def test_a_limit_that_fills_the_whole_window_does_not_fail_the_queue(site, fake, provider):
    def refuse_a_high_limit(request):
        limit = request.body.get("max_tokens") or request.body["options"]["num_predict"]
        return Fails(400, "'max_tokens' is too large. The maximum context length is 2048.") if limit > 2048 else Says()

    fake.script = [refuse_a_high_limit]
    task = cast.parked()

    with pytest.raises(NodeFault, match="max_tokens"):
        site.once(**fake.settings(provider), max_tokens=4000)
    assert (fresh(task).status, task.attempts) == ("pending", 0)


@pytest.mark.parametrize("status", [400, 403])
def test_a_refusal_that_only_this_task_gets_is_the_tasks_fault(site, fake, provider, status):
    fake.script = [Fails(status, "Something odd."), Says("OK")]
    task = cast.parked()

    assert not site.once(**fake.settings(provider))
    assert "Something odd." in fresh(task).status_reason


@pytest.mark.parametrize(("words", "read"), [(6000, 2050), (4500, 4096)])
def test_an_answer_to_a_truncated_prompt_is_not_submitted(site, fake, provider, words, read):
    fake.script = [Says(input_tokens=read)]
    task = cast.parked(brief="clause " * words)

    assert not site.once(**fake.settings(provider))

    assert f"read only {read} tokens" in fresh(task).status_reason
    assert not Submission.objects.exists()


def test_a_prompt_that_is_by_chance_as_long_as_a_window_is_submitted(site, fake, provider):
    fake.script = [Says(input_tokens=4096), Says(input_tokens=4128)]
    cast.parked(brief="clause " * 3000)

    assert site.once(**fake.settings(provider))


def test_the_model_and_key_are_checked_before_anything_is_claimed(site, fake, provider):
    task = cast.parked()
    with pytest.raises(NodeFault, match="absent"):
        site.once(**fake.settings(provider) | {"model": "absent"})
    fake.lookup_fails = Fails(401)
    with pytest.raises(NodeFault, match="401"):
        site.once(**fake.settings(provider))
    fake.lookup_fails = Fails(503)
    with pytest.raises(PassingFault, match="503"):
        site.once(**fake.settings(provider))

    assert actions(task) == ["created"]


def test_a_node_whose_model_is_down_claims_nothing_until_it_is_back(site, fake, provider):
    def go_down(request):
        fake.lookup_fails = Fails(503)
        return fake.lookup_fails

    fake.script = [go_down, Says()]
    task = cast.parked()
    site.running(**fake.settings(provider))
    wait_for(lambda: len(fake.requests) >= 4)
    assert actions(task) == ["created", "claimed", "unclaimed"]

    fake.lookup_fails = None
    reaches(task, "submitted")


def test_a_key_goes_only_to_its_own_provider_and_follows_no_redirect(site, fake, provider, monkeypatch):
    keys = {"LOCAL_ANTHROPIC_KEY": "key-of-anthropic", "OPENAI_API_KEY": "key-of-openai"}
    for name, value in (keys | {"ANTHROPIC_API_KEY": "key-of-second-choice"}).items():
        monkeypatch.setenv(name, value)
    cast.parked()
    with FakeProvider() as elsewhere, pytest.raises(NodeFault, match="307"):
        fake.script = [lambda request: Fails(307, headers={"Location": elsewhere.url + request.path})]
        site.once(**fake.settings(provider))

    sent = {word for request in fake.requests for value in request.headers.values() for word in value.split()}
    assert {word for word in sent if word.startswith("key-of")} == {f"key-of-{provider}"} & set(keys.values())
    assert site.token not in sent
    assert not elsewhere.requests


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("Sound.\nVERDICT: APPROVE", "approve"),
        ("Cut clause 4.\nVERDICT: REJECT", "reject"),
        ("I approve, maybe.", None),
    ],
)
def test_a_review_needs_a_clear_verdict(site, fake, provider, said, outcome):
    fake.script = [Says(said)]
    task = cast.parked(kind=Kind.REVIEW)

    site.once(**fake.settings(provider))

    assert list(task.submissions.values_list("outcome", flat=True)) == ([outcome] if outcome else [])
    assert fresh(task).status == ("submitted" if outcome else "failed")
