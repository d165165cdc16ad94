"""Imported by openopc_shadow.pth in every Python program of this environment. It only waits for the engine to load."""

import sys

from opc_bridge.import_hook import watch_package, when_imported


def _guard_store() -> None:
    from opc_bridge.openopc.hosts.recovery import store_group
    from opc_bridge.openopc.patching import registry

    registry.add(store_group)


def _guard_tools() -> None:
    """`opc-collab` can run a manager's tools in its own process, with no engine."""
    if "opc.engine" not in sys.modules:
        from opc_bridge.openopc.patches import records
        from opc_bridge.openopc.patching import registry

        registry.add(records.group)


def _install() -> None:
    from opc_bridge.openopc.hosts.install import install_everything

    install_everything()


watch_package("opc")
when_imported("opc.database.store", _guard_store)
when_imported("opc.layer4_tools.collaboration_dispatch", _guard_tools)
when_imported("opc.engine", _install)
