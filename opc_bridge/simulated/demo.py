"""The demo's company, which launches a coffee subscription."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from opc_bridge.contract import WorkItem
from opc_bridge.resume.service import ResumeService
from opc_bridge.simulated.driver import SimulatedDriver, is_over
from opc_bridge.simulated.records import Run, SimulatedRecords
from shadow_tasks.signoffs.plan import Stage

GOAL = "Launch a monthly coffee subscription by the first of March.\n\n*This company is simulated.*"
PRICES = b"plan,bags,price_eur\nSolo,1,14\nDuo,2,26\nOffice,6,69\n"


def step(item_id: str, role: str, title: str, *after: str, says: str = "", **brief: Any) -> WorkItem:
    """An AI role's item has what it `says`. A shadow role's has its brief."""
    output = says and f"(Simulated AI output.)\n\n{says}"
    return WorkItem(item_id, title, role, Stage.WAITING, "", after, after, not says, turn="0", output=output, **brief)


PLAN = (
    step(
        "terms",
        "analyst",
        "Draft the subscription terms",
        says="1. The subscription renews each month.\n2. Customers may cancel with **60 days'** notice.\n"
        "3. Prices may change at any time.\n\nThe three plans are in the attached price list.",
    ),
    step(
        "sign-off",
        "legal_counsel",
        "Sign off the subscription terms",
        "terms",
        assignment="Read the draft terms, and say whether we may publish them.",
        deliverables=("A short opinion, with the wording of any change",),
        criteria=("Covers the notice period and price changes",),
    ),
    step("packing", "operations", "Plan the packing line", says="Two packers, on Tuesdays and Fridays."),
    step("announcement", "writer", "Write the announcement", "sign-off", says="Fresh coffee, every month."),
    step(
        "banner",
        "designer",
        "Design the launch banner",
        "announcement",
        assignment="Make a banner for the announcement.",
        deliverables=("An image, or a description of one",),
    ),
)
SHADOW_ROLES = [item.role for item in PLAN if item.is_shadow]


def say(line: str) -> None:
    print(f"[simulated company] {line}", flush=True)


@contextmanager
def company_running(home: Path) -> Iterator[threading.Event]:
    """Yields an event that is set when the run has ended."""
    stopping, finished = threading.Event(), threading.Event()

    async def host() -> None:
        run = Run("coffee", GOAL, {item.id: item for item in PLAN}, files={"terms": {"prices.csv": PRICES}})
        driver = SimulatedDriver(SimulatedRecords(home), say)
        say(f"Goal: {GOAL.splitlines()[0]}")
        await driver.dispatch(run)
        service = ResumeService(driver)
        while not stopping.is_set():
            if is_over(run):
                finished.set()
            await asyncio.sleep(0.1)
        await service.stop()

    thread = threading.Thread(target=lambda: asyncio.run(host()), name="shadow-demo", daemon=True)
    thread.start()
    try:
        yield finished
    finally:
        stopping.set()
        thread.join()
