"""A run's graph of work, as far as sign-offs are concerned."""

from dataclasses import dataclass
from enum import Enum


class Stage(str, Enum):
    WAITING = "waiting"  # For its dependencies, or for its manager to release it.
    ACTIVE = "active"
    PARKED = "parked"
    IN_REVIEW = "in review"
    APPROVED = "approved"
    FAILED = "failed"
    CANCELLED = "cancelled"


ENDED = frozenset({Stage.APPROVED, Stage.FAILED, Stage.CANCELLED})


@dataclass(frozen=True)
class PlannedItem:
    id: str
    title: str = ""
    role: str = ""
    stage: Stage = Stage.ACTIVE
    parent_id: str = ""
    depends_on: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # `depends_on` without the work that the item has itself delegated.
    is_shadow: bool = False
    deleted: bool = False
    replaced_by: tuple[str, ...] = ()
    handles_failures: bool = False  # A manager's item that was woken to decide about failed work.
