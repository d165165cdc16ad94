"""Run by `doctor` as a script, in a new process of the engine's Python, to see what a stock command would load."""

import json
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Any

# What `opc` loads, with the Office UI. They are only imported: no engine is made.
_MODULES = ("opc.engine", "opc.cli.app", "opc.plugins.office_ui.ws_handler", "opc.plugins.office_ui.services.session")


def probe() -> dict[str, Any]:
    report: dict[str, Any] = {"hook": "opc_bridge.autoload" in sys.modules, "engine": "", "package": False}
    if not (spec := find_spec("opc")):
        return report
    for module in _MODULES:
        import_module(module)
    built_in = import_module("opc.layer2_organization.company_runtime_profiles").get_builtin_roles("corporate")
    report |= {"engine": str(spec.origin), "built_in_roles": [role.id for role in built_in]}
    if find_spec("opc_bridge"):
        import_module("opc_bridge.openopc.hosts.install").install_everything()
        report |= {"package": True, "missing": import_module("opc_bridge.openopc.patching").registry.missing}
    return report


if __name__ == "__main__":
    del sys.path[0]  # This folder, whose modules would hide others of the same name.
    print(f"\n{json.dumps(probe())}")
