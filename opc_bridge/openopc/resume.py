"""The resume writer. It runs in the engine's process, and moves work items only through the engine's own code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from opc.core.models import TaskStatus

from opc_bridge.contract import BRIDGE_VOICE, EngineRef
from opc_bridge.openopc.runs import live_runs
from opc_bridge.openopc.tasks import OWNER_STOPPED, STOPPED
from opc_bridge.openopc.turns import waiting_result


@dataclass(frozen=True)
class Message:
    """A reply to one of the engine's checkpoints, to be sent through `process_message`."""

    text: str
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Halt:
    by_owner: bool
    lifted_by: Message | None  # None if it is not the bridge's to lift, or is being lifted already.


class OpcResumeRepository:
    def __init__(self, engine: Any) -> None:
        """`engine` is the one for the project of the items that it will be asked about."""
        self._engine, self._store = engine, engine.store

    async def halt(self, ref: EngineRef) -> Halt | None:
        """What holds the whole run. After a restart that must be lifted first, or the dependants stay held."""
        halt = await self._engine.get_active_company_runtime_suspend_checkpoint(ref.session)
        if halt is None:
            return None
        if halt.status == "resuming":
            return None if ref.run_id in live_runs else Halt(by_owner=False, lifted_by=None)
        if halt.checkpoint_type == STOPPED or halt.payload.get(OWNER_STOPPED):
            return Halt(by_owner=True, lifted_by=None)
        return Halt(False, _reply_to(halt, "Continuing the run after a restart.", force_resume=True))

    async def is_with_engine(self, ref: EngineRef) -> bool:
        """Whether the engine is busy with this item, or will come to it without being told."""
        if run := live_runs.get(ref.run_id):
            item = await self._store.get_delegation_work_item(ref.item_id)
            return ref.task_id in run.roles_in_turn or item.phase.value != "awaiting_human"
        return bool(self._engine._active_task_run_registry.is_active(ref.project, ref.task_id))

    async def release(self, ref: EngineRef) -> None:
        """Move `delegation_work_items.phase` from `awaiting_human` to `ready`, and wake the run if it is live.

        The checkpoint stays pending until the turn succeeds, in case the dispatcher leaves before it sees the item.
        """
        task = await self._store.get_task(ref.task_id)
        await self._engine._release_work_item_human_wait(task, reason="shadow_reply")
        if run := live_runs.get(ref.run_id):
            run.wake.set()

    async def message_that_dispatches(self, ref: EngineRef) -> Message:
        """For a run with no dispatcher: answering the item's checkpoint starts one."""
        task = await self._store.get_task(ref.task_id)
        if task.status == TaskStatus.FAILED:  # A task-mode request that a crash cut off.
            task.status = TaskStatus.AWAITING_HUMAN
            await self._store.save_task(task)
        if not (checkpoint := await self._checkpoint_of(task)):
            await self._engine._save_task_pause_checkpoint(task, waiting_result(ref, f"Waiting for role {ref.role}."))
            checkpoint = await self._checkpoint_of(task)
        return _reply_to(checkpoint, f'Resuming "{task.title}" of role {ref.role}.')

    async def _checkpoint_of(self, task: Any) -> Any:
        pending = await self._store.get_pending_checkpoints(task.project_id, task.session_id, ["task_user_input"])
        return next((checkpoint for checkpoint in pending if checkpoint.task_id == task.id), None)


def _reply_to(checkpoint: Any, text: str, **metadata: Any) -> Message:
    metadata |= {
        "response_to_checkpoint_id": checkpoint.checkpoint_id,
        "response_to_checkpoint_type": checkpoint.checkpoint_type,
    }
    return Message(f"{BRIDGE_VOICE} {text}", metadata)
