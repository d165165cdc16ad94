"""Gates on managers and on the delivery, through the owner's follow-ups, Stop and Continue."""

import json

from tests.engine.harness import org, scripts
from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.scripts import (
    DRAFT_SIGN_PUBLISH,
    approve_all_until,
    gate,
    open_tasks,
    play,
)


def test_a_gate_on_the_top_role_and_on_the_delivery(company):
    gate(company, "boss")
    gate(company, "delivery")
    company.llm.plans["boss"] = [org.item("A", "analyst")]
    company.start_engine()
    company.launch()()
    assert not company.llm.calls_as("boss")

    asked = approve_all_until(company, lambda: scripts.deliveries(company))

    assert len(asked) == 4  # Its plan, its review, its delivery turn, and the delivery.
    assert not any(word in scripts.deliveries(company)[0] for word in ("OUT OF DATE", "Withdrawn", "ALARM"))


def test_a_gate_on_a_middle_manager_and_changes_asked_at_its_review(company):
    company.write_org(
        [
            org.role("boss", "owner", manages=["ops", "legal"]),
            org.role("legal", "boss"),
            org.role("ops", "boss", manages=["clerk"]),
            org.role("clerk", "ops"),
        ]
    )
    gate(company, "ops")
    company.llm.plans = {"boss": [org.item("M", "ops")], "ops": [org.item("P", "clerk")]}
    company.start_engine()
    company.launch()()
    company.decide("lena", company.open_task("M"), "approve")
    review = company.open_task("Review")

    company.decide("lena", review, "request_changes", "FIX-THE-PRICE")

    company.wait(lambda: company.phase("P") == "failed" or company.llm.calls_as("clerk", "rework"))
    company.wait(lambda: open_tasks(company))
    company.wait(lambda: "waiting for" in company.events("progress")[-1]["text"])
    assert "FIX-THE-PRICE" in company.llm.prompts_of("clerk")


def test_a_follow_up_while_the_delivery_waits_for_its_signer(company):
    gate(company, "delivery")
    company.llm.plans["boss"] = [org.item("A", "analyst")]
    company.start_engine()
    company.launch()()
    company.open_task("final delivery")
    play(company, lambda call: call.role == "boss" and "ANY-NEWS" in call.prompt, *["SECRET-PLAN"] * 4)

    reply = company.say("ANY-NEWS")()

    assert "SECRET-PLAN" not in reply
    assert scripts.deliveries(company) == []
    assert len(open_tasks(company)) == 1
    approve_all_until(company, lambda: scripts.deliveries(company))
    assert "Approved by" in scripts.deliveries(company)[-1]


def test_a_human_top_role_with_a_delivery_gate(company):
    company.write_org(
        [
            org.role("boss", "owner", agent="shadow", manages=["analyst", "legal"]),
            org.role("analyst", "boss"),
            org.role("legal", "boss"),
        ]
    )
    gate(company, "delivery")
    company.start_engine()
    company.launch()()
    company.submit(company.open_task(kind="delegate"), "FIRST-WORDS")
    first = company.open_task("final delivery")
    assert "FIRST-WORDS" in first["brief_md"]

    company.decide("lena", first, "request_changes", "TONE-IT-DOWN")
    again = company.open_task(kind="delegate", round=2)
    assert "TONE-IT-DOWN" in json.dumps(again)
    company.submit(again, "SECOND-WORDS")
    second = company.open_task("final delivery", round=2)
    assert "SECOND-WORDS" in second["brief_md"]
    company.decide("lena", second, "approve")

    reply = company.wait(lambda: "Who signed" in (text := company.events("progress")[-1]["text"]) and text)
    assert "SECOND-WORDS" in reply
    assert not any(word in reply for word in ("OUT OF DATE", "Withdrawn", "ALARM", "FIRST-WORDS"))
    assert not open_tasks(company)


def test_stop_and_continue_at_a_gate_and_at_the_delivery(company):
    gate(company, "writer")
    gate(company, "delivery")
    company.llm.plans["boss"] = [org.item("C", "writer")]
    company.start_engine()
    company.launch()()
    for title in ("C", "final delivery"):
        task = company.open_task(title)
        company.command("stop", origin_task_id=company.item("C")["metadata"]["task_id"], session_id=company.session)()
        company.decide("lena", task, "approve")
        company.wait(lambda: company.task(task)["status_reason"] or company.task(task)["status"] == "resumed")  # noqa: B023
        company.say("continue")()

    assert not open_tasks(company)
    company.wait_for_delivery()
    assert "Approved by lena" in scripts.deliveries(company)[-1]
    assert len(company.llm.work_of("writer")) == 1


def test_a_chain_of_sign_offs_and_two_gates(company):
    company.write_org(org.standard_roles())
    gate(company, "writer")
    company.manage("gate", "add", "--signer", "ops", "--before", "writer", "--python", OPC_PYTHON)
    plan = [*DRAFT_SIGN_PUBLISH[:2], org.item("F", "ops", after="B"), org.item("C", "writer", after="F")]
    company.llm.plans["boss"] = plan
    company.start_engine()
    company.launch()()
    company.decide("lena", company.open_task("B"), "approve")
    company.llm.outputs["A"] = "SECOND-DRAFT"

    company.decide("omar", company.open_task("F"), "request_changes", "FIX-THE-PRICE")

    asked = approve_all_until(company, lambda: scripts.deliveries(company))
    assert [(task["title"], "SECOND-DRAFT" in task["brief_md"]) for task in asked] == [
        ("ITEM<B>", True),
        ("ITEM<F>", True),
    ]
    assert "OUT OF DATE" not in scripts.deliveries(company)[0]


def test_rounds_that_were_all_approved_do_not_stop_for_staff(company):
    company.env["SHADOW_MAX_ROUNDS"] = "2"
    gate(company, "delivery")
    company.llm.plans["boss"] = [org.item("A", "analyst")]
    company.start_engine()
    company.launch()()
    for number in (1, 2):
        company.decide("lena", task := company.open_task("final delivery", round=number), "approve")
        company.wait(lambda: len(scripts.deliveries(company)) >= number)  # noqa: B023
        company.wait_for_status(task, "resumed")
        company.say(f"Question {number}?")()

    assert company.task(task)["status"] != "failed", company.task(task)["status_reason"]


def test_the_delivery_gate_holds_while_other_work_is_open(company):
    gate(company, "delivery")
    company.write_org([*org.standard_roles()[:4], org.role("ops", "boss", agent="shadow")])
    company.llm.plans["boss"] = [org.item("B", "legal"), org.item("E", "ops")]
    company.start_engine()
    company.launch()()
    play(company, lambda call: call.role == "boss" and call.action != "review", *["SECRET-PLAN"] * 12)
    company.decide("lena", task := company.open_task("B"), "reject", "NO-WAY")
    company.wait_for_status(task, "resumed")

    reply = company.say("Give me what you have.")()

    assert "SECRET-PLAN" not in reply + "".join(scripts.deliveries(company))


def test_the_corporate_org_with_a_signer_from_outside_it(company):
    company.write_org(
        [org.role("ceo", "owner", manages=["coo", "cmo"]), org.role("coo", "ceo"), org.role("cmo", "ceo")], "corporate"
    )
    company.mode = {"mode": "company", "company_profile": "corporate"}
    gate(company, "cmo")
    gate(company, "delivery")
    company.llm.plans = {"ceo": [org.item("C", "cmo")]}
    company.start_engine()
    company.launch()()
    assert not company.llm.calls_as("cmo")

    asked = approve_all_until(company, lambda: scripts.deliveries(company))

    assert len(asked) == 2
