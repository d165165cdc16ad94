"""Checks each message before the engine sees it, and sends it to the organisation whose run it continues."""

from __future__ import annotations

import asyncio
import inspect
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc.admission import require_admitted
from opc_bridge.openopc.database import EngineDatabase, Run
from opc_bridge.openopc.patches import speed
from opc_bridge.openopc.patches.recovery import session_locked
from opc_bridge.openopc.patching import ENGINE, patches
from opc_bridge.openopc.roles import is_shadow_agent
from opc_bridge.openopc.runs import keeps_its_org, read_engine, shadow_roles
from opc_bridge.openopc.schema import CORPORATE, WORKSPACES_SUFFIX, database_path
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
    session, project = request.get("session_id") or "", request.get("project_id") or engine.project_id
    run, pinned = None, False
    # For another project, the engine passes the message to a delegate, and it comes here again.
    if session and (not engine.store or (project or "default") == (engine.project_id or "default")):
        store = engine.store or SimpleNamespace(db_path=database_path(engine.opc_home, project))
        find = partial(_unfinished_run, session=session, project=project or "default", opc_home=engine.opc_home)
        run, pinned = await asyncio.to_thread(lambda: read_engine(store, find) or (None, False))

    asked = {**request, **(request.get("message_metadata") or {})}
    if is_shadow_agent(asked.get("preferred_agent")):
        if run or str(asked.get("mode")).strip().lower() in ("company", "org", "custom"):
            raise ValueError(ONLY_IN_TASK_MODE)
        await prepare_for_shadow_roles()
    if run and pinned:
        built_in = {"mode": "company", "company_profile": CORPORATE, "org_id": None}
        request.update(built_in if run.org == CORPORATE else {"mode": "org", "org_id": run.org})
    call.apply_defaults()
    with speed.working_on(session if run and str(request["content"]).startswith(BRIDGE_VOICE) else ""):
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


def _unfinished_run(database: EngineDatabase, session: str, project: str, opc_home: Path) -> tuple[Run | None, bool]:
    """The session's run, and whether it must stay with its organisation."""
    run = database.unfinished_run(session)
    if run is None or not keeps_its_org(database, run, opc_home):
        return run, False
    require_admitted()
    _follow_workspace(database, run, project)
    return run, True


def _follow_workspace(database: EngineDatabase, run: Run, project: str) -> None:
    """After a move or a rename the engine would make the old folder again, empty, and its roles would find no files."""
    old = Path(run.workspace)
    if old.parent.name.endswith(WORKSPACES_SUFFIX) and not old.exists():
        new = import_module("opc.core.config").get_project_workplace(project).resolve()
        if new != old:
            database.move_workspace(run, new)
