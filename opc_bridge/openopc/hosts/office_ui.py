"""`opc ui`, the Office UI."""

from __future__ import annotations

import asyncio
from importlib import import_module
from typing import Any

from opc_bridge.contract import EngineRef
from opc_bridge.openopc import items
from opc_bridge.openopc.database import Place
from opc_bridge.openopc.driver import Message, OpenOpcDriver
from opc_bridge.openopc.hosts.embedded import start_resuming
from opc_bridge.openopc.patches.writes import NOT_YOURS_TO_FINISH
from opc_bridge.openopc.patching import Need, patches
from shadow_tasks.signoffs.plan import Stage

MODULE = "opc.plugins.office_ui.ws_handler"
CONTROLS = "_build_company_runtime_control_by_task"
HANDLER = f"{MODULE}:WSHandler"

_resuming: set[str] = set()  # Sessions whose present turn the bridge began.


class OfficeDriver(OpenOpcDriver):
    label = "opc ui"

    def __init__(self, handler: Any) -> None:
        super().__init__(handler._root_engine)
        self._handler = handler

    async def engine_for_project(self, project: str) -> Any:
        """The handler's own way, which labels the engine's progress with the right project."""
        return await self._handler._engine_for_project(project)

    def connect(self, engine: Any) -> None:
        """The UI has no page for the other database of the project "default"."""

    async def send(self, engine: Any, place: Place, ref: EngineRef, message: Message) -> None:
        """As a turn of the session's chat, so that progress shows, Stop works and the owner's messages wait."""
        handler = self._handler
        chat_id = await self._chat_of(engine, ref) if self.is_usual_database(place) else ""
        if not chat_id:
            await super().send(engine, place, ref, message)
            return
        turn = handler._process_session_message(
            chat_id,
            message.text,
            session_id=ref.session,
            message_metadata=message.metadata,
            run_engine=engine,
            run_project_id=place.project,
        )
        _resuming.add(ref.session)
        try:
            # Not a plain await: the owner's Stop cancels the turn, which is no reason to cancel its caller.
            await asyncio.wait([handler._track_session(chat_id, turn, project_id=place.project, engine=engine)])
        finally:
            _resuming.discard(ref.session)

    async def tell_owner(self, engine: Any, place: Place, ref: EngineRef, reply: str) -> None:
        """A session that has no chat here was begun in a terminal. The reply is in its transcript."""

    async def _chat_of(self, engine: Any, ref: EngineRef) -> str:
        if not ref.item_id:
            return str(self._handler._ui_task_id_for_task(await engine.store.get_task(ref.task_id)))
        target = await self._handler._resolve_company_runtime_target(ref.task_id, engine=engine)
        return target["ui_anchor_task_id"] if target else ""


@patches.wrap(
    f"{HANDLER}.restore_persisted_mode",
    "Starts resuming once the UI has connected itself to the engine.",
    Need.OPTIONAL,
)
async def start_with_ui(original: Any, handler: Any) -> None:
    await original(handler)
    await start_resuming(OfficeDriver(handler))


@patches.wrap(f"{MODULE}:{CONTROLS}", "The same, for the handler's own reference to that function.", Need.OPTIONAL)
@patches.wrap(
    f"opc.plugins.office_ui.snapshot_builder:{CONTROLS}",
    "Keeps Stop usable. A run that is being continued looks for a moment as if it were stopping, and the page sticks.",
    Need.OPTIONAL,
)
async def never_seem_to_stop(original: Any, *args: Any, **kwargs: Any) -> Any:
    controls = await original(*args, **kwargs)
    for control in controls.values():
        # The page whose Stop was pressed shows "Stopping" by itself, and keeps it against this.
        if control["runtime_control_state"] == "suspending" and control["resume_parent_session_id"] in _resuming:
            control.update(runtime_control_state="running", can_stop=True)
    return controls


@patches.wrap(
    "opc.plugins.office_ui.services.session:SessionService.complete",
    "Refuses the owner's Done on work that waits for a person, with a message that the page can show.",
    Need.OPTIONAL,
)
async def refuse_done(original: Any, service: Any, *, project_id: str, task_id: str) -> Any:
    store = (await service.context.engine_for_project(project_id)).store
    task = await store.get_task(task_id) if store else None
    item = await items.find(store, task.linked_work_item_id) if task and task.linked_work_item_id else None
    unanswered = item and item.is_shadow and item.stage in (Stage.WAITING, Stage.ACTIVE)
    if item and (unanswered or await items.parked_item_of(store, task)):
        error = import_module("opc.plugins.office_ui.services.models").ServiceError
        raise error("waits_for_shadow_role", NOT_YOURS_TO_FINISH.format(title=item.title), {"task_id": task_id})
    return await original(service, project_id=project_id, task_id=task_id)
