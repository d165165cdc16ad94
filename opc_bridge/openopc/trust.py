"""AutoSwarm 1.0 loads a workspace's configuration only once its user has trusted it. The bridge never grants that."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from shadowproject.config import SetupError

TRUST = "opc.core.workspace_trust"


def load_config() -> Any:
    config = import_module("opc.core.config")
    refusals = (import_module(TRUST).WorkspaceTrustRequired,) if find_spec(TRUST) else ()
    try:
        return config.OPCConfig.load(config.get_opc_home() / "config")
    except refusals as error:
        advice = f"As the user who runs the engine, run: autoswarm trust add {error.workspace}"
        raise SetupError(f"The engine does not trust this workspace's configuration. {advice}") from None


def untrusted_workspace() -> str:
    """What to do about it, or "" if the workspace is trusted or the engine asks for no trust."""
    try:
        if find_spec(TRUST) and (import_module("opc.core.config").get_opc_home() / "config").is_dir():
            load_config()
    except SetupError as error:
        return str(error)
    return ""
