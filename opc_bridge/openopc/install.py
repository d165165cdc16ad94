"""Puts the seams into the engine."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from importlib import import_module
from typing import Any

from opc_bridge.openopc.patches import data_files, dispatch, records, routing, stand_ins
from opc_bridge.openopc.patching import SeamGroup, registry
from opc_bridge.openopc.roles import is_shadow_agent
from opc_bridge.openopc.runs import shadow_roles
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
    return await original(engine, *args, **kwargs)


async def _prepare() -> None:
    registry.require_support()
    import_module("opc_bridge.openopc.turns")
    with suppress(Exception):  # The park meets the same fault, tells the owner, and is repeated later.
        await asyncio.to_thread(threads.open_ledger)
