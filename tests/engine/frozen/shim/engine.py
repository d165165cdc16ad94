"""The engine's rules for cards, halts, recovery and staffing."""

from dataclasses import dataclass

from opc.core.company_controller import CompanyRunControllerBusy as Busy
from opc.engine import OPCEngine, deserialize_company_runtime_spec
from opc.shim import replaces
from opc.shim.fences import held_lease, refuse
from opc.shim.leases import Lease, live_token

ADAPTIVE_TEAM = "An LLM has designed a team of its own."


@dataclass(frozen=True)
class ExternalTeam:
    boundary_role_id: str
    covered_role_ids: tuple


def run_of(tasks):
    return next(filter(None, (task.metadata.get("delegation_run_id") for task in tasks)), "")


@replaces(OPCEngine)
async def _save_task_pause_checkpoint(self, task, result):
    request = (result.artifacts or {}).get("pause_request", {})
    if (
        request.get("review_level") or ("human" if result.status.value == "awaiting_human" else "manager")
    ) == "manager":
        return
    key = task.id, request.get("request_id"), result.content
    for card in await self.store.get_execution_checkpoints(task.project_id, checkpoint_types=["task_user_input"]):
        if (card.task_id, card.payload["pause_request"].get("request_id"), card.payload["prompt"]) == key:
            return  # A repeat, even if that card has been answered.
    await _save_task_pause_checkpoint.old(self, task, result)


@replaces(OPCEngine)
async def _handle_message(self, message):
    in_company = self._normalize_requested_mode(message.metadata.get("mode", "task")) == "company"
    if in_company and message.content.strip() and not message.metadata.get("response_to_checkpoint_id"):
        for card in await self.store.get_pending_checkpoints(self.project_id, None, ["company_delivery_feedback"]):
            if await self._checkpoint_visible_to_reply_session(card, message.session_id):
                await self.store.resolve_execution_checkpoint(card.checkpoint_id, status="superseded")
    return await _handle_message.old(self, message)


@replaces(OPCEngine)
async def _load_company_runtime_snapshot(self, parent_session_id, *, delegation_run_id=None):
    snapshot = await _load_company_runtime_snapshot.old(self, parent_session_id)
    if not snapshot or not delegation_run_id:
        return snapshot
    tasks = [task for task in snapshot[1] if run_of([task]) == delegation_run_id]
    return (snapshot[0], tasks) if tasks else None


@replaces(OPCEngine)
async def _reconcile_company_runtime_state(self, parent_session_id, plan, tasks):
    """The Tasks were loaded before the takeover, and so have their old tokens."""
    if not run_of(tasks):
        return await _reconcile_company_runtime_state.old(self, parent_session_id, plan, tasks)
    if live_token(self.store, run_of(tasks)):
        return 0
    lease = Lease(self.store, run_of(tasks))
    before = held_lease.set(lease)
    try:
        return await _reconcile_company_runtime_state.old(self, parent_session_id, plan, tasks)
    finally:
        held_lease.reset(before)
        lease.release()


@replaces(OPCEngine)
async def _suspend_company_runtime_tasks(self, tasks, **options):
    return await _suspend_company_runtime_tasks.old(
        self, [await self.store.get_task(task.id) for task in tasks], **options
    )


@replaces(OPCEngine)
async def suspend_company_runtime(self, *, origin_task_id, **options):
    task = await self.store.get_task(origin_task_id)
    snapshot = await self._load_company_runtime_snapshot(options.get("session_id") or task.parent_session_id)
    if snapshot and not self.company_executor.controller_lease_credential(run_id := run_of(snapshot[1])):
        if live_token(self.store, run_id):
            raise Busy(f"company run already has a live controller (run_id={run_id})")
        refuse("a run with no controller cannot be stopped")
    return await suspend_company_runtime.old(self, origin_task_id=origin_task_id, **options)


@replaces(OPCEngine)
async def _resume_company_suspend_checkpoint(self, checkpoint, user_reply):
    return await lift(self, _resume_company_suspend_checkpoint.old, checkpoint, user_reply)


@replaces(OPCEngine)
async def _resume_company_suspend_checkpoint_via_final_decider(self, checkpoint, user_reply):
    return await lift(self, _resume_company_suspend_checkpoint_via_final_decider.old, checkpoint, user_reply)


async def lift(engine, resume, checkpoint, user_reply):
    """A halt is lifted under the lease, which the dispatcher then keeps."""
    *_, tasks = await engine._load_company_suspend_checkpoint_runtime(checkpoint)
    executor = engine.company_executor
    try:
        lease = await executor.acquire_controller_admission(tasks)
    except Busy as busy:
        return str(busy)
    lifting = vars(executor).setdefault("_lifting", {})
    lifting[lease.run_id] = lease
    try:
        return await resume(engine, checkpoint, user_reply)
    finally:
        lifting.pop(lease.run_id, None)
        await executor.release_controller_admission(lease)


@replaces(OPCEngine)
def _apply_staffing_external_team_bindings(self, payload, reply_metadata, *, role_agent_overrides=None):
    def below(role):
        reports = [agent.role_id for agent in self.org_engine.list_agents() if agent.reports_to == role]
        return (role, *(covered for report in reports for covered in below(report)))

    boundaries = [team["boundary_role_id"] for team in reply_metadata.get("external_team_bindings", ())]
    return [ExternalTeam(role, below(role)) for role in boundaries], dict(role_agent_overrides or {})


@replaces(OPCEngine)
async def _begin_company_recruitment_loop(self, *request, adaptive_team=False, **options):
    return ADAPTIVE_TEAM if adaptive_team else await _begin_company_recruitment_loop.old(self, *request, **options)


@replaces(OPCEngine)
async def _resume_staffing_selection_checkpoint(self, checkpoint, user_reply, reply_metadata=None):
    card = checkpoint.payload
    try:
        self._apply_staffing_external_team_bindings(card, reply_metadata or {})
    except ValueError as error:
        return f"Could not apply JiuwenSwarm-team staffing: {error}"
    if user_reply != "auto team":
        return await _resume_staffing_selection_checkpoint.old(
            self, checkpoint, user_reply, reply_metadata=reply_metadata
        )
    return await self._begin_company_recruitment_loop(
        self._deserialize_router_decision(card["decision"]),
        card["original_message"],
        deserialize_company_runtime_spec(card["runtime_spec"]),
        session_id=checkpoint.session_id,
        origin_channel="cli",
        origin_chat_id="",
        origin_thread_id="",
        adaptive_team=True,
    )
