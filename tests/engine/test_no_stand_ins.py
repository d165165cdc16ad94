"""Nothing but a submission answers for a shadow role, and nobody gets round one unnoticed."""

import pytest

from opc_bridge.openopc.database import EngineDatabase
from tests.engine.harness import org
from tests.engine.harness.company import GOAL, EngineError
from tests.engine.harness.llm import ToolCall

LOSE_A_FUNCTION = """
from opc.layer2_organization.company_mode import CompanyWorkItemExecutor
del CompanyWorkItemExecutor._finalize_review_work_item
"""


def test_an_ai_manager_cannot_get_round_a_sign_off(company):
    """M is a manager's item, whose part P is for the shadow role too. F has yet to park."""
    roles = org.standard_roles()
    roles[4] = org.role("ops", "boss", manages=["auditor"])
    company.write_org([*roles, org.role("auditor", "ops", agent="shadow")])
    later = [
        org.item("E", "analyst", after="C"),
        org.item("F", "legal", after="E"),
        org.item("S", "analyst", after="B"),
    ]
    company.llm.plans = {"boss": [*org.short_plan(), *later, org.item("M", "ops")], "ops": [org.item("P", "auditor")]}
    company.start_engine()
    company.launch()()
    ids = {key: company.item(key)["work_item_id"] for key in "BCEFMS"}
    b_task = company.item("B")["metadata"]["task_id"]

    def reassign(task_id):
        return {"task_adjustments": [{"action": "reassign", "task_id": task_id, "new_role_id": "writer"}]}

    attempts = {
        "delete it": ("delete_work_item", {"work_item_id": ids["B"]}),
        "delete its parent": ("delete_work_item", {"work_item_id": ids["M"]}),
        "delete it before it parks": ("delete_work_item", {"work_item_id": ids["F"]}),
        "delete the item between": ("delete_work_item", {"work_item_id": ids["C"]}),
        "drop the dependency": ("modify_work_item", {"work_item_id": ids["C"], "depends_on": []}),
        "drop it further down": ("modify_work_item", {"work_item_id": ids["E"], "depends_on": []}),
        "make it housekeeping": ("modify_work_item", {"work_item_id": ids["B"], "work_kind": "self_evolution"}),
        "reassign it": ("propose_task_adjustment", {"summary": "Faster", "changeset": reassign(b_task)}),
        "reassign everything": ("propose_task_adjustment", {"summary": "Faster", "changeset": reassign("")}),
    }
    before = company.items()
    for attempt, (tool, arguments) in attempts.items():
        refusal = company.as_top_manager(tool, **arguments).get("error", "")
        assert "would get round" in refusal, attempt
        assert "staff waive" in refusal
    assert company.items() == before
    assert company.engine_sql("SELECT assigned_to FROM tasks WHERE id = ?", b_task) == [{"assigned_to": "legal"}]
    assert company.as_top_manager("delete_work_item", work_item_id=ids["S"])["success"], "this one frees nothing"

    company.submit(company.open_task("B"), "OPINION")
    company.open_task("F")
    assert "OPINION" in company.llm.prompts_of("writer")


