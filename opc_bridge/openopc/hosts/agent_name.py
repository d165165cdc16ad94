"""`--agent shadow`. The commands keep fixed lists of agents, and silently turn any other name into an LLM."""

from __future__ import annotations

import sys
from contextlib import AsyncExitStack
from functools import partial
from typing import Any

from opc_bridge.import_hook import when_imported
from opc_bridge.openopc.patches.messages import ONLY_IN_TASK_MODE
from opc_bridge.openopc.patches.recovery import session_locked
from opc_bridge.openopc.patching import patches
from opc_bridge.openopc.roles import AGENT_NAME, is_shadow_agent
from opc_bridge.tasks import threads

CLI = "opc.cli.app"
SESSIONS = "opc.plugins.office_ui.services.session"
AGENT_LISTS = {
    CLI: "_VALID_PREFERRED_AGENTS",
    "opc.plugins.office_ui.execution_identity": "PREFERRED_AGENTS",
    "opc.core.execution_agents": "EXECUTION_AGENTS",  # Only later engines have this module.
}

patches.calls(f"{SESSIONS}:SessionService.persist_session_config", f"{SESSIONS}:SessionService.resolve_task_identity")


def allow() -> None:
    """Done on an unsupported engine too: the name must reach `process_message` to be refused there."""
    for module, name in AGENT_LISTS.items():
        when_imported(module, partial(_add_to_list, module, name))


def _add_to_list(module: str, name: str) -> None:
    names = vars(sys.modules[module])
    if name in names:
        names[name] = names[name] | {AGENT_NAME}
    else:
        patches.missing.append(f"{module}:{name}")


@patches.wrap(
    f"{SESSIONS}:SessionService.send",
    "Gives a reused session to `shadow`, where it would keep its old agent, and waits while another process runs it.",
)
async def send_to_shadow(original: Any, sessions: Any, **request: Any) -> Any:
    to_shadow = is_shadow_agent(request.get("preferred_agent"))
    if not (to_shadow or threads.database_exists()):
        return await original(sessions, **request)
    engine = await sessions.context.engine_for_project(request["project_id"])
    task = await engine.store.get_task(request["task_id"])
    if to_shadow:
        identity = sessions.resolve_task_identity(task, default_exec_mode=request.get("mode"))
        if not identity.is_task:
            raise ValueError(ONLY_IN_TASK_MODE)
        settings = {"exec_mode": "task", "company_profile": identity.company_profile, "preferred_agent": AGENT_NAME}
        if task:
            await sessions.persist_session_config(task, engine=engine, **settings)
    # It would refuse the message for as long as a host is continuing the run after a restart.
    async with session_locked(engine, task.parent_session_id or task.session_id) if task else AsyncExitStack():
        return await original(sessions, **request)
