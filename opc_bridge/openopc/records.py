"""All the engine databases of one OPC home. An item is looked for by its id, in whichever project has it today."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

from opc_bridge.contract import BypassedItem, EngineRef, Guarded, ItemState, Letter, OrgRoles, RunPlan, Survey
from opc_bridge.openopc.database import EngineDatabase, Place
from opc_bridge.openopc.mail import Mailbox, mailbox_of
from opc_bridge.openopc.plans import PlanReader
from opc_bridge.openopc.roles import roles_in_files
from opc_bridge.openopc.schema import DATABASE_PATTERNS


def databases_in(opc_home: Path) -> list[Path]:
    return [path.resolve() for pattern in DATABASE_PATTERNS for path in opc_home.glob(pattern)]


@cache
def records_of(opc_home: Path) -> OpenOpcRecords:
    return OpenOpcRecords(opc_home)


class OpenOpcRecords:
    def __init__(self, opc_home: Path) -> None:
        self._home = opc_home.resolve()
        self._last_seen_in: dict[str, Path] = {}  # By session. Only a guess at where to look first.
        self._mailboxes: dict[tuple[str, str], Mailbox] = {}
        self._surveys: dict[Path, tuple[object, Survey]] = {}
        self._surveyed: set[Path] | None = None
        self._unchecked: dict[Path, tuple[object, list[BypassedItem]]] = {}
        self.open_plans: dict[str, PlanReader] = {}  # By run, while its dispatcher works in this process.

    @property
    def home(self) -> str:
        return str(self._home)

    def place_of(self, ref: EngineRef) -> Place:
        path = self._find([ref]).get(ref.key, (None, None))[0]
        if not (path and (place := EngineDatabase(path).place_of(ref))):
            raise LookupError(f"No project in {self._home} has this work.")
        if EngineDatabase(path).is_misplaced():
            raise LookupError(f"Name {path.parent} {place.project} again, and rename it with `opc project rename`.")
        return place

    def states_of(self, refs: Sequence[EngineRef]) -> dict[str, ItemState]:
        return {key: state for key, (_, state) in self._find(refs).items()}

    def _find(self, refs: Sequence[EngineRef]) -> dict[str, tuple[Path, ItemState]]:
        """A misplaced database counts only if no other has the item, as in the middle of a rename."""
        found: dict[str, tuple[Path, ItemState]] = {}
        misplaced: dict[str, tuple[Path, ItemState]] = {}
        fault: Exception | None = None
        for database in map(EngineDatabase, self._where_to_look(refs)):
            sought = [ref for ref in refs if ref.key not in found]
            try:
                states = database.states_of(sought) if database.path.is_file() and not database.is_empty() else {}
                into = misplaced if states and database.is_misplaced() else found
            except sqlite3.Error as error:
                fault = OSError(f"Cannot read {database.path}: {error}")
                continue
            into |= {key: (database.path, state) for key, state in states.items()}
            self._last_seen_in |= {ref.session: database.path for ref in sought if ref.key in found}
            if all(ref.key in found for ref in refs):
                return found
        if fault:  # The items that were not found may be in there.
            raise fault
        return misplaced | found

    def _where_to_look(self, refs: Sequence[EngineRef]) -> Iterator[Path]:
        likely = {self._last_seen_in.get(ref.session) or Path(ref.own_store) for ref in refs}
        yield from likely
        yield from (path for path in self._databases() if path not in likely)

    def needs_survey(self) -> bool:
        return self._surveyed != set(self._databases())

    def note_failed_park(self) -> None:
        self._surveyed = None

    def survey(self) -> Survey:
        whole, earlier, self._surveys = Survey(), self._surveys, {}
        self._surveyed = set(paths := self._databases())
        for path in paths:
            database = EngineDatabase(path)
            try:
                written, survey = earlier.get(path, (None, Survey()))
                if written != (now := database.last_written()):
                    survey, self._mailboxes = database.survey(), {}
            except (sqlite3.Error, OSError) as error:
                whole.problems.append(f"Cannot read {path}: {error}.")
                continue
            self._surveys[path] = now, survey
            whole.parked += survey.parked
            whole.held += survey.held
            whole.in_flight += survey.in_flight
            whole.bypassed += survey.bypassed
        return whole

    def orgs(self) -> Sequence[OrgRoles]:
        return list(roles_in_files(self._home))

    def unchecked(self, guarded: Sequence[Guarded]) -> Sequence[BypassedItem]:
        earlier, self._unchecked = self._unchecked, {}
        for database in map(EngineDatabase, self._databases() if guarded else ()):
            with suppress(sqlite3.Error, OSError):  # The survey reports it.
                asked, found = earlier.get(database.path, (None, []))
                if asked != (now := (database.last_written(), guarded)):
                    found = database.unchecked(guarded)
                self._unchecked[database.path] = now, found
        return [item for _, found in self._unchecked.values() for item in found]

    def plan_of(self, ref: EngineRef) -> RunPlan:
        if reader := self.open_plans.get(ref.run_id):
            with suppress(LookupError):
                return reader.read()
        place = self.place_of(ref)
        with closing(PlanReader(place.database, ref.run_id, place.project, place.workspace)) as reader:
            return reader.read()

    def letters_for(self, ref: EngineRef) -> Sequence[Letter]:
        if not ref.item_id:
            return ()
        if not (mailbox := self._mailboxes.get((ref.session, ref.role))):
            try:
                place = self.place_of(ref)
            except LookupError:  # Its task is about to be withdrawn.
                return ()
            mailbox = mailbox_of(place.workspace, place.project, ref.session, ref.role)
            self._mailboxes[ref.session, ref.role] = mailbox
        return mailbox.letters()

    def files_of(self, ref: EngineRef, ancestor_id: str) -> tuple[Path, list[str]]:
        place = self.place_of(ref)
        if not place.workspace:
            raise LookupError("The run has no workspace.")
        return Path(place.workspace), EngineDatabase(place.database).files_claimed_by(ancestor_id)

    def _databases(self) -> list[Path]:
        if not self._home.is_dir():  # Finding nothing here would say nothing about any project.
            raise OSError(f"{self._home} is no longer there.")
        return databases_in(self._home)
