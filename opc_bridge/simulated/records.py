"""The simulated engine's stored runs. They outlive a driver, as a real engine's database outlives its process."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

from opc_bridge.contract import (
    BypassedItem,
    EngineRef,
    Guarded,
    ItemState,
    Letter,
    OrgRoles,
    RunPlan,
    RunState,
    Survey,
    WorkItem,
)
from shadow_tasks.signoffs.edits import check_edit
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.text import sha256


@dataclass
class Run:
    id: str
    goal: str
    items: dict[str, WorkItem]
    project: str = "demo"
    says: dict[str, list[str]] = field(default_factory=dict)  # Each AI item's text in each turn. The last one repeats.
    files: dict[str, dict[str, bytes]] = field(default_factory=dict)  # What each AI item writes, by name.
    rejections: dict[str, list[str]] = field(default_factory=dict)  # What the manager says to an item's next answers.
    mail: dict[str, list[Letter]] = field(default_factory=dict)  # By role.
    eager: set[str] = field(default_factory=set)  # Items that the engine starts without waiting, as for `info`.
    turns: Counter[str] = field(default_factory=Counter)  # How many each item has finished.
    halt: RunState | None = None

    def ref(self, item: WorkItem) -> EngineRef:
        return EngineRef(task_id=item.id, session=self.id, role=item.role, item_id=item.id, run_id=self.id)

    def update(self, item_id: str, **changes: Any) -> None:
        self.items[item_id] = replace(self.items[item_id], **changes)

    def add(self, item: WorkItem) -> None:
        """A manager's new work, which the manager's own item then waits for."""
        self.items[item.id] = replace(item, created_at=time.time())
        if parent := self.items.get(item.parent_id):
            self.update(parent.id, depends_on=(*parent.depends_on, item.id))

    def edit(self, item_id: str, **changes: Any) -> None:
        """A manager's edit. Raises if it would take a shadow role out of the plan."""
        check_edit(self.items, edited := replace(self.items[item_id], **changes))
        self.items[item_id] = edited
        if edited.stage == Stage.PARKED and edited.is_shadow:
            self.update(item_id, stage=Stage.ACTIVE, turn=next_turn(edited))

    def reopen(self, item_id: str, feedback: str = "") -> None:
        self.update(item_id, stage=Stage.WAITING, directions=feedback, has_draft=False, is_held=False)


def next_turn(item: WorkItem) -> str:
    return str(int(item.turn.partition(".")[0]) + 1)


@dataclass
class SimulatedRecords:
    folder: Path
    runs: dict[str, Run] = field(default_factory=dict)
    _surveyed: set[str] | None = None

    @property
    def home(self) -> str:
        return str(self.folder)

    def workspace(self, run: Run) -> Path:
        return self.folder / "workspaces" / run.project

    def states_of(self, refs: Sequence[EngineRef]) -> dict[str, ItemState]:
        items = {item.id: item for run in list(self.runs.values()) for item in list(run.items.values())}
        found = ((ref.key, items[ref.item_id]) for ref in refs if ref.item_id in items)
        return {key: ItemState(item.stage, item.turn, item.receipt) for key, item in found}

    def needs_survey(self) -> bool:
        return self._surveyed != set(self.runs)

    def note_failed_park(self) -> None:
        self._surveyed = None

    def survey(self) -> Survey:
        survey, self._surveyed = Survey(), set(self.runs)
        for run in list(self.runs.values()):
            items = list(run.items.values())
            parked = [item for item in items if item.stage == Stage.PARKED]
            survey.parked += [(run.ref(item), item.turn) for item in parked if not item.is_held]
            survey.held += [(run.ref(item), run.turns[item.id]) for item in parked if item.is_held]
            survey.in_flight += [run.ref(item) for item in items if item.stage in (Stage.ACTIVE, Stage.WAITING)][:1]
        return survey

    def orgs(self) -> Sequence[OrgRoles]:
        runs = list(self.runs.values())
        held = {item.role: item.is_shadow for run in runs for item in list(run.items.values())}
        return [OrgRoles("simulated", held, datetime.now(timezone.utc))]

    def unchecked(self, guarded: Sequence[Guarded]) -> Sequence[BypassedItem]:
        """No run of this engine can do without the bridge."""
        return ()

    def plan_of(self, ref: EngineRef) -> RunPlan:
        run = self.runs[ref.run_id]
        items = {
            item.id: replace(item, task_id=item.id, assignment_digest=sha256(f"{item.assignment} {item.directions}"))
            for item in list(run.items.values())
        }
        return RunPlan(run.project, self.workspace(run), run.goal, items)

    def letters_for(self, ref: EngineRef) -> Sequence[Letter]:
        return self.runs[ref.run_id].mail.get(ref.role, ()) if ref.run_id in self.runs else ()

    def files_of(self, ref: EngineRef, ancestor_id: str) -> tuple[Path, list[str]]:
        run = self.runs[ref.run_id]
        return self.workspace(run), list(run.files.get(ancestor_id, ()))
