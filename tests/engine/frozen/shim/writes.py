"""The five store methods that write work items round `_write_delegation_work_item`, and the writes that use them."""

import copy
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime

from opc.core.models import Phase
from opc.database.store import OPCStore
from opc.layer2_organization.phase import RUNNABLE_PHASES, coerce_phase, task_status_for_phase, validate_transition
from opc.shim import caller, replaces
from opc.shim.fences import credential, held_lease, refuse, require_attempt, require_lease
from opc.shim.leases import ATTEMPT, NO_CLAIM, TOKEN, sql

turn = ContextVar("turn", default=None)  # The Task whose turn is being played.
fenced = ContextVar("fenced", default=False)  # Whether the hooks that are running follow one of these methods' writes.
write_row = OPCStore._write_delegation_work_item  # As it is before the bridge wraps it.

COMMANDS = {
    "_apply_report_done_transition",
    "_insert_auxiliary_work_item_if_absent",
    "_materialize_follow_up_work_items",
    "_persist_terminal_review_card",
    "_persist_work_item_owned_output_metadata",
    "_spawn_delivery_card_after_intake",
}


@dataclass(frozen=True)
class Context:
    run_id: str
    project_id: str
    owner_token: str
    task_id: str
    work_item_id: str
    attempt_seq: int


@dataclass(frozen=True)
class Mutation:
    work_item_id: str
    phase: Phase | None = None
    summary: str | None = None
    deliverable_summary: str | None = None
    blocked_reason: str | None = None
    handoff_status: str | None = None
    claimed_by_role_runtime_session_id: str | None = None
    claimed_by_seat_id: str | None = None
    metadata_updates: dict = field(default_factory=dict)
    metadata_unset: tuple = ()


@dataclass(frozen=True)
class Result:
    applied: bool
    work_items: tuple
    inserted_work_item_ids: tuple


def changed(item, *, phase=None, metadata_updates=None, metadata_unset=(), **columns):
    item = copy.deepcopy(item)
    vars(item).update({name: value for name, value in columns.items() if value is not None})
    item.updated_at = datetime.now()  # noqa: DTZ005
    item.metadata |= metadata_updates or {}
    for key in metadata_unset or ():
        item.metadata.pop(key, None)
    if phase:
        validate_transition(item.phase, coerce_phase(phase))
        item.phase = coerce_phase(phase)
    return unclaimed(item) if phase and item.phase in RUNNABLE_PHASES else item


def unclaimed(item):
    item.claimed_by_role_runtime_session_id = item.claimed_by_seat_id = ""
    item.metadata |= NO_CLAIM
    return item


async def write(store, item, if_absent=False):
    before = fenced.set(True)
    try:
        return await write_row(store, item, if_absent=if_absent)
    finally:
        fenced.reset(before)


@replaces(OPCStore)
async def transition_claimed_work_item_and_task_for_controller(
    self,
    work_item_id,
    *,
    task,
    target_phase,
    reason,
    summary=None,
    metadata_updates=None,
    release_claim=False,
    attempt_outcome=None,
    blocked_reason=None,
    handoff_status=None,
    release_role_session_id="",
    release_role_session_metadata_updates=None,
):
    item = await self.get_delegation_work_item(work_item_id)
    require_attempt(self, task.metadata, item, reason)
    columns = {"summary": summary, "blocked_reason": blocked_reason, "handoff_status": handoff_status}
    item = changed(item, phase=target_phase, metadata_updates=metadata_updates, **columns)
    task.status = task_status_for_phase(item.phase)
    await self._save_task_row(task, commit=False)
    await write(self, unclaimed(item) if release_claim else item)
    return item


@replaces(OPCStore)
async def execute_company_controller_authoritative_command(
    self,
    context,
    *,
    operation,
    mutations=(),
    insert_work_items=(),
    task_snapshot=None,
    task_snapshots=(),
    task_preimage_hashes=None,
    run_mutation=None,
    owner_publication=None,
    origin_owner_interaction=None,
):
    source = await self.get_delegation_work_item(context.work_item_id)
    require_attempt(self, {TOKEN: context.owner_token, ATTEMPT: context.attempt_seq}, source, operation)
    items = [changed(await self.get_delegation_work_item(one.work_item_id), **vars(one)) for one in mutations]
    for item in items:
        await write(self, item)
    inserted = [item.work_item_id for item in insert_work_items if await write(self, item, if_absent=True)]
    return Result(True, tuple(items), tuple(inserted))


@replaces(OPCStore)
async def append_delegated_work_items_atomically(self, items):
    copies = copy.deepcopy(list(items))
    for item in copies:
        await write_row(self, item, if_absent=True)
    return copies


