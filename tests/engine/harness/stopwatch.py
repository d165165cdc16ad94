"""A prelude that notes when the engine enters and leaves the places where the bridge works."""

import time

from opc.engine import OPCEngine
from opc.layer2_organization.company_mode import CompanyWorkItemExecutor
from opc.layer2_organization.company_runtime import CompanyRuntime
from opc.layer2_organization.custom_runtime import CustomRuntimeRunner

__name__ = "opc_bridge.stopwatch"  # Or the bridge takes these wrappers for a program's own callbacks.
moments = []


def note(owner, name, label):
    original = getattr(owner, name)

    async def noted(self, *args, **kwargs):
        role = getattr(args[0], "assigned_to", "")
        moments.append((time.time(), label, role))
        try:
            return await original(self, *args, **kwargs)
        finally:
            moments.append((time.time(), f"after {label}", role))

    setattr(owner, name, noted)


note(CustomRuntimeRunner, "process_message", "message")
note(CompanyWorkItemExecutor, "_execute_multi_team_org", "dispatcher")
note(CompanyRuntime, "bootstrap", "first tick")
note(OPCEngine, "_run_task_once", "turn")


async def readings(engine):
    return moments
