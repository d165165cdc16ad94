"""A gate holds whatever the manager plans, and whatever the org file says."""

from tests.engine.harness import org, scripts
from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.scripts import NO_SIGN_OFF, delegate, follow_up, gate, play
from tests.engine.harness.stock import OPC, StockCompany


def test_the_bridge_opens_the_sign_off_that_the_plan_lacks(company):
    """No role is a shadow role in the org file. Two must approve, with a restart in between."""
    company.write_org(org.standard_roles(legal_agent=None))
    gate(company, "writer", "--approvals", "2")
    company.llm.plans["boss"] = NO_SIGN_OFF
    company.start_engine()
    reply = company.launch()()
    task = company.open_task("C", kind="sign_off")
    assert f"/tasks/{task['id']}" in reply
    assert all(part in task["brief_md"] for part in ("AI-OUTPUT-A", "Write ITEM<C> now."))

    company.llm.outputs["A"] = "SECOND-DRAFT"
    company.decide("lena", task, "approve")
    company.decide("omar", task, "request_changes", "FIX-THE-PRICE")
    second = company.open_task("C", round=2)
    assert "FIX-THE-PRICE" in company.llm.prompts_of("analyst", "rework")
    company.decide("omar", second, "approve")
    company.wait(lambda: "waiting for" in company.events("progress")[-1]["text"])
    company.kill_engine()
    company.start_engine()
    assert not company.llm.calls_as("writer")
    company.decide("lena", second, "approve")

    company.wait_for_delivery()
    [turn] = company.llm.calls_as("writer")
    assert "Approved by omar (a person) and lena (a person) in role legal." in turn.prompt
    assert "SECOND-DRAFT" in turn.prompt
    company.wait_for_status(task, "resumed")
    assert len(company.tasks()) == 1


def test_a_planned_sign_off_serves_the_gate_but_not_for_work_that_it_never_showed(company):
    gate(company, "writer")
    plan = [org.item("A", "analyst"), org.item("B", "legal", after="A"), org.item("C", "writer", after="B")]
    company.llm.plans["boss"] = plan
    company.start_engine()
    company.launch()()
    planned = company.open_task("B", kind="sign_off")

    free = org.item("P", "writer", after="S") | scripts.BESIDE
    follow_up(company, "ANY-NEWS", delegate(org.item("S", "ops"), free))
    opened = company.open_task("P", kind="sign_off")
    assert not company.llm.calls_as("writer")

    company.decide("lena", planned, "approve")
    company.wait_for_phase("C", "approved")
    company.decide("lena", opened, "reject", "NOT-THAT-ONE")
    company.wait_for_delivery()
    assert [call.item for call in company.llm.calls_as("writer")] == ["C"]
    assert company.phase("P") == "failed"
    assert "NOT-THAT-ONE" in scripts.deliveries(company)[-1]
    assert len(company.tasks()) == 2


def test_after_a_refusal_new_work_for_the_gated_role_waits_again(company):
    gate(company, "writer")
    company.llm.plans["boss"] = org.short_plan()
    again = delegate(org.item("P", "writer") | scripts.BESIDE)
    play(company, lambda call: call.role == "boss" and "NO-WAY" in call.prompt, again, "Delegated.")
    company.start_engine()
    company.launch()()

    company.decide("lena", company.open_task("B"), "reject", "NO-WAY")

    assert "NO-WAY" in company.open_task("P", kind="sign_off")["brief_md"]
    assert not company.llm.calls_as("writer")


def test_the_owner_gets_exactly_the_delivery_that_was_signed(company):
    gate(company, "delivery")
    company.llm.plans["boss"] = NO_SIGN_OFF
    play(
        company, lambda call: "Deliver final result" in call.prompt and company.phase("C") == "approved", "FIRST-WORDS"
    )
    play(company, lambda call: "TONE-IT-DOWN" in call.prompt, "SECOND-WORDS")
    company.start_engine()
    company.launch()()
    task = company.open_task("final delivery")
    assert all(part in task["brief_md"] for part in ("AI-OUTPUT-C", "FIRST-WORDS"))

    company.decide("lena", task, "request_changes", "TONE-IT-DOWN")
    second = company.open_task("final delivery", round=2)
    assert "TONE-IT-DOWN" in company.llm.prompts_of("boss")
    company.wait(lambda: "waiting for" in company.events("progress")[-1]["text"])
    company.quit_engine()
    company.start_engine()
    assert scripts.deliveries(company) == []
    company.decide("lena", second, "approve")

    company.wait_for_delivery()
    ours, theirs = scripts.deliveries(company)[0].split("---")
    assert "Approved by lena" in ours
    assert "OUT OF DATE" not in ours
    assert "SECOND-WORDS" in theirs


def test_a_refused_delivery_is_withheld_even_if_the_top_role_answered_alone(company):
    gate(company, "delivery")
    company.llm.plans = {}
    play(company, lambda call: call.role == "boss", *["SECRET-PLAN"] * 5)
    company.start_engine()
    assert "SECRET-PLAN" not in company.launch()()

    company.decide("lena", company.open_task("final delivery"), "reject", "NOT-OURS-TO-SHARE")

    reply = company.wait(lambda: "withheld" in (text := company.events("progress")[-1]["text"]) and text)
    assert "NOT-OURS-TO-SHARE" in reply
    assert "SECRET-PLAN" not in reply


def test_a_gate_that_is_declared_in_mid_run_holds_and_its_removal_frees_the_work(company):
    company.write_org(org.standard_roles(legal_agent=None))
    company.tasks()
    company.llm.plans["boss"] = NO_SIGN_OFF
    a_may_finish = company.llm.hold("A")
    company.start_engine()
    turn = company.launch()
    company.wait(lambda: company.llm.calls_as("analyst"))

    gate_id = gate(company, "writer", "--project", "Demo")
    a_may_finish.set()
    turn()
    task = company.open_task("C")
    assert not company.llm.calls_as("writer")

    company.manage("gate", "remove", gate_id)
    company.wait_for_delivery()
    assert company.llm.work_of("writer")
    assert company.task(task)["ending"] == "withdrawn"


def test_a_signer_stays_a_shadow_role_when_its_org_file_drops_it_and_staff_hear(company):
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    company.tasks()
    company.wait(lambda: company.sql("SELECT 1 FROM shadow_tasks_orgrole WHERE held_since IS NOT NULL"))
    company.write_org(org.standard_roles(legal_agent=None))
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    company.launch()()

    assert company.open_task("B")["kind"] == "sign_off"
    assert not company.llm.calls_as("legal")
    assert company.wait(lambda: company.sql("SELECT name FROM shadow_tasks_orgrole WHERE dropped_at")) == [("legal",)]


def test_the_server_alone_notices_a_run_that_never_had_the_bridge(company):
    gate(company, "writer")
    company.tasks()
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine("--no-bridge")

    company.launch()()

    company.wait(lambda: len(company.tasks(status="cancelled")) == 2)
    alarms = {task["title"]: task for task in map(company.task, company.tasks())}
    assert "without a submission" in alarms["ITEM<B>"]["status_reason"]
    assert "that a gate requires" in alarms["ITEM<C>"]["status_reason"]


def test_the_owners_done_does_not_stand_in_for_a_sign_off(tmp_path):
    with StockCompany(tmp_path) as company:
        company.tasks()
        company.launch_with_exec()
        task_id = company.item("B")["metadata"]["task_id"]

        done = company.run(OPC, "session", "complete", task_id, "--project", "demo", check=False)

        assert "have staff waive" in " ".join((done.stdout + done.stderr).split())
        assert company.phase("B") == "awaiting_human"
        assert company.open_task("B")
