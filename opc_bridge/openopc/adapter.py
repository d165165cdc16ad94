"""The name `shadow` among the engine's agents. Importing this installs the patches, and has the process resume runs."""

from __future__ import annotations

from typing import Any

from opc.core.models import AgentStatus
from opc.layer3_agent.adapters.base import ExternalAgentAdapter

from opc_bridge.openopc.hosts.embedded import declare_long_lived
from opc_bridge.openopc.install import install
from opc_bridge.openopc.roles import AGENT_NAME


class ShadowModeAdapter(ExternalAgentAdapter):
    """The engine runs an adapter as a process, which can finish or fail but cannot wait. So the patches do the work."""

    agent_type = default_command = AGENT_NAME

    async def is_available(self) -> bool:
        """False, or the engine would hand a person the work of any role whose own agent is missing."""
        return False

    async def get_status(self) -> AgentStatus:
        return AgentStatus.IDLE

    def build_invocation(self, task: Any, workspace_path: str | None = None) -> tuple[list[str], dict[str, Any]]:
        raise NotImplementedError("A shadow role has no command line. Its turns are parked before one is needed.")

    async def execute(self, task: Any, workspace_path: str) -> Any:
        raise NotImplementedError("Give the work to the engine with process_message. It parks a shadow role's turns.")


install()
declare_long_lived()
