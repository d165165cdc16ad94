"""A Task that has a credential moves its item through the store's fenced transition."""

from opc.layer2_organization import work_item_transition
from opc.shim import replaces
from opc.shim.leases import TOKEN


class StoreInTurn:
    def __init__(self, store, task):
        self.task, self.get_delegation_work_item = task, store.get_delegation_work_item
        self._transition = store.transition_claimed_work_item_and_task_for_controller

    async def update_delegation_work_item(self, item_id, *, phase, metadata_updates, summary=None, **claim):
        return await self._transition(
            item_id,
            task=self.task,
            target_phase=phase,
            reason=metadata_updates["last_transition_reason"],
            summary=summary,
            metadata_updates=metadata_updates,
            release_claim=bool(claim),
        )


@replaces(work_item_transition)
async def transition_work_item_from_task(store, task, **move):
    if TOKEN in task.metadata:
        store = StoreInTurn(store, task)
    return await transition_work_item_from_task.old(store, task, **move)
