"""Imposes the rules of AutoSwarm 1.0.0, as read in its source, on OpenOPC d14f392.

`FrozenCompany` copies this package into a copy of the engine. It runs there as `opc.shim`, and nowhere else.
"""

import sys


def replaces(owner):
    """Put the function on `owner` under its own name. It finds what was there before in its attribute `old`."""

    def replace(function):
        function.old = getattr(owner, function.__name__, None)
        setattr(owner, function.__name__, function)
        return function

    return replace


def caller():
    """The name of the function that called ours. It tells which of the engine's writes this is."""
    frame = sys._getframe(2)
    return frame.f_code.co_name if frame.f_globals.get("__name__", "").startswith("opc.") else ""
