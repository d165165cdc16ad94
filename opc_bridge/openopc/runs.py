"""What this process knows about its runs that have shadow roles."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field
from typing import Any

from opc_bridge.contract import Waiting
from opc_bridge.openopc.roles import ShadowRoles, find_shadow_roles


@dataclass(frozen=True)
class Handover:
    """An answer that has been returned to the engine, which has not yet acted on it."""

    turn: str
    taken_in: frozenset[str]  # The engine has taken it once it writes the item in one of these phases.


@dataclass
class LiveRun:
    """A run whose dispatcher is working right now."""

    shadow_roles: frozenset[str]
    wake: asyncio.Event  # The dispatcher's own; the engine's public wake call cannot reach it from another task.
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    roles_in_turn: dict[str, str] = field(default_factory=dict)  # By task, until its turn is written up.
    handovers: dict[str, Handover] = field(default_factory=dict)


live_runs: dict[str, LiveRun] = {}
parks_to_repeat: dict[str, Waiting] = {}  # Parked in the engine with no task to show for it, by task key.


def shadow_roles(org: Any) -> ShadowRoles:
    """Goes by the configuration. The engine's choice of agent is no guide: staffing turns `shadow` into `native`."""
    if not hasattr(org, "list_agents"):  # Parts of the engine can be built without an organisation.
        return ShadowRoles(frozenset())
    agents = {role.role_id: role.preferred_external_agent for role in org.list_agents()}
    return find_shadow_roles(agents, org.opc_home)
