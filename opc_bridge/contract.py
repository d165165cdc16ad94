"""The bridge's own view of the engine's work. `opc_bridge.openopc.items` fills it in."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

BRIDGE_VOICE = "[OpenOPC Shadow]"  # Begins everything that the bridge says in its own name.
ENDED_PHASES = frozenset({"approved", "failed", "cancelled"})


def item_key(database: str | Path, item_id: str) -> str:
    """The key of an item's task. A copied project keeps its item ids, so the project's folder is part of it."""
    return f"{os.path.basename(os.path.dirname(database))}/{item_id}"


@dataclass(frozen=True)
class WorkItem:
    id: str
    title: str = ""
    role: str = ""
    phase: str = "ready"
    parent_id: str = ""
    depends_on: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()  # `depends_on` without the work that the item has itself delegated.
    is_shadow: bool = False
    turn: str = ""  # Changes when the engine takes an answer or a manager edits the item, and at no other time.
    taken_turn: str = ""  # The last turn whose answer the engine took.
    assignment: str = ""
    deliverables: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    notes: str = ""
    output: str = ""
    handoff_report: str = ""
    review_of: str = ""  # On a review, the item to be judged.
    deleted: bool = False
    replaced_by: tuple[str, ...] = ()
    handles_failures: bool = False  # A manager's item that was woken to decide about failed work.


@dataclass(frozen=True)
class EngineRef:
    """What it takes to find a parked item again, weeks later and from another process."""

    key: str
    database: str
    project: str
    session: str
    task_id: str
    role: str
    workspace: str
    item_id: str = ""  # Task mode has no work item and no run.
    run_id: str = ""
    org_id: str = ""  # Set in org mode only.

    @property
    def mode(self) -> str:
        if not self.item_id:
            return "task"
        return "org" if self.org_id else "company"

    def to_json(self) -> dict[str, str]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> EngineRef | None:
        """None for a task that some other caller parked, such as the demo."""
        return cls(**data) if set(data) == {field.name for field in fields(cls)} else None


@dataclass(frozen=True)
class Question:
    """One turn that the engine wants a shadow role to answer."""

    ref: EngineRef
    engine_home: str
    item: WorkItem
    kind: str
    description: str
    brief: str
    feedback: str = ""
    priority: int = 5
    ancestors: Sequence[WorkItem] = ()
    dependants: Sequence[dict[str, str]] = ()
    reports: Sequence[dict[str, str]] = ()


@dataclass(frozen=True)
class Reply:
    """An accepted submission or a decision by staff, as the engine is to read it."""

    outcome: str  # A submission's outcome, or "cancelled" or "waived".
    text: str
    files: Sequence[Path] = ()
    delegations: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class Waiting:
    """A parked turn that the engine should be made to dispatch again."""

    ref: EngineRef
    turn: str
    task_id: str = ""  # Empty if the park was never recorded.
    problem: str = ""