@replaces(OPCStore)
async def update_delegation_work_item_dependency_frontier_for_controller(
    self,
    expected_item,
    *,
    project_id,
    controller_owner_token,
    controller_lease_generation,
    phase=None,
    summary=None,
    blocked_reason=None,
    metadata_updates=None,
    claimed_by_role_runtime_session_id=None,
    claimed_by_seat_id=None,
    wake_role_runtime_session_id="",
    expected_role_session_focus="",
    linked_task_metadata_updates=None,
    allow_approved_dependency_invalidation=False,
):
    require_lease(self, expected_item.run_id, controller_owner_token)
    if (await self.get_delegation_work_item(expected_item.work_item_id)).updated_at != expected_item.updated_at:
        return None
    item = changed(
        expected_item,
        phase=phase,
        summary=summary,
        blocked_reason=blocked_reason,
        metadata_updates=metadata_updates,
        claimed_by_role_runtime_session_id=claimed_by_role_runtime_session_id,
        claimed_by_seat_id=claimed_by_seat_id,
    )
    link = "SELECT runtime_task_id FROM work_item_runtime_links WHERE work_item_id = ?"
    status = task_status_for_phase(item.phase).value
    sql(self, f"UPDATE tasks SET status = ? WHERE id IN ({link})", status, item.work_item_id)
    await write(self, item)
    return item


@replaces(OPCStore)
async def upsert_company_attention_work_item_for_controller(
    self, candidate, *, project_id, controller_owner_token, controller_lease_generation, expected_role_session_focus
):
    require_lease(self, candidate.run_id, controller_owner_token)
    item = copy.deepcopy(candidate)
    await write(self, item)
    return item


# From here on, the writes of d14f392 are sent to the method that 1.0 uses for them.


async def command(store, operation, **contents):
    task = turn.get()
    run_id, token, attempt = (task.metadata.get(key) for key in ("delegation_run_id", TOKEN, ATTEMPT))
    context = Context(run_id, task.project_id, token, task.id, task.linked_work_item_id, attempt)
    return await store.execute_company_controller_authoritative_command(context, operation=operation, **contents)


@replaces(OPCStore)
async def update_delegation_work_item(self, work_item_id, **changes):
    writer, lease = caller(), held_lease.get()
    if writer in COMMANDS and turn.get():
        return (await command(self, writer, mutations=(Mutation(work_item_id, **changes),))).work_items[0]
    if writer == "_refresh_ready_work_items" or (writer == "refresh_dependents_for_run" and lease and fenced.get()):
        item = await self.update_delegation_work_item_dependency_frontier_for_controller(
            await self.get_delegation_work_item(work_item_id), **credential(lease, self.project_id), **changes
        )
        return item or refuse("the frontier changed while it was being written")
    return await update_delegation_work_item.old(self, work_item_id, **changes)


@replaces(OPCStore)
async def save_delegation_work_item(self, item):
    writer = caller()
    if writer == "delegate_work":
        await self.append_delegated_work_items_atomically([item])
    elif writer == "_upsert_attention_work_item":
        await self.upsert_company_attention_work_item_for_controller(
            item, **credential(held_lease.get(), self.project_id), expected_role_session_focus=""
        )
    elif writer in COMMANDS and turn.get():
        await command(self, writer, insert_work_items=(item,))
    else:
        await save_delegation_work_item.old(self, item)


@replaces(OPCStore)
async def insert_delegation_work_item_if_absent(self, item):
    if not turn.get():
        return await insert_delegation_work_item_if_absent.old(self, item)
    return bool((await command(self, "card", insert_work_items=(item,))).inserted_work_item_ids)


@replaces(OPCStore)
async def apply_delegation_review_resolution(self, work_item_id, *, target_phase, **verdict):
    item = await self.get_delegation_work_item(work_item_id)
    if not turn.get() or item.phase != Phase.AWAITING_MANAGER_REVIEW:
        return await apply_delegation_review_resolution.old(self, work_item_id, target_phase=target_phase, **verdict)
    del verdict["source_report_work_item_id"]
    mutation = Mutation(work_item_id, phase=coerce_phase(target_phase), **verdict)
    return (await command(self, "verdict", mutations=(mutation,))).work_items[0]


@replaces(OPCStore)
async def enqueue_pending_work_item(self, seat_id, work_item_id):
    """A hook queues an item behind a busy seat, and shows the token of the item's last turn for that."""
    if not fenced.get():
        item = await self.get_delegation_work_item(work_item_id)
        if TOKEN in item.metadata:
            require_lease(self, item.run_id, item.metadata[TOKEN])
    return await enqueue_pending_work_item.old(self, seat_id, work_item_id)
