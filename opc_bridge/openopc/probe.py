"""Run as a script in a new process of the engine's Python, to see what a stock command would load."""

import json
import pkgutil
import sys
from contextlib import suppress
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any


def probe() -> dict[str, Any]:
    report: dict[str, Any] = {"hook": "opc_bridge.autoload" in sys.modules}
    if not (spec := find_spec("opc")):
        return report
    import_module("opc.engine")
    built_in = import_module("opc.layer2_organization.company_runtime_profiles").get_builtin_roles("corporate")
    report |= {"path": str(spec.origin), "version": _version(), "built_in_roles": [role.id for role in built_in]}
    return report | _bridge() if find_spec("opc_bridge") else report


def _version() -> str:
    for name in ("autoswarm", "opc"):
        with suppress(metadata.PackageNotFoundError):
            return f"{name} {metadata.version(name)}"
    return "opc"


def _bridge() -> dict[str, Any]:
    from opc_bridge.openopc.admission import fingerprint
    from opc_bridge.openopc.install import install
    from opc_bridge.openopc.patching import Need, patches
    from opc_bridge.openopc.trust import untrusted_workspace

    install()
    for patch in patches.declared:  # A patch goes in when its module is imported. No engine is made.
        try:
            import_module(patch.module)
        except ImportError:
            if patch.need == Need.REQUIRED:
                patches.missing.append(patch.target)
    for target in patches.called:
        try:
            pkgutil.resolve_name(target)
        except (ImportError, AttributeError):
            patches.missing.append(target)
    return {
        "package": True,
        "fingerprint": fingerprint(),
        "missing": patches.missing,
        "left_out": patches.left_out,
        "untrusted": untrusted_workspace(),
    }


if __name__ == "__main__":
    del sys.path[0]  # This folder, whose modules would hide others of the same name.
    print(f"\n{json.dumps(probe())}")
