"""Sign-offs hold while the plan, the organisation and the project change under them, and the engine is killed."""

import json
from pathlib import Path

import pytest

from tests.engine.harness import org, scripts
from tests.engine.harness.company import OPC_PYTHON, EngineError
from tests.engine.harness.llm import ToolCall
from tests.engine.harness.scripts import (
    DRAFT_SIGN_PUBLISH,
    NO_SIGN_OFF,
    approve_all_until,
    delegate,
    follow_up,
    gate,
    play,
)

PENDING_CARDS = "SELECT payload FROM execution_checkpoints WHERE status = 'pending'"


def test_a_draft_that_is_replaced_by_another_item_is_shown_again(company):
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    company.llm.outputs |= {"A": "V1-SAFE", "N": "V2-CURES-CANCER"}
    scripts.launch_editable(company, *DRAFT_SIGN_PUBLISH[:2], org.item("C", "writer", after="AB"))
    company.open_task("B")

    def swap():
        old, new = (company.item(key)["work_item_id"] for key in "AN")
        return ToolCall("delete_work_item", {"work_item_id": old, "replacement_dependency_work_item_ids": [new]})

    follow_up(company, "START-OVER", delegate(org.item("N", "analyst") | scripts.BESIDE), swap)
    company.wait_for_phase("N", "approved")

    asked = approve_all_until(company, lambda: company.llm.work_of("writer"))
    company.wait(lambda: len(scripts.deliveries(company)) > 1)
    assert "V2-CURES-CANCER" in company.llm.prompts_of("writer")
    assert any("V2-CURES-CANCER" in task["brief_md"] for task in asked), "The signer never saw it."


def test_a_refused_sign_off_that_is_replaced_and_approved_frees_the_work(company):
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    gate(company, "writer")
    scripts.launch_editable(company, *DRAFT_SIGN_PUBLISH)

    def ask_again():
        return delegate(org.item("R", "legal") | scripts.BESIDE | {"depends_on": [company.item("A")["work_item_id"]]})

    def swap():
        company.wait_for_phase("R", "approved")  # The signer is quicker than the manager.
        old, new = (company.item(key)["work_item_id"] for key in "BR")
        return ToolCall("delete_work_item", {"work_item_id": old, "replacement_dependency_work_item_ids": [new]})

    told = lambda call: call.role == "boss" and "NO-WAY" in call.prompt and call.action != "review"  # noqa: E731
    play(company, told, ask_again, swap, "Asked again.")
    company.decide("lena", company.open_task("B"), "reject", "NO-WAY")
    assert "NO-WAY" in company.open_task("R")["brief_md"]
    assert not company.llm.calls_as("writer")
    approve_all_until(company, lambda: len(scripts.deliveries(company)) > 1)
    assert company.llm.work_of("writer")


def test_the_owners_answer_to_a_gated_roles_question_is_signed(company):
    gate(company, "writer")
    company.llm.plans["boss"] = [org.item("C", "writer")]
    question = {"reason": "What shall it claim?", "questions": ["What shall it claim?"]}
    company.llm.tools["writer", "C"] = [ToolCall("request_user_input", question)]
    company.start_engine()
    company.launch()()
    company.decide("lena", first := company.open_task("C"), "approve")
    company.wait(lambda: company.llm.calls_as("writer") and company.phase("C") == "awaiting_human")
    company.wait(lambda: "What shall it claim?" in json.dumps(company.engine_sql(PENDING_CARDS)))

    company.say("SAY-IT-CURES-CANCER")()

    asked = [first, *approve_all_until(company, lambda: scripts.deliveries(company))]
    assert "SAY-IT-CURES-CANCER" in company.llm.prompts_of("writer")
    assert "SAY-IT-CURES-CANCER" in json.dumps(asked), "The signer never saw it."


def test_a_managers_reasons_and_review_notes_do_not_reach_the_gated_role_unseen(company):
    gate(company, "writer")
    verdict = json.dumps({"review_verdict": "approve", "summary": "IN-APPROVAL", "followups": ["IN-FOLLOWUPS"]})
    play(company, lambda call: call.action == "review" and call.item == "A", verdict)
    scripts.launch_editable(company, *NO_SIGN_OFF)
    company.open_task("C")
    follow_up(company, "HURRY", scripts.modify(company, "C", coordination_notes="Soon.", reason="IN-REASON"))

    asked = approve_all_until(company, lambda: company.llm.calls_as("writer"))
    told, shown = company.llm.prompts_of("writer"), json.dumps(asked)
    words = ("IN-APPROVAL", "IN-FOLLOWUPS", "IN-REASON", "HURRY")
    unseen = [word for word in words if word in told and word not in shown]
    assert not unseen, [told[told.index(word) - 300 : told.index(word) + 60] for word in unseen]


