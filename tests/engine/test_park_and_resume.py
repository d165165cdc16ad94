"""The main job: A -> B (shadow) -> C, with D on its own."""

import re
from pathlib import Path

import pytest

from tests.engine.harness.company import GOAL
from tests.engine.harness.llm import ToolCall

OPINION = "We may publish, once clause 4 is cut."


def assert_only_b_waits(company):
    assert [company.phase(key) for key in "ABCD"] == ["approved", "awaiting_human", "waiting_dependencies", "approved"]
    assert not company.llm.calls_as("writer")
    assert not company.llm.calls_as("legal")


def assert_c_ran_with_the_answer(company, task):
    company.wait_for_delivery()
    [call] = company.llm.calls_as("writer", "integrate")
    assert OPINION in call.prompt
    assert "Delivered by ada (a person) in role legal." in call.prompt
    assert Path(re.search(r"File: (.*意见\.md)", call.prompt)[1]).read_bytes() == b"Cut clause 4."
    assert not company.llm.calls_as("legal")
    company.wait_for_status(task, "resumed")
    assert company.actions(task).count("resumed") == 1
    assert [(row["id"], row["round"]) for row in company.tasks()] == [(task["id"], 1)]


@pytest.mark.parametrize("server", ["embedded", "sidecar"])
def test_work_parks_and_the_run_resumes_with_the_deliverable(company, server):
    company.start_engine(*["--embed-server"] * (server == "embedded"))
    company.launch()()
    assert_only_b_waits(company)

    task = company.open_task("B")
    company.submit(task, OPINION, files=[("意见.md", b"Cut clause 4.")])

    assert_c_ran_with_the_answer(company, task)
    company.quit_engine()


@pytest.mark.parametrize("server", ["embedded", "sidecar"])
def test_a_submission_made_after_the_engine_was_killed_resumes_the_run(company, server):
    flags = ["--embed-server"] * (server == "embedded")
    company.start_engine(*flags)
    company.launch()()
    company.kill_engine()
    company.url = None  # An embedded server died with the engine, so a sidecar takes the submission.

    task = company.open_task("B")
    company.submit(task, OPINION, files=[("意见.md", b"Cut clause 4.")])
    assert_only_b_waits(company)
    company.start_engine(*flags)

    assert_c_ran_with_the_answer(company, task)


def test_the_brief_has_the_assignment_and_all_upstream_work_and_long_text_goes_on_whole(company, tmp_path):
    (tmp_path / "secret.txt").write_text("Not for the role.")
    long_analysis = f"Analysis. {'Figures. ' * 1000}Also see {tmp_path}/secret.txt. END-OF-ANALYSIS"
    company.llm.outputs["A"] = long_analysis
    company.llm.tools["analyst", "A"] = [
        ToolCall("file_write", {"path": name, "content": f"In {name}"}) for name in ("prices.csv", "notes/terms.md")
    ]
    company.llm.tools["ops", "D"] = [ToolCall("file_read", {"path": str(company.data / "shadow.secret")})]
    company.start_engine()
    company.launch()()  # To verify A's files, the engine copies its working folder, which holds the shadow database.

    task = company.open_task("B")
    company.wait(lambda: "terms.md" in company.task(task)["brief_md"])
    brief = company.task(task)["brief_md"]
    for part in (GOAL, "Write ITEM<B> now.", "- Memo B", "- Criterion B", long_analysis):
        assert part in brief
    assert "AI-OUTPUT-D" not in brief
    assert "belongs to OpenOPC Shadow" in company.llm.prompts_of("ops")
    assert "Workspace root" not in brief
    links = re.findall(r"\[(.+)\]\(/api/v1(\S+)\)", brief)
    downloads = {name: company.api.get(path).text for name, path in links}
    assert downloads == {"prices.csv": "In prices.csv", "terms.md": "In notes/terms.md"}
    assert {"title": "ITEM<C>", "role": "writer"} in task["dependants"]

    long_opinion = f"Opinion. {'Reasons. ' * 2000}END-OF-OPINION"
    company.submit(task, long_opinion)
    company.wait_for_delivery()
    assert long_opinion in company.llm.prompts_of("writer", "integrate")
