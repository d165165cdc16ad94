"""What the check adds to an AI's turn on the real engine: with a signed draft, with many tasks, and with no gates.

Needs OPC_PYTHON. The turn is a real one that is played again, with the AI's own part left out.
"""

import argparse
import sys
import tempfile
from statistics import median

from opc_bridge.trial.llm import WORKING
from tests.benchmarks.office import report
from tests.engine.harness import org
from tests.engine.harness.company import NO_ENGINE, OPC_PYTHON, Company
from tests.engine.harness.llm import ToolCall

TARGET_MS = 2
PRELUDE = """
import asyncio, time
from opc.core.models import TaskResult, TaskStatus
from opc.engine import OPCEngine
import opc_bridge.openopc.adapter
from opc_bridge.openopc import moves, runs
from opc_bridge.openopc.patches.routing import route_turn

turns, run_task_once = {}, OPCEngine._run_task_once

async def noted(engine, task):
    turns[task.title] = engine, task
    return await run_task_once(engine, task)

OPCEngine._run_task_once = noted

async def no_ai(engine, task):
    return TaskResult(status=TaskStatus.DONE, content="Done.")

async def timed(_, settle=False, count=300):
    engine, task = turns["ITEM<C>"]
    times = []
    for _ in range(count):
        await asyncio.sleep(0.005)
        started = time.perf_counter()
        if settle:
            await moves.settle(runs.live_runs[task.metadata["delegation_run_id"]])
        else:
            assert (await route_turn(no_ai, engine, task)).content == "Done."
        times.append((time.perf_counter() - started) * 1000)
    return times
"""


def hold_in_writers_turn(company, plan):
    company.llm.plans["boss"] = plan
    company.llm.outputs["A"] = "The market is ready. " * 200
    company.llm.tools["analyst", "A"] = [ToolCall("file_write", {"path": "post.md", "content": "A draft. " * 1000})]
    for action in WORKING:
        company.llm.hold("C", action)
    company.start_engine(prelude=PRELUDE)
    company.launch()


def measure(company, **options):
    company.wait(lambda: company.llm.work_of("writer"))
    return company.command("call", function="timed", **options)()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=100_000)
    options = parser.parse_args()
    if not OPC_PYTHON:
        sys.exit(NO_ENGINE)
    signed = [org.item("A", "analyst"), org.item("B", "legal", after="A"), org.item("C", "writer", after="B")]

    with tempfile.TemporaryDirectory() as scratch, Company(scratch) as company:
        company.manage("gate", "add", "--signer", "legal", "--before", "writer")
        hold_in_writers_turn(company, signed)
        company.decide("lena", company.open_task("B"), "approve", "Fine.")
        met = [report("A gated turn, on a signed draft with a file", few := measure(company), median_under=TARGET_MS)]
        report("Settling the run after a turn", measure(company, settle=True))
        company.python(f"from tests.benchmarks.seeding import seed; seed({options.tasks})")
        met.append(report(f"The turn, with {options.tasks:,} tasks", many := measure(company), median_under=TARGET_MS))
        print(f"Many tasks against few: {median(many) / median(few):.2f}x")
    for label, has_database in (("with a shadow database", True), ("with none", False)):
        with tempfile.TemporaryDirectory() as scratch, Company(scratch) as company:
            company.write_org(org.standard_roles(legal_agent=None))
            if has_database:
                company.adduser("ada")
            hold_in_writers_turn(company, signed)
            report(f"No shadow role or gate, {label}", measure(company))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
