"""What the store refuses once a run has had a controller."""

import json
from contextvars import ContextVar

from opc.core.company_controller import CompanyRunControllerLeaseLost as LeaseLost
from opc.database.store import OPCStore
from opc.layer2_organization.phase import coerce_phase, is_runnable, is_stale_claim_releasable
from opc.layer2_organization.work_item_identity import (
    canonical_work_item_turn_type_for_kind,
    work_item_turn_type_from_metadata,
)
from opc.shim import caller, leases, replaces
from opc.shim.leases import ATTEMPT, TOKEN, live_token, sql, was_ever_leased, without_credential

held_lease = ContextVar("held_lease", default=None)

# These functions of d14f392 save a Task outside its turn. In 1.0 each has a store transaction of its own.
SAVES_WITHOUT_CREDENTIAL = {
    "_ensure_runtime_work_item_task",
    "_materialize_work_item_tasks",
    "_prepare_company_runtime_tasks_for_resume",
    "_upsert_attention_work_item",
}
SAVES_AS_IT_IS = {
    "_close_company_delivery_review_task",
    "_finalize_review_work_item",
    "_prepare_company_followup_target",
    "_suspend_company_runtime_tasks",
}
SAVES_A_PROJECTION = {"_preserve_stable_waiting_task_after_restart", "_sync_task_projection_from_work_items"}


@replaces(OPCStore)
async def _create_tables(self):
    await _create_tables.old(self)
    present = {column[1] for column in sql(self, "PRAGMA table_info(delegation_runs)")}
    for name in leases.COLUMNS.keys() - present:
        sql(self, f"ALTER TABLE delegation_runs ADD COLUMN {name} {leases.COLUMNS[name]}")


@replaces(OPCStore)
async def save_delegation_run(self, run):
    """The old method replaces the whole row."""
    columns = ", ".join(leases.COLUMNS)
    kept = sql(self, f"SELECT {columns} FROM delegation_runs WHERE run_id = ?", run.run_id)
    await save_delegation_run.old(self, run)
    for lease in kept:
        sql(self, f"UPDATE delegation_runs SET ({columns}) = (?, ?, ?) WHERE run_id = ?", *lease, run.run_id)
    await self._db.commit()


@replaces(OPCStore)
async def delegation_run_controller_lease_is_current(
    self, run_id, *, project_id, root_session_id=None, owner_token=None, generation=None, checked_at=None
):
    token = live_token(self, run_id)
    return bool(token) and owner_token in (None, token)


@replaces(OPCStore)
async def _sweep_stale_claims(self):
    query = """SELECT work_item_id, run_id, phase, metadata FROM delegation_work_items
               WHERE claimed_by_role_runtime_session_id || claimed_by_seat_id != ''"""
    swept = 0
    for item_id, run_id, name, metadata in sql(self, query):
        phase = coerce_phase(name)
        if (is_stale_claim_releasable(phase) or is_runnable(phase)) and not live_token(self, run_id):
            leases.clear_claim(self, item_id, json.loads(metadata))
            swept += 1
    await self._db.commit()
    return swept


@replaces(OPCStore)
async def save_task(self, task):
    saver, lease = caller(), held_lease.get()
    item = await self.get_work_item_for_runtime_task(task.id)
    if saver in SAVES_WITHOUT_CREDENTIAL:
        if not (item and item.claimed_by_role_runtime_session_id):
            task.metadata = without_credential(task.metadata)
    elif item and was_ever_leased(self, item.run_id) and saver not in SAVES_AS_IT_IS:
        if saver == "sync_task_status_hook":
            return None
        if saver == "_sync_task_projection_from_work_items" and item.metadata.get("dispatch_hold"):
            return None
        if saver in SAVES_A_PROJECTION and TOKEN not in task.metadata:
            return await self.save_unclaimed_runtime_task_projection_for_company_controller(
                task, **credential(lease, task.project_id)
            )
        require_attempt(self, task.metadata, item, saver)
    return await save_task.old(self, task)


@replaces(OPCStore)
async def save_unclaimed_runtime_task_projection_for_company_controller(
    self, task, *, project_id, controller_owner_token, controller_lease_generation
):
    item, stored = await self.get_work_item_for_runtime_task(task.id), await self.get_task(task.id)
    require_lease(self, item.run_id, controller_owner_token)
    if TOKEN in stored.metadata:
        return require_attempt(self, stored.metadata, item, "a projection")
    unsettled = item.metadata.get("attempt_seq") and not item.metadata["attempt_settled"]
    if unsettled or item.claimed_by_role_runtime_session_id or item.metadata.get("dispatch_hold"):
        refuse(f"{item.title} is claimed, held or in mid-attempt, and its Task has no credential")
    turn_types = {work_item_turn_type_from_metadata(version.metadata, fallback="") for version in (task, stored)}
    if turn_types != {canonical_work_item_turn_type_for_kind(item.kind, fallback="")}:
        refuse(f"{item.title} is of kind {item.kind}, and its Task of turn type {turn_types}")
    return await save_task.old(self, task)


@replaces(OPCStore)
async def update_delegation_role_session(
    self, seat_id, *, controller_owner_token="", controller_lease_generation=0, **changes
):
    """In 1.0 the engine's own callers pass their token."""
    if not caller():
        run_id = (await self.get_delegation_role_session(seat_id)).run_id
        require_lease(self, run_id, controller_owner_token)
    return await update_delegation_role_session.old(self, seat_id, **changes)


def credential(lease, project_id):
    return {
        "project_id": project_id,
        "controller_owner_token": lease.owner_token,
        "controller_lease_generation": lease.generation,
    }


def require_lease(store, run_id, token):
    if was_ever_leased(store, run_id) and not (token and token == live_token(store, run_id)):
        refuse("the write has no token, or a dead one")


def require_attempt(store, stamps, item, writer):
    current = live_token(store, item.run_id), item.metadata.get("attempt_seq")
    if (stamps.get(TOKEN), stamps.get(ATTEMPT)) != current or item.metadata.get("dispatch_hold"):
        refuse(f"{writer or 'the caller'} wrote the Task of {item.title} outside its turn")


def refuse(reason):
    print(f"LeaseLost: {reason}", flush=True)  # The exception itself passes for a cancellation, and leaves no trace.
    raise LeaseLost(reason)
