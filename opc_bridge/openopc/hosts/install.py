"""Puts in every seam, for parking and for hosting. Which processes resume is decided by the seams that they reach."""

from __future__ import annotations

from functools import cache

from opc_bridge.openopc import driver
from opc_bridge.openopc.hosts import agent_name, channels, chat, office_ui, owner, recovery
from opc_bridge.openopc.hosts.revisions import missing_behaviour
from opc_bridge.openopc.install import install, startup
from opc_bridge.openopc.patching import registry

GROUPS = (driver.stopping, recovery.group, owner.group, channels.group)
# Most processes never load these modules, so their seams are checked only when one does.
ON_DEMAND = (recovery.store_group, chat.group, office_ui.group, agent_name.group)


@cache
def install_everything() -> None:
    startup.install()  # This does the refusing, and the registry installs nothing once anything is missing.
    registry.missing += [lack for lack in missing_behaviour() if lack not in registry.missing]
    agent_name.allow()
    install()
    registry.add(*GROUPS)
    registry.add(*ON_DEMAND)