def test_no_kind_of_work_answers_for_the_role_or_runs_past_a_decline(company):
    """Left alone, the engine starts summaries and deliveries over failed inputs, and self-evolution needs nobody."""
    company.llm.plans["boss"] = [
        org.item("B", "legal") | {"work_kind": "review"},
        org.item("C", "writer", after="B") | {"work_kind": "synthesize"},
        org.item("G", "writer", after="C") | {"work_kind": "deliver"},
        org.item("E", "legal") | {"work_kind": "self_evolution"},
        org.item("F", "ops", after="E") | {"work_kind": "synthesize"},
    ]
    company.start_engine()
    company.launch()()
    assert [company.phase(key) for key in "EF"] == ["awaiting_human", "waiting_dependencies"]

    company.submit(company.open_task("B"), "NO-WAY", outcome="decline")
    company.submit(company.open_task("E"), "OPINION")

    company.wait_for_delivery()
    assert not company.llm.calls_as("writer")
    assert "NO-WAY" in company.llm.prompts_of("boss")
    assert "OPINION" in company.llm.prompts_of("ops")

    [card] = company.engine_sql("SELECT * FROM execution_checkpoints WHERE checkpoint_type LIKE '%delivery_feedback'")
    evolve = ToolCall("delegate_work", {"items": [org.item("Z", "legal")], "planning_context": "Reflect."})
    company.llm.tools["boss", "*"] = [evolve]
    answer = {"response_to_checkpoint_id": card["checkpoint_id"], "checkpoint_reply_kind": "approve"}
    company.say("approve", message_metadata=answer)()
    assert company.phase("Z") == "approved"
    assert len(company.tasks()) == 2, "real self-evolution reached a person"
    assert EngineDatabase(company.home / "projects/demo/tasks.db").survey().bypassed == [], "a false alarm"


def test_an_answer_under_review_does_not_sign_off_an_edited_assignment(company):
    company.llm.plans["boss"] = org.short_plan()
    review_may_end = company.llm.hold("B", "review")
    company.start_engine()
    company.launch()()
    company.submit(company.open_task("B"), "FINE-FOR-FRANCE")
    company.wait(lambda: company.llm.calls_as("boss", "review"))

    edit = {"work_item_id": company.item("B")["work_item_id"], "task_brief": "Write ITEM<B> for Spain."}
    assert company.as_top_manager("modify_work_item", **edit, reset_to_ready=False)["success"]
    review_may_end.set()

    edited = company.open_task("B", round=2)
    assert "for Spain" in edited["brief_md"]
    assert not company.llm.calls_as("writer")
    company.submit(edited, "FINE-FOR-SPAIN")
    company.wait_for_delivery()
    assert "FINE-FOR-SPAIN" in company.llm.prompts_of("writer")


def test_staff_cancel_fails_the_item_and_a_waiver_frees_its_dependants(company):
    company.llm.plans["boss"] = [*org.short_plan(), org.item("E", "legal"), org.item("F", "ops", after="E")]
    company.start_engine()
    company.launch()()
    b, e = company.open_task("B"), company.open_task("E")

    company.as_staff("cancel", b, "CANCEL-REASON")
    company.as_staff("waive", e, "WAIVE-REASON")

    company.wait_for_delivery()
    assert [company.phase(key) for key in "BEF"] == ["failed", "approved", "approved"]
    assert not company.llm.calls_as("writer")
    assert not company.llm.calls_as("legal")
    assert "CANCEL-REASON" in company.llm.prompts_of("boss")
    assert "Role legal did NOT sign it off. Reason: WAIVE-REASON" in company.llm.prompts_of("ops")
    company.wait(lambda: all("engine_told" in company.actions(task) for task in (b, e)))
    assert company.actions(e) == ["created", "waived", "engine_told"]


def test_a_cancelled_review_fails_the_work_and_a_waived_one_passes_it(company):
    reports = [org.role(name, "boss") for name in ("analyst", "ops")]
    company.write_org([org.role("boss", "owner", agent="shadow", manages=["analyst", "ops"]), *reports])
    company.start_engine()
    company.launch()()
    parts = [
        {"role": role, "title": org.title(key), "brief": "Write."} for key, role in (("A", "analyst"), ("D", "ops"))
    ]
    company.submit(company.open_task(kind="delegate"), "Go.", outcome="delegate", delegations=parts)
    reviews = [company.open_task(key, kind="review") for key in "AD"]

    company.as_staff("cancel", reviews[0], "CANCEL-REASON")
    company.as_staff("waive", reviews[1], "WAIVE-REASON")

    delivery = company.open_task(kind="synthesize")
    assert [company.phase(key) for key in "AD"] == ["failed", "approved"]
    assert "(failed)" in delivery["brief_md"]
    assert "CANCEL-REASON" in delivery["brief_md"]
    assert len(company.tasks()) == 4


