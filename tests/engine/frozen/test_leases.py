"""Restarts and crashes, after which the engine's Tasks have no credential, or a dead one."""

from opc_bridge.openopc.schema import Sql
from opc_bridge.trial import scenarios
from opc_bridge.trial.llm import WORKING
from tests.engine.harness import org
from tests.engine.harness.llm import ToolCall
from tests.engine.test_crashes import ABOUT_B, EXECUTOR, sabotage


def parts(**roles):
    return [{"role": role, "title": org.title(key), "brief": f"Write {org.title(key)}."} for key, role in roles.items()]


def with_shadow_manager(company):
    roles = org.standard_roles()
    roles[2] = org.role("legal", "boss", agent="shadow", manages=["clerk"])
    company.write_org([*roles, org.role("clerk", "legal")])
    company.llm.plans["boss"] = org.short_plan()


def with_shadow_top_role(company):
    company.write_org([org.role("boss", "owner", agent="shadow", manages=["ops"]), org.role("ops", "boss")])


def test_a_shadow_manager_delegates_reviews_and_sums_up_after_a_restart(company):
    with_shadow_manager(company)
    company.start_engine()
    company.launch()()
    company.submit(company.open_task("B"), "Go.", outcome="delegate", delegations=parts(X="clerk"))
    company.submit(company.open_task("X", kind="review"), "Cite the act.", outcome="reject")
    company.submit(company.open_task("X", kind="review"), "Good now.", outcome="approve")
    assert "Cite the act." in company.llm.prompts_of("clerk", "rework")
    summary = company.open_task("B", kind="synthesize")

    company.restart_engine()
    scenarios.check_nobody_went_ahead(company)
    scenarios.answer(company, summary)

    scenarios.check_finished(company, summary)


def test_a_verdict_and_an_answer_are_recorded_in_the_very_write_that_takes_them(company):
    """The engine dies right after each. Without its receipt, the item would pass for work that an AI had done."""
    with_shadow_manager(company)

    def answer_and_restart(task, prelude="", **fields):
        company.submit(task, "OPINION", **fields)
        company.wait(lambda: company.engine.poll() == -9)
        company.let_lease_last(seconds=0)
        company.start_engine(prelude=prelude)
        company.wait(lambda: company.task(task)["status"] != "submitted")
        assert company.task(task)["status"] == "resumed"

    company.start_engine(prelude=sabotage("before", f"{EXECUTOR}._apply_review_resolution"))
    company.launch()()
    company.submit(company.open_task("B"), "Go.", outcome="delegate", delegations=parts(X="clerk"))

    after_summary = sabotage("after", f"{EXECUTOR}._apply_done_transition", ABOUT_B)
    answer_and_restart(company.open_task("X", kind="review"), after_summary, outcome="approve")
    answer_and_restart(company.open_task("B", kind="synthesize"))

    company.wait_for_delivery()
    assert "OPINION" in company.llm.prompts_of("writer")


def test_a_cancelled_review_fails_the_work_although_its_manager_has_an_old_token(company):
    with_shadow_manager(company)
    company.start_engine()
    company.launch()()
    company.submit(company.open_task("B"), "Go.", outcome="delegate", delegations=parts(X="clerk"))
    review = company.open_task("X", kind="review")
    company.restart_engine()

    company.as_staff("cancel", review, "CANCEL-REASON")

    assert "CANCEL-REASON" in company.open_task("B", kind="synthesize")["brief_md"]
    assert company.phase("X") == "failed"
    company.wait(lambda: "engine_told" in company.actions(review))
    assert "could not" not in company.engine_log()
    scenarios.check_nobody_went_ahead(company)


def test_a_restart_under_a_shadow_top_role_offers_the_owner_only_the_real_delivery(company):
    with_shadow_top_role(company)
    company.start_engine()
    company.launch()()
    company.submit(company.open_task(kind="delegate"), "Go.", outcome="delegate", delegations=parts(M="ops"))
    company.submit(company.open_task("M", kind="review"), "Fine.", outcome="approve")
    delivery = company.open_task(kind="synthesize")

    company.restart_engine()
    assert not company.engine_sql(Sql.DELIVERIES)
    company.submit(delivery, "FINAL-PACK")

    company.wait_for_delivery()
    company.wait_for_status(delivery, "resumed")
    [card] = company.engine_sql("SELECT * FROM execution_checkpoints WHERE checkpoint_type LIKE '%delivery_feedback'")
    assert "FINAL-PACK" in card["payload"]
    assert not company.llm.calls_as("boss")


def test_a_task_that_a_crash_left_with_a_dead_token_is_resumed(company):
    """The parked item is the run's only one, so the restart halts nothing, and no halt is lifted to clear the token."""
    with_shadow_top_role(company)
    company.start_engine(prelude=sabotage("before", f"{EXECUTOR}._pending_checkpoint_task_ids"))
    company.launch()
    company.wait(lambda: company.engine.poll() == -9)
    intake = company.open_task(kind="delegate")
    company.let_lease_last(seconds=0)
    company.start_engine()

    company.submit(intake, "Go.", outcome="delegate", delegations=parts(M="ops"))

    assert "AI-OUTPUT-M" in company.open_task("M", kind="review")["brief_md"]
    company.wait_for_status(intake, "resumed")


def test_a_run_that_was_killed_while_its_halt_was_being_lifted_goes_on_once_the_lease_ends(company):
    company.llm.plans["boss"] = org.short_plan()
    gates = [company.llm.hold("C", action) for action in WORKING]
    company.start_engine()
    task = scenarios.launch_until_parked(company)
    company.restart_engine()
    scenarios.answer(company, task)
    company.wait(lambda: company.llm.work_of("writer"))
    company.kill_engine()
    for gate in gates:
        gate.set()
    company.let_lease_last(seconds=3600)

    company.start_engine()
    assert "already has a live controller" in company.say("continue")()
    assert len(company.llm.work_of("writer")) == 1
    company.let_lease_last(seconds=2)

    scenarios.check_finished(company, task, writer_turns=2)
    assert "could not resume" not in company.engine_log()


def test_a_follow_up_closes_the_delivery_review_and_its_second_sign_off_reaches_the_person(company):
    company.llm.plans["boss"] = [org.item("B", "legal")]
    company.start_engine()
    company.launch()()
    company.submit(company.open_task("B"), "FINE")
    company.wait_for_delivery()
    again = org.item("F", "legal") | {"allow_parallel_same_role": True, "non_overlap_guard": "French"}
    company.llm.tools["boss", "*"] = [ToolCall("delegate_work", {"items": [again], "planning_context": "."})]

    company.say("Have legal sign off a French version too.")()

    query = "SELECT status FROM execution_checkpoints WHERE checkpoint_type = 'company_delivery_feedback'"
    assert company.engine_sql(f"{query} ORDER BY created_at")[0] == {"status": "superseded"}
    company.submit(second := company.open_task("F"), "BIEN")
    company.wait_for_status(second, "resumed")
    assert not company.llm.calls_as("legal")
