"""What the two sides of the bridge say to each other. It imports neither an engine nor Django.

A run, an item and an answer are known by their ids. Folders and project names change while a task waits, so a driver
looks those up when it needs them.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any, Protocol

from shadow_tasks.signoffs.plan import PlannedItem, Stage
from shadow_tasks.signoffs.terms import gate_key

BRIDGE_VOICE = "[OpenOPC Shadow]"  # Begins everything that the bridge says in its own name.


@dataclass(frozen=True)
class Receipt:
    """The engine's record of the last answer that it took for an item."""

    turn: str
    answer_id: str  # Release 1.0 left this empty.

    def is_for(self, turn: str, answer_id: str) -> bool:
        return self.turn == turn and self.answer_id in ("", answer_id)


@dataclass(frozen=True)
class WorkItem(PlannedItem):
    turn: str = ""  # Changes when the engine takes an answer or a manager edits the item, and at no other time.
    receipt: Receipt | None = None
    assignment: str = ""
    deliverables: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    notes: str = ""
    output: str = ""
    handoff_report: str = ""
    directions: str = ""  # All else that an AI is told: its manager's asides, the owner's message, a rejection.
    turns: int = 0  # How often its role has done it.
    mail: str = ""  # Letters for its role that come with this turn.
    reads_mail: bool = False  # It is a turn that the engine makes only for that.
    scope: str = ""  # The name by which managers refer to it.
    rejections: int = 0
    task_id: str = ""  # The engine's runtime task, once it has had a turn.
    is_held: bool = False  # The check keeps it waiting. Otherwise a parked item waits for its own holder.
    check_failed: bool = False  # Its last turn could not reach the shadow database, or the files.

    def with_draft(self, text: str, draft_id: str) -> WorkItem:
        return replace(self, has_draft=True, output=text, handoff_report="", result_digest=draft_id)


@dataclass(frozen=True)
class RunPlan:
    project: str
    workspace: Path
    goal: str
    items: Mapping[str, WorkItem]


@dataclass(frozen=True)
class EngineRef:
    """Finds a parked item again, weeks later and from another process. Tasks store it, so new fields need defaults."""

    task_id: str
    session: str
    role: str
    item_id: str = ""
    run_id: str = ""
    request_id: str = ""  # Task mode has no item and no run, and reuses one task for all of a session's requests.
    own_store: str = ""  # The database of a program that keeps it outside the engine's home.
    gate: str = ""  # On a sign-off that a gate has opened for the item.

    @property
    def key(self) -> str:
        """The key of the item's task."""
        return gate_key(self.item_id, self.gate) if self.gate else self.item_id or f"{self.task_id}/{self.request_id}"

    def for_item(self, item: WorkItem) -> EngineRef:
        """Another item of the same run."""
        return replace(self, task_id=item.task_id, role=item.role, item_id=item.id, gate="")

    def to_json(self) -> dict[str, str]:
        return dict(vars(self))

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> EngineRef:
        """Raises TypeError if an id is missing."""
        return cls(**{known.name: data[known.name] for known in fields(cls) if known.name in data})


@dataclass(frozen=True)
class Question:
    """One turn that the engine wants a shadow role to answer."""

    ref: EngineRef
    engine_home: str
    project: str
    workspace: Path
    item: WorkItem
    kind: str
    goal: str = ""
    feedback: str = ""
    owner_message: str = ""
    priority: int = 5
    reports: Sequence[dict[str, str]] = ()


@dataclass(frozen=True)
class Reply:
    """An accepted submission or a decision by staff, as the engine is to read it."""

    id: str  # For the receipt.
    outcome: str  # A submission's outcome, or "cancelled" or "waived".
    text: str
    files: Sequence[Path] = ()
    delegations: Sequence[dict[str, Any]] = ()


@dataclass(frozen=True)
class ItemState:
    stage: Stage
    turn: str = ""
    receipt: Receipt | None = None
    reason: str = ""


@dataclass(frozen=True)
class BypassedItem:
    """An item whose last turn ended without the bridge: with an AI's words for a shadow role's, or past a gate."""

    id: str
    title: str
    role: str
    project: str
    run_id: str
    attempt: int
    gate: str = ""


@dataclass(frozen=True)
class Guarded:
    """Work that must never finish without the bridge. Empty fields match anything."""

    role: str  # Empty for the final delivery.
    since: datetime
    org: str = ""
    project: str = ""
    gate: str = ""  # Empty for a shadow role's own work.


@dataclass(frozen=True)
class OrgRoles:
    org: str
    held: Mapping[str, bool]  # Whether each of its roles is a shadow role.
    saved_at: datetime


@dataclass
class Survey:
    """What the engine's records hold that no event announces."""

    parked: list[tuple[EngineRef, str]] = field(default_factory=list)  # Each with its turn.
    held: list[tuple[EngineRef, int]] = field(default_factory=list)  # Each with its attempt.
    in_flight: list[EngineRef] = field(default_factory=list)  # One item of each run that a crash may have cut off.
    bypassed: list[BypassedItem] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # What could not be read.


@dataclass(frozen=True)
class Letter:
    id: str
    text: str


class RunState(Enum):
    IDLE = auto()
    LIVE = auto()  # This process is working on it.
    BUSY = auto()  # Something else is, or may be. Look again later.
    CUT_OFF = auto()  # A crash or a restart halted it.
    STOPPED = auto()  # The owner halted it, and only they may continue it.


class EngineRecords(Protocol):
    """What an engine has stored. Reading it needs no running engine, and blocks."""

    @property
    def home(self) -> str: ...

    def states_of(self, refs: Sequence[EngineRef]) -> dict[str, ItemState]:
        """By key, without the items that no longer exist. Raises if it cannot tell."""

    def needs_survey(self) -> bool:
        """Cheap. Whether a project has been made, renamed or deleted, or a park has failed, since the last one."""

    def survey(self) -> Survey: ...

    def orgs(self) -> Sequence[OrgRoles]:
        """As the org files stand. Cheap while none has changed."""

    def unchecked(self, guarded: Sequence[Guarded]) -> Sequence[BypassedItem]:
        """Those of these items that have finished in a run that the bridge never saw."""

    def plan_of(self, ref: EngineRef) -> RunPlan:
        """The item's whole run."""

    def letters_for(self, ref: EngineRef) -> Sequence[Letter]:
        """All mail to the item's role in its run. Cheap while none is new."""

    def files_of(self, ref: EngineRef, ancestor_id: str) -> tuple[Path, list[str]]:
        """The run's workspace, and the names of the files that an AI wrote or listed there. None is checked."""


class EngineDriver(Protocol):
    """How one process makes its engine take answers. In turn, the engine calls `tasks.turns`, and `tasks.checks`."""

    label: str
    has_owner: bool  # Whether someone can watch its runs. A process without gives way to one with.

    @property
    def records(self) -> EngineRecords: ...

    def note_others(self, *, outranked: bool) -> None:
        """Called every second, to say whether a process that comes before this one is up in the same home."""

    async def reserve(self, ref: EngineRef) -> AbstractContextManager[object] | None:
        """Keep the item's run for this process until the result is left. Re-entrant. None if another has it."""

    async def state_of_run(self, ref: EngineRef) -> RunState: ...

    async def wake(self, refs: Sequence[EngineRef]) -> list[EngineRef]:
        """Have a live run give these items another turn. Returns those that it was not already coming to."""

    async def resume(self, ref: EngineRef, items: Sequence[EngineRef]) -> None:
        """Start an idle or cut-off run, with another turn for these items. This lasts until the run next stops."""
