"""Org, company and task modes, and several projects."""

from tests.engine.harness import org
from tests.engine.harness.llm import ToolCall


def test_company_mode(company):
    reports = [org.role("coo", "ceo", agent="Shadow"), org.role("cmo", "ceo")]
    company.write_org([org.role("ceo", "owner", manages=["coo", "cmo"]), *reports], "corporate")
    company.mode = {"mode": "company", "company_profile": "corporate"}
    company.llm.plans = {"ceo": [org.item("B", "coo"), org.item("C", "cmo", after="B")]}
    company.start_engine()
    company.launch()()

    company.submit(company.open_task("B"), "OPINION")

    company.wait_for_delivery()
    assert "OPINION" in company.llm.prompts_of("cmo")
    assert not company.llm.calls_as("coo")


def test_task_mode_across_a_restart_with_the_owner_chatting(company):
    company.mode = {"mode": "task", "preferred_agent": "shadow"}
    company.start_engine()
    reply = company.say("Review contract ITEM<T>.")()
    task = company.open_task("T")
    assert f"/tasks/{task['id']}" in reply
    assert "Your message was passed on" in company.say("OWNER-NOTE: any news?", preferred_agent=None)()
    assert "OWNER-NOTE" in company.notes(task)
    company.kill_engine()

    company.submit(task, "FIRST-OPINION")
    company.start_engine()

    company.wait_for_status(task, "resumed")
    [row] = company.engine_sql("SELECT status, result FROM tasks")
    assert row["status"] == "done"
    assert "FIRST-OPINION" in row["result"]

    assert "FIRST-OPINION" not in company.say("Review contract ITEM<T>.")()  # The engine reuses its task for this.
    second = company.open_task("T")
    assert second["id"] != task["id"]
    company.submit(second, "Not mine to judge.", outcome="decline")
    company.wait_for_status(second, "resumed")
    assert company.engine_sql("SELECT status FROM tasks") == [{"status": "failed"}]
    assert not company.llm.calls_as("assistant")


def test_runs_in_two_projects_resume_after_a_restart(company):
    company.start_engine()
    for company.project in ("demo", "other"):
        company.session = f"session-in-{company.project}"
        company.llm.plans["boss"] = org.short_plan()
        company.launch()()
    company.kill_engine()
    company.start_engine()

    for task in company.tasks():
        company.submit(task, f"OPINION-FOR-{task['opc_project_id']}")

    for company.project in ("demo", "other"):
        company.wait_for_delivery()
        assert company.item("B")["deliverable_summary"].endswith(f"OPINION-FOR-{company.project}")


def test_an_org_without_shadow_roles_runs_as_before(company):
    company.write_org(org.standard_roles(legal_agent=None))
    company.llm.plans["boss"] = org.short_plan()
    company.llm.tools["legal", "B"] = [ToolCall("file_read", {"path": "notes.txt"})]
    workspace = company.folder.with_name("app_workplace") / "demo"
    workspace.mkdir(parents=True)
    (workspace / "notes.txt").write_text("FILE-CONTENT")
    company.env["SHADOW_MAX_FILE_SIZE_MB"] = "lots"  # A bad setting is no concern of this org's.
    company.start_engine()
    company.launch()()

    company.wait_for_delivery()
    assert "FILE-CONTENT" in company.llm.prompts_of("legal")
    assert "AI-OUTPUT-B" in company.llm.prompts_of("writer")
    assert not any("shadow" in item["metadata"] for item in company.items())
    assert not company.data.exists()
