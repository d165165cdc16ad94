"""Imported by openopc_shadow.pth in every Python program of this environment. It only waits for the engine to load."""

from opc_bridge.import_hook import when_imported


def _install() -> None:
    from opc_bridge.openopc.install import install

    install()


when_imported("opc", _install)
