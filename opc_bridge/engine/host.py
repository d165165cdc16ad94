"""Which processes resume runs, and how they reach their engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from opc_bridge.engine.registry import SeamGroup, registry
from opc_bridge.work_items import EngineRef

if TYPE_CHECKING:
    from opc_bridge.engine.resume import Message
    from opc_bridge.relay import Host

ENGINE = "opc.engine:OPCEngine"

group = SeamGroup("Resume in a program of the user's own", uses=(f"{ENGINE}._get_project_delegate",))


class EngineHost:
    """A program that makes its own `OPCEngine`."""

    def __init__(self, engine: Any) -> None:
        self.engine, self.opc_home = engine, engine.opc_home

    def may_resume(self, ref: EngineRef) -> bool:
        return True

    async def engine_for(self, project: str) -> Any:
        return await self.engine._get_project_delegate(project)

    async def send(self, ref: EngineRef, message: Message) -> str:
        reply: str = await self.engine.process_message(
            message.text,
            project_id=ref.project,
            session_id=ref.session,
            mode=ref.mode,
            org_id=ref.org_id or None,
            message_metadata=message.metadata,
        )
        return reply


def declare_long_lived() -> None:
    """Have each engine that this process starts resume parked runs, from its start until its shutdown."""
    registry.add(group)


def start_relay(engine: Any, host: Host) -> None:
    from opc_bridge.relay import Relay  # Needs engine names that are checked only at install.

    if not hasattr(engine, "shadow_relay"):
        engine.shadow_relay = Relay(host)
        engine.shadow_relay.start()


@group.wrap(f"{ENGINE}.initialize", "Starts the relay.")
async def start_with_engine(original: Any, engine: Any) -> None:
    await original(engine)
    if engine._owns_active_task_run_registry:  # Not the engines that it makes for other projects and for org mode.
        start_relay(engine, EngineHost(engine))


@group.wrap(f"{ENGINE}.shutdown", "Stops the relay.")
async def stop_with_engine(original: Any, engine: Any) -> None:
    if relay := vars(engine).pop("shadow_relay", None):
        await relay.stop()
    await original(engine)
