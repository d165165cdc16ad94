"""Later engines keep the names of most seams and change the rules behind them. They are known by what they add."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec


def lost_in_redesign() -> list[str]:
    """What the bridge relies on and this engine has given up. On such an engine work would park and never resume."""
    lost = []
    if hasattr(import_module("opc.engine").OPCEngine, "can_answer_checkpoint"):
        lost.append("a way to answer a checkpoint that is hidden from the owner (see can_answer_checkpoint)")
    if find_spec("opc.core.company_controller"):
        lost.append("work item writes without a controller's lease (see opc.core.company_controller)")
    return lost