def test_no_llm_speaks_for_the_role_in_a_meeting(company):
    reports = [org.role("coo", "ceo", agent="shadow"), org.role("cmo", "ceo")]
    company.write_org([org.role("ceo", "owner", manages=["coo", "cmo"]), *reports], "corporate")
    company.start_engine()

    transcript = company.command("meeting", participants=["coo", "cmo"])()

    said = {entry["agent"]: entry["content"] for entry in reversed(transcript)}
    assert "AI-OUTPUT" in said["cmo"]
    assert "abstain" in said["coo"]
    assert not company.llm.calls_as("coo")


def test_work_done_by_an_engine_without_the_bridge_raises_an_alarm(company):
    company.llm.plans["boss"] = [org.item("B", "legal"), org.item("E", "legal", after="B") | {"work_kind": "report"}]
    company.start_engine()
    company.launch()()
    task = company.open_task("B")
    company.kill_engine()

    company.start_engine("--no-bridge")
    company.say("continue")()
    [card] = company.engine_sql("SELECT checkpoint_id FROM execution_checkpoints WHERE status = 'pending'")
    company.say("Just do it.", message_metadata={"response_to_checkpoint_id": card["checkpoint_id"]})()
    assert company.llm.calls_as("legal")
    company.kill_engine()
    company.start_engine()

    company.wait(lambda: len(company.tasks(status="cancelled")) == 2)
    for alarm in company.tasks():  # E never parked, and has a task only for its alarm.
        assert company.actions(alarm)[-1] == "bypassed"
    assert "without a submission" in company.task(task)["status_reason"]


def test_an_item_that_the_engine_cancels_is_withdrawn_and_the_draft_kept(company):
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    company.launch()()
    task = company.open_task("B")
    company.api.post(f"/tasks/{task['id']}/claim").raise_for_status()
    company.api.put(f"/tasks/{task['id']}/draft", json={"text": "MY-DRAFT"}).raise_for_status()

    company.command("cancel", item_id=company.item("B")["work_item_id"], reason="The launch is off.")()

    assert "The launch is off." in company.wait_for_status(task, "cancelled")["status_reason"]
    assert company.actions(task)[-1] == "withdrawn"
    assert company.sql("SELECT text FROM shadow_tasks_draft") == [("MY-DRAFT",)]


def test_roles_named_in_the_file_that_the_engine_ignores_are_honoured_or_explained(company):
    company.write_org(org.standard_roles(legal_agent=None))
    roles = {name: {"title": "Counsel", "preferred_external_agent": " Shadow "} for name in ("legal", "legal_counsel")}
    company.write_config("company_orgs/company_config.yaml", {"roles": roles})
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    company.launch()()

    assert company.phase("B") == "awaiting_human"
    assert not company.llm.calls_as("legal")
    [warning] = [event["text"] for event in company.events("progress") if "legal_counsel" in event["text"]]
    assert "no such role" in warning
    assert "- id: legal_counsel" in warning


def test_an_engine_that_lacks_a_required_function_refuses_shadow_roles_only(company):
    company.write_org(org.standard_roles(legal_agent=None), "plain")
    company.env["SHADOW_AUTOLOAD"] = "0"  # Or the patches would go in before the prelude has removed one.
    company.start_engine(prelude=LOSE_A_FUNCTION)

    for options in ({}, {"mode": "task", "preferred_agent": "shadow"}):
        with pytest.raises(EngineError, match=r"lacks .*_finalize_review_work_item"):
            company.say(GOAL, **options)()
    assert not company.llm.calls

    assert company.say("Write ITEM<T>.", mode="task")().startswith("AI-OUTPUT-T")
    company.session = "another"
    assert "staffing" in company.say(GOAL, org_id="plain")().lower()
    assert not company.data.exists()
