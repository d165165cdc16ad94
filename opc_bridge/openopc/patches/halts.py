"""Keeps parked items right when a run is stopped, restarted or continued."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import ENGINE, patches
from opc_bridge.openopc.schema import Checkpoint


@patches.wrap(f"{ENGINE}.suspend_company_runtime", "Tells the owner's Stop from a crash after a restart.")
async def remember_stop(original: Any, engine: Any, **kwargs: Any) -> Any:
    stopped, asked = await original(engine, **kwargs), kwargs.get("checkpoint_type", Checkpoint.STOPPED)
    # The engine keeps a restart's checkpoint in place of the Stop, and the bridge continues from those.
    if stopped and asked == Checkpoint.STOPPED != stopped["checkpoint_type"]:
        checkpoint = await engine.get_active_company_runtime_suspend_checkpoint(stopped["session_id"])
        checkpoint.payload = {**checkpoint.payload, Checkpoint.OWNER_STOPPED: True}
        await engine.store.save_execution_checkpoint(checkpoint)
    return stopped


@patches.wrap(
    f"{ENGINE}._prepare_company_runtime_tasks_for_resume",
    "Keeps a run that is continued for the second time from putting an answered item back to waiting.",
)
async def keep_phases(original: Any, engine: Any, tasks: list[Any], payload: Any, **options: Any) -> Any:
    # The checkpoint still has the phases from when the run first halted, and the engine would restore those.
    snapshots = [task.get("work_item") or {} for task in payload.get(Checkpoint.TASKS) or ()]
    for snapshot in [*snapshots, *(payload.get(Checkpoint.ITEMS) or ())]:
        item_id = snapshot.get("work_item_id")
        item = await engine.store.get_delegation_work_item(item_id) if item_id else None
        if item and items.has_waited(item.work_item_id, item.metadata or {}):
            snapshot["phase"] = item.phase.value
    return await original(engine, tasks, payload, **options)


@patches.wrap(
    f"{ENGINE}._save_company_feedback_followup_checkpoint",
    "Offers the owner no delivery that a shadow role has yet to make.",
)
async def offer_only_real_delivery(original: Any, engine: Any, task: Any, *args: Any, **kwargs: Any) -> Any:
    return None if await items.parked_item_of(engine.store, task) else await original(engine, task, *args, **kwargs)
