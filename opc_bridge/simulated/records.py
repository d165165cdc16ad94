"""The simulated engine's stored runs. They outlive a driver, as a real engine's database outlives its process."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef, ItemState, Letter, RunState, Survey, WorkItem
from shadow_tasks.signoffs.edits import check_edit
from shadow_tasks.signoffs.plan import Stage


@dataclass
class Run:
    id: str
    goal: str
    items: dict[str, WorkItem]  # An AI role's item has its `output` from the start.
    project: str = "demo"
    files: dict[str, dict[str, bytes]] = field(default_factory=dict)  # What each AI item writes, by name.
    rejections: dict[str, list[str]] = field(default_factory=dict)  # What the manager says to an item's next answers.
    feedback: dict[str, str] = field(default_factory=dict)
    mail: dict[str, list[Letter]] = field(default_factory=dict)  # By role.
    halt: RunState | None = None

    def ref(self, item: WorkItem) -> EngineRef:
        return EngineRef(task_id=item.id, session=self.id, role=item.role, item_id=item.id, run_id=self.id)

    def update(self, item_id: str, **changes: Any) -> None:
        self.items[item_id] = replace(self.items[item_id], **changes)

    def edit(self, item_id: str, **changes: Any) -> None:
        """A manager's edit. Raises if it would get round a sign-off."""
        check_edit(self.items, edited := replace(self.items[item_id], **changes))
        self.items[item_id] = edited
        if edited.stage == Stage.PARKED:
            self.update(item_id, stage=Stage.ACTIVE, turn=next_turn(edited))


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
        found = (items[ref.item_id] for ref in refs if ref.item_id in items)
        return {item.id: ItemState(item.stage, item.turn, item.receipt) for item in found}

    def needs_survey(self) -> bool:
        return self._surveyed != set(self.runs)

    def note_failed_park(self) -> None:
        self._surveyed = None

    def survey(self) -> Survey:
        survey, self._surveyed = Survey(), set(self.runs)
        for run in list(self.runs.values()):
            items = list(run.items.values())
            survey.parked += [(run.ref(item), item.turn) for item in items if item.stage == Stage.PARKED]
            survey.in_flight += [run.ref(item) for item in items if item.stage == Stage.ACTIVE][:1]
        return survey

    def letters_for(self, ref: EngineRef) -> Sequence[Letter]:
        return self.runs[ref.run_id].mail.get(ref.role, ()) if ref.run_id in self.runs else ()

    def files_of(self, ref: EngineRef, ancestor_id: str) -> tuple[Path, list[str]]:
        run = self.runs[ref.run_id]
        return self.workspace(run), list(run.files.get(ancestor_id, ()))
