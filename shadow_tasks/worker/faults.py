"""The three ways for work to go wrong. None of them ever becomes a submission."""

import random
from collections.abc import Mapping
from datetime import datetime, timezone
from email.utils import parsedate_to_datetime

LONGEST_RETRY_AFTER = 3600


class Fault(Exception):
    pass


class PassingFault(Fault):
    """It may work next time. The worker tries again, and then gives the task back, which counts as an attempt."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class NodeFault(Fault):
    """This node can do no task: its key, model, quota or settings. It releases what it holds, and stops."""


class TaskFault(Fault):
    """This task cannot be done as it stands. It goes to staff with the reason."""


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that a Retry-After header asks for, or 0."""
    value = headers.get("retry-after", "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = (parsedate_to_datetime(value) - datetime.now(timezone.utc)).total_seconds()
        except (ValueError, TypeError):
            return 0
    return min(seconds, LONGEST_RETRY_AFTER) if seconds > 0 else 0


def back_off(failures: int, first: float, longest: float) -> float:
    """Doubles with each failure in a row. Uneven, so that nodes that failed together do not return together."""
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(0.75, 1)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
