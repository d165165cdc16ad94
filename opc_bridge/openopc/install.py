"""Puts every patch into the engine. Which processes then resume runs is decided by the patches that they reach."""

from functools import cache

from opc_bridge.openopc.hosts import agent_name, channels, chat, embedded, office_ui
from opc_bridge.openopc.patches import (
    data_files,
    dispatch,
    halts,
    leases,
    messages,
    owner,
    recovery,
    reorgs,
    routing,
    speed,
    writes,
)
from opc_bridge.openopc.patching import patches

# Importing each of these declares its patches.
PATCHED_BY = (
    *(messages, routing, dispatch, halts, writes, reorgs, recovery, data_files, leases, owner, speed),
    *(embedded, agent_name, chat, office_ui, channels),
)


@cache
def install() -> None:
    agent_name.allow()
    patches.install()
