"""Other revisions of the engine have the names of the seams, but not the rules behind them."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec


def missing_behaviour() -> list[str]:
    """What the bridge relies on and this engine lacks. On such an engine work would park, and the run not finish."""
    missing = []
    executor = getattr(import_module("opc.engine"), "CompanyWorkItemExecutor", None)
    if not hasattr(executor, "wake_live_run_dispatcher"):
        missing.append("the fixes to resuming that came with wake_live_run_dispatcher")
    if hasattr(import_module("opc.engine").OPCEngine, "can_answer_checkpoint"):
        missing.append("a way to answer a checkpoint that is hidden from the owner (see can_answer_checkpoint)")
    if find_spec("opc.core.company_controller"):
        missing.append("work item writes without a controller's lease (see opc.core.company_controller)")
    return missing
