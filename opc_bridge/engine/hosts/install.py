"""Puts in every seam, for parking and for hosting. Which processes resume is decided by the seams that they reach."""

from __future__ import annotations

from opc_bridge.engine import host
from opc_bridge.engine.hosts import agent_name, channels, chat, office_ui, owner, recovery
from opc_bridge.engine.install import install
from opc_bridge.engine.registry import registry

# Most processes never load these modules, so their seams are checked only when one does.
ON_DEMAND = (recovery.store_group, chat.group, office_ui.group, *agent_name.groups)


def install_everything() -> None:
    agent_name.allow()
    install()
    registry.add(host.stopping, recovery.group, owner.group, channels.group)
    registry.add(*ON_DEMAND)
