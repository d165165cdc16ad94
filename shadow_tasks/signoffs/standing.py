"""What the shadow database says of one task of a run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from enum import Enum, auto
from typing import Any

from shadow_tasks.signoffs.terms import Terms


class State(Enum):
    OPEN = auto()
    STALLED = auto()  # Open, and waiting for staff. No change opens another round until they have acted.
    GIVEN = auto()  # Approved, or delivered.
    WAIVED = auto()
    REFUSED = auto()  # Rejected, declined, or cancelled by staff.
    CHANGES_REQUESTED = auto()
    VOID = auto()  # Withdrawn, bypassed or erased.


@dataclass(frozen=True)
class Shown:
    """Digests of what a round put before its holder."""

    versions: Mapping[str, str] = field(default_factory=dict)  # Of earlier work, by item.
    files: Mapping[str, str] = field(default_factory=dict)  # By path in the run's workspace.
    assignments: Mapping[str, str] = field(default_factory=dict)  # Of the gated work that an approval starts, by item.

    def to_json(self) -> dict[str, Any]:
        return {name: dict(value) for name, value in vars(self).items()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Shown:
        return cls(**{known.name: data[known.name] for known in fields(cls) if known.name in data})


@dataclass(frozen=True)
class Standing:
    key: str
    role: str
    state: State
    is_sign_off: bool = False
    terms: Terms = Terms()
    approvers: Mapping[str, bool] = field(default_factory=dict)
    shown: Shown = Shown()
    is_bound: bool = True  # False for a task that 1.0 stored, with no record of what it showed.
    holds_back: frozenset[str] = frozenset()  # The items that its holder was told wait for it.
    send_back: tuple[str, ...] = ()
    asked_at: float = 0
    changed_at: float = 0

    @property
    def allows(self) -> bool:
        return self.state in (State.GIVEN, State.WAIVED)
