"""The executor holds the lease for as long as it dispatches, and a claim gives a Task its credential."""

import json

import opc.database.store  # noqa: F401  Its last line must be what loads the store's part of the shim.
from opc.layer2_organization.company_mode import CompanyWorkItemExecutor as Executor
from opc.layer2_organization.company_runtime import CompanyRuntime
from opc.shim import replaces
from opc.shim.fences import held_lease, require_lease
from opc.shim.leases import ATTEMPT, Lease, sql
from opc.shim.writes import turn


def leases_of(executor):
    return vars(executor).setdefault("_leases", {})


@replaces(Executor)
async def acquire_controller_admission(
    self, tasks, *, retry_busy_at_observed_expiry=False, adopt_released_task_ids=None
):
    run_id = self._delegation_run_id_for_tasks(tasks)
    lease = leases_of(self)[run_id] = Lease(self.store, run_id, adopt_released_task_ids or ())
    return lease


@replaces(Executor)
async def release_controller_admission(self, admission):
    if admission and not admission.released:
        admission.release()
        del leases_of(self)[admission.run_id]


@replaces(Executor)
def controller_lease_credential(self, run_id):
    lease = leases_of(self).get(run_id)
    return lease and {
        "run_id": run_id,
        "project_id": self.store.project_id,
        "owner_token": lease.owner_token,
        "generation": lease.generation,
    }


@replaces(Executor)
async def execute(self, plan, tasks, *, controller_admission=None, release_controller_admission_on_exit=True):
    lifting = vars(self).get("_lifting", {}).pop(self._delegation_run_id_for_tasks(tasks), None)
    lease = controller_admission or lifting or await self.acquire_controller_admission(tasks)
    before = held_lease.set(lease)
    try:
        return await execute.old(self, plan, tasks)
    finally:
        held_lease.reset(before)
        if release_controller_admission_on_exit:
            await self.release_controller_admission(lease)


@replaces(Executor)
async def _reconcile_attempt_ledger(self, *args):
    """Each tick comes through here."""
    require_lease(self.store, held_lease.get().run_id, held_lease.get().owner_token)
    return await _reconcile_attempt_ledger.old(self, *args)


@replaces(Executor)
async def _run_claimed_work_item(self, member_session, task, task_by_projection_id):
    turn.set(task)  # Each turn is an asyncio task of its own.
    return await _run_claimed_work_item.old(self, member_session, task, task_by_projection_id)


@replaces(CompanyRuntime)
async def _claim_role_session_work_item(self, session, work_item, task):
    if not await _claim_role_session_work_item.old(self, session, work_item, task):
        return False
    stamp = held_lease.get().stamp
    work_item.metadata |= stamp
    task.metadata |= stamp | {ATTEMPT: work_item.metadata["attempt_seq"]}
    query = "UPDATE delegation_work_items SET metadata = json_patch(metadata, ?) WHERE work_item_id = ?"
    sql(self.store, query, json.dumps(stamp), work_item.work_item_id)
    await self.store._save_task_row(task)
    return True
