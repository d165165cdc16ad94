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
SIGNER, PUBLISHER, DESIGNER = "legal_counsel", "publisher", "designer"
TERMS = """\
(Simulated AI output.)

1. The subscription renews each month.
2. Customers may cancel {notice}.
3. Prices may change {warning}.

The three plans are in the attached price list."""
SAYS = {
    "terms": [
        TERMS.format(notice="with 60 days' notice", warning="at any time"),
        TERMS.format(notice="at any time", warning="only after 30 days' notice"),
    ],
    "packing": ["(Simulated AI output.) Two packers, on Tuesdays and Fridays."],
    "publish": ["(Simulated AI output.) The signed terms are on the website."],
    "delivery": ["(Simulated AI output.) Here is where the coffee subscription stands."],
}


def step(item_id: str, role: str, title: str, *after: str, shadow: bool = False, **more: Any) -> WorkItem:
    return WorkItem(item_id, title, role, Stage.WAITING, "launch", after, shadow, turn="0", **more)


PLAN = (
    step("terms", "analyst", "Draft the subscription terms"),
    step(
        "sign-off",
        SIGNER,
        "Sign off the subscription terms",
        "terms",
        shadow=True,
        assignment="Read the draft terms, and say whether we may publish them.",
        criteria=("Customers can leave easily, and hear of a price rise before it comes",),
    ),
    step("packing", "operations", "Plan the packing line"),
    step("publish", PUBLISHER, "Publish the terms", "sign-off", assignment="Put the signed terms on the website."),
    step(
        "banner",
        DESIGNER,
        "Design the launch banner",
        "packing",
        shadow=True,
        assignment="Make a banner for the launch.",
        deliverables=("An image, or a description of one",),
    ),
    step("delivery", "ceo", "Report to the owner", "publish", "banner", delivers=True),
)


def say(line: str) -> None:
    print(f"[simulated company] {line}", flush=True)


@contextmanager
def company_running(home: Path) -> Iterator[threading.Event]:
    """Yields an event that is set when the run has ended."""
    stopping, finished = threading.Event(), threading.Event()

    async def host() -> None:
        run = Run("coffee", GOAL, {item.id: item for item in PLAN}, says=SAYS, files={"terms": {"prices.csv": PRICES}})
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
