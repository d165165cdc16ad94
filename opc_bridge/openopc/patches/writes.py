"""Marks shadow roles' items, records receipts and guards sign-offs, as the engine writes its work items."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import STORE, patches
from opc_bridge.openopc.runs import database_of, live_runs
from opc_bridge.openopc.schema import ItemKey, Phase, stage_of
from opc_bridge.tasks import threads
from shadow_tasks.signoffs.edits import SignOffRefusal, check_edit, lacks_sign_off
from shadow_tasks.signoffs.plan import ENDED, Stage

AS_ORDINARY_WORK = {ItemKey.WORK_KIND: "execute"}


@patches.wrap(
    f"{STORE}._write_delegation_work_item",
    "Refuses any edit that gets round a sign-off, and records an answer as taken in the write that takes it.",
)
async def check_write(original: Any, store: Any, item: Any, **options: Any) -> Any:
    mark_new(item)
    metadata = item.metadata or {}
    if metadata.get(ItemKey.REVISION):
        await _check_manager_edit(store, item)
    if starts_despite_failures(item.phase.value, metadata):
        stored = await store.get_delegation_work_item(item.work_item_id)
        if await must_keep_waiting(store, stored):
            vars(item).update(vars(stored), metadata={**stored.metadata, **AS_ORDINARY_WORK})
    if added := additions(item, item.phase.value):
        item.metadata = {**item.metadata, **added}
    try:
        return await original(store, item, **options)
    finally:
        update_task_later(store, item, item.phase.value)


def mark_new(item: Any) -> None:
    """For an item that is about to be written whole."""
    if not (added := additions(item, "")):
        return
    item.metadata = {**(item.metadata or {}), **added}
    # A manager can call any work self-evolution. The engine would then take nothing but a list of patches for it.
    false_housekeeping = ItemKey.MARK in added and not item.metadata.get(ItemKey.EVOLUTION)
    if false_housekeeping and item.metadata.pop(ItemKey.CALLED_EVOLUTION, False):
        item.kind = item.metadata[ItemKey.WORK_KIND] = item.metadata[ItemKey.TURN_TYPE] = "execute"


def additions(item: Any, phase: str) -> dict[str, Any]:
    """The bridge's metadata that must be saved in the same write that puts the item in this phase."""
    if not (run := live_runs.get(item.run_id)):
        return {}
    item_id, metadata = item.work_item_id, item.metadata or {}
    added: dict[str, Any] = {ItemKey.PINNED_ROLES: sorted(run.shadow_roles)}
    if (answer := run.answers.get(item_id)) and phase in answer.taken_in:
        return added | items.mark_with(item_id, answer.receipt, metadata)
    # Work that an AI finished before the role was connected is not the holder's.
    unfinished = stage_of(item.phase.value) in (Stage.WAITING, Stage.ACTIVE)
    if unfinished and item.role_id in run.shadow_roles and not items.mark_of(item_id, metadata):
        return added | items.new_mark(item_id)
    return added


def update_task_later(store: Any, item: Any, phase: str) -> None:
    run, item_id = live_runs.get(item.run_id), item.work_item_id
    taken = run and item_id in run.answers and phase in run.answers[item_id].taken_in
    if taken or (stage_of(phase) in ENDED and items.mark_of(item_id, item.metadata or {})):
        threads.later(_update_task, store, item_id)


def _update_task(store: Any, item_id: str) -> None:
    from opc_bridge.tasks import outbox

    outbox.check(item_id, database_of(store).states_of)


def starts_despite_failures(phase: str, metadata: Mapping[str, Any]) -> bool:
    """The engine starts a summary or a delivery even if its inputs failed, and a manager can call any work one."""
    return bool(metadata.get(ItemKey.SETTLEMENT)) and phase in (Phase.READY, Phase.READY_FOR_REWORK)


async def must_keep_waiting(store: Any, stored: Any) -> bool:
    if stored is None or stored.phase.value != Phase.WAITING_DEPENDENCIES:
        return False
    return lacks_sign_off(await items.all_of_run(store, stored.run_id), stored.work_item_id)


async def _check_manager_edit(store: Any, item: Any) -> None:
    stored = await store.get_delegation_work_item(item.work_item_id)
    if stored is None or stored.metadata.get(ItemKey.REVISION) == item.metadata[ItemKey.REVISION]:
        return
    edited = items.view(item)
    check_edit(await items.all_of_run(store, item.run_id), edited)
    if edited.is_shadow and (item.role_id, item.kind) != (stored.role_id, stored.kind):
        raise SignOffRefusal("changing its role or its kind of work", stored.title, stored.role_id)
    if edited.is_shadow and edited.stage in (Stage.PARKED, Stage.IN_REVIEW) and not edited.deleted:
        item.phase = type(item.phase)(Phase.READY_FOR_REWORK)  # It parks again, and its holder sees the new brief.
