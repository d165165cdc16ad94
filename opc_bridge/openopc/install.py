"""Puts the seams into the engine."""

from __future__ import annotations

import asyncio
import inspect
from contextlib import suppress
from importlib import import_module
from typing import Any

from opc_bridge.openopc.patches import data_files, dispatch, records, routing, stand_ins
from opc_bridge.openopc.patching import SeamGroup, registry
from opc_bridge.openopc.records import org_of_open_run
from opc_bridge.openopc.roles import is_shadow_agent
from opc_bridge.openopc.runs import shadow_roles
from opc_bridge.resume.service import shadow_in_use
from opc_bridge.tasks import threads

GROUPS = (routing.group, dispatch.group, stand_ins.group, records.group, data_files.group)

# Public methods only, so that this group still installs on an engine that lacks the others.
startup = SeamGroup("Start safely")


def install() -> None:
    """From here on, shadow roles park. Repeating it changes nothing. Resuming also needs `host.declare_long_lived`."""
    registry.add(startup)
    registry.add(*GROUPS)


@startup.wrap("opc.engine:OPCEngine.initialize", "Refuses shadow roles on an engine that lacks a seam.")
async def check_org(original: Any, engine: Any) -> None:
    await original(engine)
    if shadow_roles(engine.org_engine).ids:
        await _prepare()


@startup.wrap("opc.engine:OPCEngine.process_message", "Does the same for a task-mode request that names `shadow`.")
async def check_request(original: Any, engine: Any, *args: Any, **kwargs: Any) -> Any:
    if is_shadow_agent(kwargs.get("preferred_agent")):
        await _prepare()
    request = inspect.signature(original).bind(engine, *args, **kwargs).arguments
    here = engine.store and request.get("project_id") in (None, engine.project_id or "default")
    if here and request.get("session_id") and shadow_in_use():
        # The engine gives a session's run to whichever organisation the latest message happens to name.
        org = await asyncio.to_thread(org_of_open_run, engine.store.db_path, request["session_id"])
        if org:
            built_in = {"mode": "company", "company_profile": org, "org_id": None}
            request |= built_in if org == "corporate" else {"mode": "org", "org_id": org}
    return await original(**request)


async def _prepare() -> None:
    registry.require_support()
    import_module("opc_bridge.openopc.turns")
    with suppress(Exception):  # The park meets the same fault, tells the owner, and is repeated later.
        await asyncio.to_thread(threads.open_ledger)
