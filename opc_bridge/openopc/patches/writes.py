"""Marks shadow roles' items, and records receipts and holds, as the engine writes its work items."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc import items
from opc_bridge.openopc.patching import STORE, patches
from opc_bridge.openopc.runs import database_of, live_runs
from opc_bridge.openopc.schema import ItemKey, Phase, stage_of
from opc_bridge.tasks import threads
from shadow_tasks.signoffs.edits import SignOffRefusal, check_edit
from shadow_tasks.signoffs.plan import ENDED, Stage

NOT_YOURS_TO_FINISH = (
    '"{title}" waits for an answer in OpenOPC Shadow, so it cannot be marked as done here. '
    "To go on without that answer, have staff waive its task in the console, which puts that on the record."
)


@patches.wrap(
    f"{STORE}._write_delegation_work_item",
    "Records an answer or a hold in the write that takes it, and refuses an edit that takes a shadow role's work away.",
)
async def check_write(original: Any, store: Any, item: Any, **options: Any) -> Any:
    mark_new(item)
    if _needs_a_look(item) and (stored := await store.get_delegation_work_item(item.work_item_id)):
        await _check_edit(store, stored, item)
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
    if item_id in run.checks:
        added |= items.with_check(item_id, run.checks[item_id], metadata, phase or item.phase.value)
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
    if taken or (stage_of(phase) in ENDED and items.has_waited(item_id, item.metadata or {})):
        threads.later(_update_tasks, store, item.run_id, item_id)


def _update_tasks(store: Any, run_id: str, item_id: str) -> None:
    from opc_bridge.tasks import outbox

    outbox.check(run_id, item_id, database_of(store).states_of)


def _needs_a_look(item: Any) -> bool:
    metadata = item.metadata or {}
    approving = item.phase.value == Phase.APPROVED and items.has_waited(item.work_item_id, metadata)
    return approving or bool(metadata.get(ItemKey.REVISION))


async def _check_edit(store: Any, stored: Any, item: Any) -> None:
    before, after = items.view(stored), items.view(item)
    waits = items.is_parked(before.id, stored.phase.value, stored.metadata) and not before.review_of
    if waits and after.stage == Stage.APPROVED:
        raise ValueError(NOT_YOURS_TO_FINISH.format(title=before.title))
    if before.stage == after.stage == Stage.APPROVED and ItemKey.PINNED_ROLES in stored.metadata:
        item.deliverable_summary = after.output or before.output  # The engine erases it when a manager adds a note.
    if stored.metadata.get(ItemKey.REVISION) == item.metadata.get(ItemKey.REVISION):
        return
    check_edit(await items.all_of_run(store, item.run_id), after)
    if after.is_shadow and (item.role_id, item.kind) != (stored.role_id, stored.kind):
        raise SignOffRefusal("changing its role or its kind of work", stored.title, stored.role_id)
    if after.is_shadow and after.stage in (Stage.PARKED, Stage.IN_REVIEW) and not after.deleted:
        item.phase = type(item.phase)(Phase.READY_FOR_REWORK)  # It parks again, and its holder sees the new brief.
