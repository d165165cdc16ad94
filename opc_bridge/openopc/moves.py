"""Gives items another turn, through the engine's own code: those that are parked, and those that are sent back."""

from __future__ import annotations

import logging
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from opc_bridge.openopc import items
from opc_bridge.openopc.lease_errors import LeaseLost, as_ordinary_errors
from opc_bridge.openopc.patching import ENGINE, STORE, patches
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import LiveRun
from opc_bridge.openopc.schema import CLAIM_KEYS, ItemKey, Phase
from opc_bridge.tasks import threads

if TYPE_CHECKING:
    from opc_bridge.tasks.settling import Steps

logger = logging.getLogger(__name__)
patches.calls(f"{ENGINE}._release_work_item_human_wait", f"{STORE}.reopen_approved_delegation_work_item_for_rework")


async def release(run: LiveRun, task_id: str) -> bool:
    """False if it is not parked, or its last turn is still being written up."""
    store = run.engine.store
    task = await store.get_task(task_id)
    if task is None or task_id in run.roles_in_turn or not await items.parked_item_of(store, task):
        return False
    # On 1.0 a hook can fail after the release is committed. Whatever did not take effect is offered again.
    with suppress(LeaseLost), as_ordinary_errors():
        await run.engine._release_work_item_human_wait(task, reason="shadow_reply")
    run.wake.set()
    return True


async def settle(run: LiveRun) -> None:
    """If this fails, what is held stays held, and a sweep starts the run again."""
    try:
        await threads.open_database()
        from opc_bridge.tasks import settling

        async with run.settling:
            await settling.settle(records_of(run.engine.opc_home), run.ref, partial(_take_steps, run))
    except Exception as error:
        logger.warning("OpenOPC Shadow could not check what a run waits for, and will try again: %s", error)


async def _take_steps(run: LiveRun, steps: Steps) -> None:
    for item_id, feedback in steps.reopen.items():
        with suppress(LeaseLost), as_ordinary_errors():
            await _reopen(run, item_id, feedback)
    for item in steps.release:
        await release(run, item.task_id)
    run.wake.set()


async def _reopen(run: LiveRun, item_id: str, feedback: str) -> None:
    store = run.engine.store
    item = await store.get_delegation_work_item(item_id)
    rework = {ItemKey.REJECTION: feedback, ItemKey.REJECTIONS: (item.metadata.get(ItemKey.REJECTIONS) or 0) + 1}
    changes = {"metadata_updates": rework if feedback else {}, "metadata_unset": [ItemKey.VERDICT, *CLAIM_KEYS]}
    if item.phase.value == Phase.APPROVED:
        await store.reopen_approved_delegation_work_item_for_rework(item_id, **changes)
    elif items.view(item).has_draft:
        await store.update_delegation_work_item(item_id, **changes)
