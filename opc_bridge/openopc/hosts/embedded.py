"""Ties resuming to an engine's life, in a program of the user's own and under every other host."""

from __future__ import annotations

from typing import Any

from opc_bridge.openopc.driver import OpenOpcDriver
from opc_bridge.openopc.patching import ENGINE, patches
from opc_bridge.resume.service import ResumeService

_long_lived = False

patches.calls(f"{ENGINE}.prepare_active_company_runtimes_for_shutdown")


def declare_long_lived() -> None:
    """Have each engine that this process starts resume parked runs, from its start until its shutdown."""
    global _long_lived
    _long_lived = True


async def start_resuming(driver: OpenOpcDriver) -> None:
    """A later driver takes an earlier one's place, as when a program that imports the adapter starts the Office UI."""
    await _stop_resuming(driver.engine)
    driver.engine.shadow_service = ResumeService(driver)


async def _stop_resuming(engine: Any) -> None:
    if service := vars(engine).pop("shadow_service", None):
        await service.stop()


@patches.wrap(f"{ENGINE}.initialize", "Starts resuming in a program of the user's own.")
async def start_with_engine(original: Any, engine: Any) -> None:
    await original(engine)
    # Not the engines that it makes for other projects and for org mode.
    if _long_lived and engine._owns_active_task_run_registry and not hasattr(engine, "shadow_service"):
        await start_resuming(OpenOpcDriver(engine))


@patches.wrap(f"{ENGINE}.shutdown", "Checkpoints resumed runs, so that the next host continues them.")
async def stop_with_engine(original: Any, engine: Any) -> None:
    if hasattr(engine, "shadow_service"):
        try:
            await engine.prepare_active_company_runtimes_for_shutdown()
        finally:
            await _stop_resuming(engine)
    await original(engine)
