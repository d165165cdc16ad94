"""How a scenario fails. `assert` is no use here, because `python -O` removes it."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Failed(AssertionError):
    """What should have happened did not. The first line of the message is for the user."""


class EngineError(Failed):
    """An exception in the engine's process."""


def check(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


def wait_for(condition: Callable[[], T | None], seconds: float = 60, every: float = 0.05, *, what: str = "") -> T:
    """The condition's first true value. `what` ends the sentence "Waited 60 s for ..."."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        check(time.monotonic() < give_up, f"Waited {seconds:.0f} s for {what or condition}.")
        time.sleep(every)
    return value
