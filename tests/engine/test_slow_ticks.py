"""A shadow role's turn can start and end while the dispatcher, in mid-tick, holds older copies of the run's tasks."""

from opc_bridge.trial import scenarios
from tests.engine.harness import org

EACH_TURN_ENDS_IN_MID_TICK = """
import asyncio
from opc.layer2_organization.company_mode import CompanyWorkItemExecutor as Executor

play, step_of_tick, turns, ticks = Executor._run_claimed_work_item, Executor._reconcile_role_serial_queues, [], []

async def play_in_mid_tick(executor, session, task, *args):
    if task.assigned_to != "legal":
        return await play(executor, session, task, *args)
    turns.append(task)
    while not ticks:
        executor._dispatcher_wake.set()
        await asyncio.sleep(0.01)
    try:
        return await play(executor, session, task, *args)
    finally:
        turns.clear()

async def wait_for_turn(executor, items):
    while turns:
        ticks.append(True)
        await asyncio.sleep(0.01)
    ticks.clear()
    return await step_of_tick(executor, items)

Executor._run_claimed_work_item, Executor._reconcile_role_serial_queues = play_in_mid_tick, wait_for_turn
"""


def test_a_park_and_an_answer_outlast_the_tick_that_they_fall_in(company):
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine(prelude=EACH_TURN_ENDS_IN_MID_TICK)
    task = scenarios.launch_until_parked(company)

    scenarios.answer(company, task)

    scenarios.check_finished(company, task)
    [row] = company.engine_sql("SELECT result FROM tasks WHERE id = ?", company.item("B")["metadata"]["task_id"])
    assert scenarios.OPINION in row["result"]
