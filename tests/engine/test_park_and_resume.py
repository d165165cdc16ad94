"""The main job: the trial's scenarios, and what the trial leaves out."""

import re
from functools import partial

import pytest

from opc_bridge.trial import scenarios
from tests.engine.harness.company import GOAL
from tests.engine.harness.llm import ToolCall


@pytest.mark.parametrize("scenario", scenarios.SCENARIOS.values(), ids=lambda scenario: scenario.__name__)
def test_the_trials_scenario(company, scenario):
    scenario(company)

    for task in company.tasks():
        assert company.actions(task).count("resumed") == task["round"]


def test_a_server_inside_the_engines_process_serves_as_well(company):
    company.start_engine = partial(company.start_engine, "--embed-server")

    scenarios.park_and_answer(company)

    assert company.server is None


def test_a_submission_made_after_an_engine_and_its_embedded_server_were_killed_resumes_the_run(company):
    company.start_engine("--embed-server")
    company.launch()()
    company.kill_engine()
    company.url = None  # So a sidecar takes the submission.

    task = company.open_task("B")
    scenarios.answer(company, task)
    scenarios.check_waiting(company)
    company.start_engine("--embed-server")

    scenarios.check_finished(company, task)
    assert company.actions(task).count("resumed") == 1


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
