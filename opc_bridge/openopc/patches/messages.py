"""Checks each message before the engine sees it, and sends it to the organisation whose run it continues."""

from __future__ import annotations

import asyncio
import inspect
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from opc_bridge.openopc.admission import require_admitted
from opc_bridge.openopc.database import EngineDatabase, Run
from opc_bridge.openopc.patches.recovery import session_locked
from opc_bridge.openopc.patching import ENGINE, patches
from opc_bridge.openopc.roles import is_shadow_agent
from opc_bridge.openopc.runs import database_of, shadow_roles
from opc_bridge.openopc.schema import CORPORATE, WORKSPACES_SUFFIX
from opc_bridge.tasks import threads

ONLY_IN_TASK_MODE = (
    "The agent `shadow` works in task mode only, and this session runs a company. "
    "Make one of its roles a shadow role instead, with `shadow-manage connect ROLE`."
)


async def prepare_for_shadow_roles() -> None:
    await asyncio.to_thread(require_admitted)
    with suppress(Exception):  # The park meets the same fault, tells the owner, and is repeated later.
        await threads.open_database()
        await asyncio.to_thread(import_module, "opc_bridge.openopc.turns")


@patches.wrap(
    f"{ENGINE}.process_message",
    "Keeps a run with the organisation that planned it, whichever the owner's latest message names.",
)
async def check_message(original: Any, *args: Any, **kwargs: Any) -> Any:
    call = inspect.signature(original).bind(*args, **kwargs)
    engine, request = args[0], call.arguments
    asked = {**request, **(request.get("message_metadata") or {})}
    if is_shadow_agent(asked.get("preferred_agent")):
        if str(asked.get("mode")).strip().lower() in ("company", "org", "custom"):
            raise ValueError(ONLY_IN_TASK_MODE)
        await prepare_for_shadow_roles()
    if request.get("session_id") and (run := await asyncio.to_thread(_unfinished_run, engine, request)):
        built_in = {"mode": "company", "company_profile": CORPORATE, "org_id": None}
        request.update(built_in if run.org == CORPORATE else {"mode": "org", "org_id": run.org})
    call.apply_defaults()
    return await original(*call.args, **call.kwargs)


@patches.wrap(
    f"{ENGINE}._handle_message",
    "Refuses shadow roles on an engine that is not admitted, and locks the session so that one process runs it.",
)
async def check_engine(original: Any, engine: Any, message: Any) -> Any:
    # Staffing would rewrite an org file that is wrong. And `opc exec` hangs if the engine is refused as it starts.
    if (await shadow_roles(engine.org_engine)).ids:
        await prepare_for_shadow_roles()
    async with session_locked(engine, message.session_id):
        return await original(engine, message)


def _unfinished_run(engine: Any, request: dict[str, Any]) -> Run | None:
    if not threads.database_exists():
        return None
    project = request.get("project_id") or engine.project_id
    if engine.store and (project or "default") == (engine.project_id or "default"):
        database = database_of(engine.store)
    elif engine.store:  # The engine passes the message to its delegate for that project, and it comes here again.
        return None
    else:
        database = EngineDatabase(engine.opc_home / (f"projects/{project}/tasks.db" if project else "global.db"))
    run = database.unfinished_run(request["session_id"]) if database.path.exists() else None
    if run is None or not run.org:
        return None
    if database.pinned_roles(run.id):
        require_admitted()
        _follow_workspace(database, run, project or "default")
    return run


def _follow_workspace(database: EngineDatabase, run: Run, project: str) -> None:
    """After a move or a rename the engine would make the old folder again, empty, and its roles would find no files."""
    old = Path(run.workspace)
    if old.parent.name.endswith(WORKSPACES_SUFFIX) and not old.exists():
        new = import_module("opc.core.config").get_project_workplace(project).resolve()
        if new != old:
            database.move_workspace(run, new)
