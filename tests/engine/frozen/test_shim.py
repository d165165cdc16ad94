"""The shim itself: the engine still works under it, and it refuses what 1.0 refuses. The bridge is off."""

import pytest

from tests.engine.harness import org
from tests.engine.harness.company import EngineError

METHODS = {
    "append_delegated_work_items_atomically",
    "execute_company_controller_authoritative_command",
    "save_unclaimed_runtime_task_projection_for_company_controller",
    "transition_claimed_work_item_and_task_for_controller",
    "update_delegation_work_item_dependency_frontier_for_controller",
}
PRELUDE = f"""
from opc.database.store import OPCStore
used = set()

def spy(name, method):
    setattr(OPCStore, name, lambda *args, **kwargs: used.add(name) or method(*args, **kwargs))

for name in {METHODS}:
    spy(name, getattr(OPCStore, name))

async def methods_used(engine):
    return sorted(used)

async def save_task(engine, task_id):
    await engine.store.save_task(await engine.store.get_task(task_id))

async def move(engine, item_id, phase):
    await engine.store.update_delegation_work_item(item_id, phase=phase)

async def dispatch(engine, session):
    plan, tasks = await engine._load_company_runtime_snapshot(session)
    return await engine._execute_company_mode(tasks, plan)
"""


def test_an_all_ai_company_delivers_through_the_fenced_writes(company):
    roles = org.standard_roles(legal_agent=None)
    roles[2] = org.role("legal", "boss", manages=["clerk"])
    company.write_org([*roles, org.role("clerk", "legal")])
    company.llm.plans = {"boss": org.short_plan(), "legal": [org.item("X", "clerk")]}
    company.llm.rejections["X"] = 1
    x_may_finish = company.llm.hold("X")
    company.start_engine("--no-bridge", prelude=PRELUDE)
    turn = company.launch()

    company.wait(lambda: company.llm.calls_as("clerk"))
    with pytest.raises(EngineError, match="ControllerBusy"):
        company.command("call", function="dispatch", session=company.session)()
    x_may_finish.set()
    turn()

    company.wait_for_delivery()
    assert [company.phase(key) for key in "BCX"] == ["approved"] * 3
    assert set(company.command("call", function="methods_used")()) == METHODS
    assert "LeaseLost" not in company.engine_log()

    [delivery] = [item for item in company.items() if item["phase"] == "awaiting_human"]
    with pytest.raises(EngineError, match="LeaseLost"):
        company.command("call", function="save_task", task_id=delivery["metadata"]["task_id"])()
    company.command("call", function="move", item_id=delivery["work_item_id"], phase="approved")()
    with pytest.raises(EngineError, match=r"takeover found .* approved, and its Task awaiting_human"):
        company.command("call", function="dispatch", session=company.session)()
