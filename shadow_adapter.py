"""The public Python names. Each loads on first use, so a worker needs no engine and a server needs no worker."""

from importlib import import_module
from typing import Any

_HOMES = {
    "ShadowModeAdapter": "opc_bridge.openopc.adapter",
    "ShadowWorker": "shadow_tasks.worker",
    **dict.fromkeys(("Deliverable", "NodeFault", "PassingFault", "TaskFault"), "shadow_tasks.worker"),
    "start_server_in_thread": "shadowproject.server",
    "__version__": "shadow_tasks",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
