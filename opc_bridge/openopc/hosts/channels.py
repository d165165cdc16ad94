"""`opc run` and `opc channels start`."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc.driver import OpenOpcDriver
from opc_bridge.openopc.hosts.embedded import start_resuming
from opc_bridge.openopc.patching import Need, patches


class ChannelDriver(OpenOpcDriver):
    label = "opc channels"


@patches.wrap(
    "opc.layer0_interaction.message_bus:MessageBus.start",
    "Starts resuming when channels start to listen.",
    Need.OPTIONAL,
)
async def start_with_bus(original: Any, bus: Any) -> Any:
    engine = getattr(bus._inbound_handler, "__self__", None)
    if getattr(engine, "channel_manager", None):
        await start_resuming(ChannelDriver(engine))
    return await original(bus)
