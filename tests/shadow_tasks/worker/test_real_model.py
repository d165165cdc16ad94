"""All three providers against a real Ollama."""

import pytest

from shadow_tasks.models import Submission
from shadow_tasks.worker import NodeFault
from shadow_tasks.worker.providers.ollama import ollama_address
from tests.shadow_tasks.worker.fake_provider import PROVIDERS
from tests.shadow_tasks.worker.readings import fresh, only_submission
from tests.shadow_tasks.worker.real_model import HOST, MODEL, needs_model
from tests.support import cast

pytestmark = [needs_model, pytest.mark.parametrize("provider", PROVIDERS)]


def real(provider, **settings):
    base = ollama_address(HOST) + ("/v1" if provider == "openai" else "")
    return {"provider": provider, "model": MODEL, "api_base": base, **settings}


def test_a_real_answer_is_submitted_with_its_provenance(site, provider):
    task = cast.parked(title="Geography", brief="In one sentence: what is the capital of France?")

    assert site.once(**real(provider, max_tokens=1000)), fresh(task).status_reason

    submission = only_submission(task)
    assert "Paris" in submission.text
    assert (submission.provenance["provider"], submission.provenance["model"]) == (provider, MODEL)
    assert submission.provenance["input_tokens"] > 50 and submission.provenance["output_tokens"] > 0


def test_a_real_length_stop_is_not_submitted(site, provider):
    task = cast.parked(brief="Describe Paris at length.")

    assert not site.once(**real(provider, max_tokens=3))

    assert "cut off" in fresh(task).status_reason
    assert not Submission.objects.exists()


def test_a_brief_that_overflows_the_real_window_is_not_submitted(site, provider):
    task = cast.parked(brief="apple tree " * 6000 + "\n\nIn one sentence: what is the capital of France?")

    assert not site.once(**real(provider, context_window=512, max_tokens=200, stall_timeout=500))

    assert "context" in fresh(task).status_reason
    assert not Submission.objects.exists()


def test_a_model_that_the_real_server_lacks_stops_the_start(site, provider):
    with pytest.raises(NodeFault, match="Cannot use the model absent"):
        site.once(**real(provider, model="absent"))
