"""A worker holds role B of a real engine run."""

import json

import pytest

from tests.engine.harness.llm import ToolCall
from tests.shadow_tasks.worker import real_model
from tests.shadow_tasks.worker.fake_provider import MODEL, FakeProvider
from tests.shadow_tasks.worker.processes import WORKER


@pytest.fixture
def fake():
    with FakeProvider() as fake:
        yield fake


def run_with_worker(company, host, model):
    """Checks that C builds on the answer, and is told that a machine wrote it."""
    company.adduser("gpu1", "--machine", "--role", "legal")
    company.env["SHADOW_WORKER_TOKEN"] = company.manage("token", "issue", "gpu1").stdout.strip()
    company.env |= {"OLLAMA_HOST": host, "SHADOW_WORKER_STATE_DIR": str(company.folder / "state")}
    flags = ["--role", "legal", "--provider", "ollama", "--model", model, "--max-tokens", "2000"]
    worker = company.start(*WORKER, "--server-url", company.serve(), *flags)
    company.start_engine()
    company.launch()()

    company.wait(lambda: "Submitted" in worker.output() or "ERROR" in worker.output())
    assert "ERROR" not in worker.output()
    company.wait_for_delivery()

    [(text, provenance)] = company.sql("SELECT text, provenance FROM shadow_tasks_submission")
    [call] = company.llm.calls_as("writer", "integrate")
    assert text in call.prompt
    assert "gpu1 (a machine" in call.prompt and model in call.prompt
    assert json.loads(provenance)["model"] == model
    assert not company.llm.calls_as("legal")


def test_a_worker_reads_the_engines_work_and_files_and_the_run_goes_on_with_its_answer(company, fake):
    company.llm.outputs["A"] = "Prices are rising."
    company.llm.tools["analyst", "A"] = [ToolCall("file_write", {"path": "prices.csv", "content": "tea,4"})]

    run_with_worker(company, fake.url, MODEL)

    [chat] = fake.chats
    assert all(part in chat.prompt for part in ["Criterion B", "Prices are rising.", "tea,4"])


@real_model.needs_model
def test_a_real_model_holds_a_role(company):
    run_with_worker(company, real_model.HOST, real_model.MODEL)