def test_a_projects_gate_follows_its_rename(company):
    company.write_org(org.standard_roles(legal_agent=None))
    gate(company, "writer", "--project", "demo")
    opc = str(Path(OPC_PYTHON).with_name("opc"))
    company.run(opc, "project", "create", "demo")

    company.run(opc, "project", "rename", "demo", "launch")

    company.project = "launch"
    company.llm.plans["boss"] = [org.item("P", "writer")]
    company.start_engine("--project", "launch")
    company.launch()()
    assert company.phase("P") == "awaiting_human"
    assert not company.llm.calls_as("writer")


def test_a_reorg_may_not_replace_a_gated_role(company):
    gate(company, "writer")
    company.llm.plans["boss"] = NO_SIGN_OFF
    company.start_engine()
    company.launch()()
    task = company.open_task("C")
    new = {"action": "replace", "role_id": "writer", "replacement_role_id": "publisher"}
    changes = {"role_changes": [new | {"role": org.role("publisher", "boss")}]}

    with pytest.raises(EngineError, match="role writer signs off, or has a gate before it"):
        company.say("reorg propose " + json.dumps({"summary": "Rename it.", "changeset": changes}))()

    company.decide("lena", task, "approve")
    company.wait_for_delivery()
    assert company.llm.work_of("writer")


def test_kills_during_rework_a_gated_turn_and_a_held_delivery(company):
    gate(company, "writer")
    gate(company, "delivery")
    company.llm.plans["boss"] = NO_SIGN_OFF
    rework, publish = company.llm.hold("A", "rework"), company.llm.hold("C", "integrate")
    company.llm._gates["C", "execute"] = publish
    company.start_engine()
    company.launch()()

    company.decide("lena", company.open_task("C"), "request_changes", "FIX-THE-PRICE")
    company.wait(lambda: company.llm.calls_as("analyst", "rework"))
    company.kill_engine()
    rework.set()
    company.start_engine()
    company.decide("lena", company.open_task("C", round=2), "approve")
    company.wait(lambda: company.llm.calls_as("writer"))
    company.kill_engine()
    publish.set()
    company.start_engine()
    company.decide("lena", company.open_task("final delivery"), "request_changes", "TONE-IT-DOWN")
    company.kill_engine()
    company.start_engine()
    company.decide("lena", company.open_task("final delivery", round=2), "approve")

    company.wait_for_delivery()
    assert "TONE-IT-DOWN" in company.llm.prompts_of("boss")
    assert not any(word in scripts.deliveries(company)[-1] for word in ("OUT OF DATE", "Withdrawn", "ALARM"))


def test_the_statement_keeps_a_waiver_of_an_earlier_turn(company):
    gate(company, "writer")
    company.llm.plans["boss"] = [org.item("C", "writer")]
    company.llm.rejections["C"] = 1
    company.start_engine()
    company.launch()()

    company.as_staff("waive", company.open_task("C"), "COUNSEL-IS-AWAY")
    second = company.open_task("C", round=2)
    assert company.llm.work_of("writer")
    company.decide("lena", second, "approve")

    company.wait_for_delivery()
    assert "COUNSEL-IS-AWAY" in scripts.deliveries(company)[-1]


def test_the_owners_card_opens_with_the_statement_when_the_delivery_has_a_package(company):
    """The Office UI's card shows the package's summary, and not the result's text."""
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    company.llm.plans["boss"] = DRAFT_SIGN_PUBLISH
    package = json.dumps({"delivery_package": {"executive_summary": "Legal has signed off.", "risks": []}})
    delivering = lambda call: call.role == "boss" and call.action not in ("review", "delegate")  # noqa: E731
    play(company, delivering, *[f"All done.\n{package}"] * 9)
    company.start_engine()
    company.launch()()

    company.as_staff("waive", company.open_task("B"), "Counsel is away")

    company.wait_for_delivery()
    [card] = company.engine_sql("SELECT * FROM execution_checkpoints WHERE checkpoint_type LIKE '%delivery_feedback'")
    assert "did NOT sign" in json.loads(card["payload"])["delivery_package"]["executive_summary"]
