"""`opc run` and `opc channels start`."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc.driver import EngineHost, start_hosting
from opc_bridge.openopc.patching import SeamGroup

group = SeamGroup("Resume behind channels")


class ChannelHost(EngineHost):
    label = "opc channels"


@group.wrap("opc.layer0_interaction.message_bus:MessageBus.start", "Starts the relay when channels start to listen.")
async def start_with_bus(original: Any, bus: Any) -> Any:
    engine = getattr(bus._inbound_handler, "__self__", None)
    if getattr(engine, "channel_manager", None):
        await start_hosting(ChannelHost(engine))
    return await original(bus)
