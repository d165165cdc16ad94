"""Reads and repairs one engine database. This needs no engine, and blocks."""

from __future__ import annotations

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from opc_bridge.contract import BypassedItem, EngineRef, Guarded, ItemState, Receipt, Survey
from opc_bridge.openopc import items
from opc_bridge.openopc.connections import connect, reading
from opc_bridge.openopc.runtime_tasks import TASK_MODE_TURN
from opc_bridge.openopc.schema import PARKING_KEYS, REQUEST_STAGES, ItemKey, Phase, Sql, stage_of
from shadow_tasks.signoffs.plan import Stage


@dataclass(frozen=True)
class Place:
    """Where an item is today."""

    database: Path
    project: str
    workspace: str
    org: str  # Empty in task mode.


@dataclass(frozen=True)
class Run:
    id: str
    org: str
    workspace: str


@dataclass(frozen=True)
class EngineDatabase:
    path: Path

    def last_written(self) -> tuple[int, ...]:
        files = (self.path, Path(f"{self.path}-wal"))
        return tuple(file.stat().st_mtime_ns for file in files if file.exists())

    def is_empty(self) -> bool:
        with reading(self.path) as db:
            return bool(db.execute(Sql.IS_EMPTY).fetchone()[0])

    def is_misplaced(self) -> bool:
        """A project's folder that was copied or renamed by hand. The engine drops its runs when it opens it."""
        if self.path.parent.parent.name != "projects":
            return False
        with reading(self.path) as db:
            return bool(db.execute(Sql.LACKS_PROJECT, [self.path.parent.name]).fetchone()[0])

    def place_of(self, ref: EngineRef) -> Place | None:
        with reading(self.path) as db:
            if not (task := db.execute(Sql.PLACE, [ref.task_id]).fetchone()):
                return None
            run = db.execute(Sql.RUN, [ref.run_id]).fetchone() if ref.run_id else None
        return Place(self.path, task[0] or "default", task[1] or "", Run(*run).org if run else "")

    def states_of(self, refs: Sequence[EngineRef]) -> dict[str, ItemState]:
        """By key, for the items that are in this database."""
        with reading(self.path) as db:
            states = {ref.key: _item_state(db, ref) if ref.item_id else _request_state(db, ref) for ref in refs}
        return {key: state for key, state in states.items() if state}

    def survey(self) -> Survey:
        survey = Survey()
        if self.is_empty() or self.is_misplaced():
            return survey
        with reading(self.path) as db:
            for *ids, found in db.execute(Sql.ITEMS_AWAITING_HUMAN):
                ref = EngineRef(*ids)
                metadata = dict(zip(PARKING_KEYS, json.loads(found), strict=True))
                if items.is_held(ref.item_id, Phase.AWAITING_HUMAN, metadata):
                    survey.held.append((ref, metadata[ItemKey.ATTEMPT]))
                elif items.is_parked(ref.item_id, Phase.AWAITING_HUMAN, metadata):
                    survey.parked.append((ref, items.turn_of(ref.item_id, metadata)))
            survey.parked += [(EngineRef(*ids), TASK_MODE_TURN) for ids in db.execute(Sql.PARKED_REQUESTS)]
            in_flight = (EngineRef(*ids) for ids in db.execute(Sql.IN_FLIGHT))
            survey.in_flight = list({ref.run_id: ref for ref in in_flight}.values())
            survey.bypassed = [BypassedItem(*row) for row in db.execute(Sql.BYPASSED)]
        return survey

    def unchecked(self, guarded: Sequence[Guarded]) -> list[BypassedItem]:
        if self.is_empty() or self.is_misplaced():
            return []
        found = []
        with reading(self.path) as db:
            for one in guarded:
                since = one.since.astimezone().replace(tzinfo=None).isoformat()
                for row in db.execute(Sql.FINISHED_SINCE, vars(one) | {"since": since}):
                    item_id, title, role, project, run_id, phase, keys = row
                    metadata = dict(zip(PARKING_KEYS, json.loads(keys), strict=True))
                    if one.gate:
                        seen = one.gate in items.present_check(item_id, metadata).get("gates", ())
                    else:
                        seen = bool(items.mark_of(item_id, metadata))
                    # In this phase a delivery is finished, and waits for the owner. Other work asks them something.
                    finished = phase != Phase.AWAITING_HUMAN or not (
                        one.role or items.is_parked(item_id, phase, metadata)
                    )
                    if finished and not seen:
                        attempt = metadata[ItemKey.ATTEMPT] or 0
                        found.append(BypassedItem(item_id, title, role, project, run_id, attempt, one.gate))
        return found

    def run(self, run_id: str) -> Run | None:
        with reading(self.path) as db:
            return next((Run(*row) for row in db.execute(Sql.RUN, [run_id])), None)

    def workspaces(self) -> set[Path]:
        with reading(self.path) as db:
            return {Path(run.workspace) for row in db.execute(Sql.RUNS) if (run := Run(*row)).workspace}

    def unfinished_run(self, session: str) -> Run | None:
        """`session` may also be that of one of the run's tasks."""
        with reading(self.path) as db:
            return next((Run(*row) for row in db.execute(Sql.UNFINISHED_RUN, {"session": session})), None)

    def pinned_roles(self, run_id: str) -> frozenset[str]:
        """The roles that have been shadow roles at any time in this run."""
        roles: set[str] = set()
        with reading(self.path) as db:
            for role, item_id, found in db.execute(Sql.PINS, [run_id]):
                pinned, marked = json.loads(found)
                roles.update(pinned or (), [role] if marked == item_id else ())
        return frozenset(roles)

    def leases(self) -> dict[str, bool]:
        """The runs whose lease has not been given back, and whether it still lasts."""
        now = datetime.now().isoformat()  # noqa: DTZ005
        with reading(self.path) as db:
            return {run_id: (expires or "") > now for run_id, expires in db.execute(Sql.LEASES)}

    def drop_dead_tokens(self, run_id: str) -> None:
        """What a controller does to its tasks as it gives a lease back. Call it only once the run is taken over."""
        with closing(connect(self.path, "rw")) as db, db:
            db.execute(Sql.DROP_DEAD_TOKENS, {"run": run_id})

    def files_claimed_by(self, item_id: str) -> list[str]:
        names = []
        with reading(self.path) as db:
            for (found,) in db.execute(Sql.ARTIFACTS, [item_id]).fetchall():
                task_id, index = json.loads(found)
                # Under the kind "path" the engine lists the last file that any tool touched, even one only read.
                names += [entry["value"] for entry in index or () if entry["kind"] not in {"path", "artifact_ref"}]
                names += [path for (path,) in db.execute(Sql.FILES_WRITTEN, {"task": task_id}) if path]
        return names

    def move_workspace(self, run: Run, to: Path) -> None:
        """The engine keeps the workspace's absolute path all over a run's records, plain and in JSON."""
        spellings = {json.dumps(run.workspace)[1:-1]: json.dumps(str(to))[1:-1]} | {run.workspace: str(to)}
        spellings.setdefault(*(json.dumps(str(path), ensure_ascii=False)[1:-1] for path in (run.workspace, to)))
        old = re.compile(rf"({'|'.join(map(re.escape, spellings))})(?![\w-])")
        with closing(connect(self.path, "rw")) as db, db:
            db.create_function("moved", 1, lambda text: text and old.sub(lambda found: spellings[found[1]], text))
            for statement in Sql.MOVE_WORKSPACE:
                db.execute(statement, {"run": run.id})


def _item_state(db: sqlite3.Connection, ref: EngineRef) -> ItemState | None:
    if not (row := db.execute(Sql.ITEM_STATE, [ref.item_id]).fetchone()):
        return None
    phase, reason, found = row
    metadata = dict(zip((ItemKey.MARK, ItemKey.REVISION), json.loads(found), strict=True))
    turn, receipt = items.turn_of(ref.item_id, metadata), items.receipt_of(ref.item_id, metadata)
    return ItemState(stage_of(phase), turn, receipt, reason)


def _request_state(db: sqlite3.Connection, ref: EngineRef) -> ItemState | None:
    if not (row := db.execute(Sql.REQUEST_STATE, [ref.task_id]).fetchone()):
        return None
    request_id, taken_key, answer_id = json.loads(row[1])
    if taken_key and taken_key.endswith(ref.key):  # Release 1.0 put the project's folder before the key.
        return ItemState(Stage.APPROVED, receipt=Receipt(TASK_MODE_TURN, answer_id or ""))
    if (request_id or "") != ref.request_id:
        return ItemState(Stage.CANCELLED, reason="The owner made a new request instead.")
    return ItemState(REQUEST_STAGES.get(row[0], Stage.PARKED), TASK_MODE_TURN)
