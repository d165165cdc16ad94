"""Read-only questions to an engine's database. They need no engine, and cannot disturb one that is running."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef
from opc_bridge.openopc.items import ATTEMPT, EVOLUTION, MARK, PINNED_ROLES, REVISION, mark_of, turn_of
from opc_bridge.openopc.tasks import PARKED_TURN, REF, TAKEN_KEY, TASK_MODE_TURN, request_key

# A task-mode request that failed without an answer was cut off by a crash, and can still take one.
_TASK_MODE_PHASES = {"done": "approved", "cancelled": "cancelled", "running": "running", "pending": "ready"}
_IN_FLIGHT = "('ready', 'ready_for_rework', 'running', 'paused', 'awaiting_manager_review')"


@dataclass(frozen=True)
class ItemState:
    phase: str  # "cancelled" also stands for an item that no longer exists.
    turn: str = ""
    taken_turn: str = ""
    reason: str = ""


@dataclass(frozen=True)
class BypassedItem:
    id: str
    title: str
    role: str
    project: str
    attempt: int


def databases_in(opc_home: Path) -> list[Path]:
    return [path.resolve() for pattern in ("global.db", "projects/*/tasks.db") for path in opc_home.glob(pattern)]


def last_written(database: str | Path) -> tuple[int, ...]:
    files = (Path(database), Path(f"{database}-wal"))
    return tuple(file.stat().st_mtime_ns for file in files if file.exists())


def states_of(database: str, refs: Sequence[EngineRef]) -> dict[str, ItemState]:
    """By task key. A database that cannot be read raises, since that says nothing about its items."""
    with closing(_connect(database)) as db:
        return {ref.key: _item_state(db, ref) if ref.item_id else _request_state(db, ref) for ref in refs}


def parked_turns(database: str | Path) -> list[tuple[EngineRef, str]]:
    """What the engine believes to be parked."""
    with closing(_connect(database)) as db:
        query = "SELECT id, json_extract(metadata, ?, ?) FROM tasks WHERE status = 'awaiting_human'"
        rows = [(task_id, *json.loads(found)) for task_id, found in db.execute(query, _paths(REF, PARKED_TURN))]
    return [(EngineRef(**ref), turn) for task_id, ref, turn in rows if turn and ref["task_id"] == task_id]


def cut_off_runs(database: str | Path) -> list[EngineRef]:
    """One item from each run that has work in mid-flight, and that was parking or had been resumed."""
    query = f"""
        SELECT json_extract(tasks.metadata, '$.{REF}') FROM delegation_work_items AS item
        JOIN work_item_runtime_links USING (work_item_id) JOIN tasks ON tasks.id = runtime_task_id
        WHERE item.run_id IN (SELECT run_id FROM delegation_work_items WHERE phase IN {_IN_FLIGHT})
        AND (json_extract(item.metadata, '$.{MARK}.answers') > 0 OR item.phase IN {_IN_FLIGHT})
    """
    with closing(_connect(database)) as db:
        refs = [EngineRef(**json.loads(found)) for (found,) in db.execute(query) if found]
    return list({ref.run_id: ref for ref in refs}.values())


def bypassed_items(database: str | Path) -> list[BypassedItem]:
    """Shadow roles' items whose last turn ended without the bridge, and so with an AI's words."""
    query = f"""
        SELECT work_item_id, title, role_id, project_id, json_extract(item.metadata, '$.{ATTEMPT}') AS attempt
        FROM delegation_work_items AS item JOIN delegation_runs USING (run_id)
        WHERE phase IN ('approved', 'awaiting_manager_review')
        AND instr(item.metadata, '"{MARK}": {{') AND json_extract(item.metadata, '$.{MARK}.item') = work_item_id
        AND json_extract(item.metadata, '$.attention_work_item') IS NOT 1
        AND json_extract(item.metadata, '$.report_execution_work_item') IS NOT 1
        AND json_extract(item.metadata, '$.{EVOLUTION}') IS NULL
        AND attempt > coalesce(json_extract(item.metadata, '$.{MARK}.{ATTEMPT}'), 0)
    """
    with closing(_connect(database)) as db:
        return [BypassedItem(*row) for row in db.execute(query)]


def org_of_open_run(database: str | Path, session: str) -> str:
    """The organisation that planned the session's unfinished run, or "" if it has none."""
    query = """
        SELECT json_extract(metadata, '$.runtime_spec.metadata.organization_id') FROM delegation_runs AS run
        WHERE session_id IN (:session, (SELECT parent_session_id FROM tasks WHERE session_id = :session))
        AND EXISTS (
            SELECT 1 FROM delegation_work_items
            WHERE run_id = run.run_id AND phase NOT IN ('approved', 'failed', 'cancelled')
        )
        ORDER BY created_at DESC LIMIT 1
    """
    with closing(_connect(database)) as db:
        return next((org or "" for (org,) in db.execute(query, {"session": session})), "")


def pinned_roles(database: str | Path, run_id: str) -> frozenset[str]:
    """The roles that have been shadow roles at any time in this run."""
    query = "SELECT role_id, work_item_id, json_extract(metadata, ?, ?) FROM delegation_work_items WHERE run_id = ?"
    roles: set[str] = set()
    with closing(_connect(database)) as db:
        for role, item_id, found in db.execute(query, (*_paths(PINNED_ROLES, f"{MARK}.item"), run_id)):
            pinned, marked = json.loads(found)
            roles.update(pinned or (), [role] if marked == item_id else ())
    return frozenset(roles)


def paths_claimed_by(database: str, item_id: str) -> Iterator[str]:
    """Whatever an AI wrote with its file tools or listed as an artifact. None of it is checked here."""
    with closing(_connect(database)) as db:
        query = "SELECT json_extract(metadata, ?, ?) FROM delegation_work_items WHERE work_item_id = ?"
        for (found,) in db.execute(query, (*_paths("task_id", "work_item_artifact_index"), item_id)).fetchall():
            task_id, index = json.loads(found)
            # Under the kind "path" the engine lists the last file that any tool touched, even one only read.
            yield from (entry["value"] for entry in index or () if entry["kind"] not in {"path", "artifact_ref"})
            writes = db.execute(
                "SELECT json_extract(payload, '$.result.path') FROM runtime_tool_results "
                "WHERE task_id = ? AND tool_name IN ('file_write', 'file_edit') ORDER BY created_at",
                (task_id,),
            )
            yield from (path for (path,) in writes if path)


def _item_state(db: sqlite3.Connection, ref: EngineRef) -> ItemState:
    query = (
        "SELECT phase, blocked_reason, json_extract(metadata, ?, ?) FROM delegation_work_items WHERE work_item_id = ?"
    )
    row = db.execute(query, (*_paths(MARK, REVISION), ref.item_id)).fetchone()
    if row is None:
        return ItemState("cancelled", reason="The work item no longer exists.")
    phase, reason, found = row
    metadata: dict[str, Any] = dict(zip((MARK, REVISION), json.loads(found), strict=True))
    return ItemState(phase, turn_of(ref.item_id, metadata), mark_of(ref.item_id, metadata).get("taken", ""), reason)


def _request_state(db: sqlite3.Connection, ref: EngineRef) -> ItemState:
    query = "SELECT status, json_extract(metadata, ?, ?) FROM tasks WHERE id = ?"
    row = db.execute(query, (*_paths("conversation_turn_id", TAKEN_KEY), ref.task_id)).fetchone()
    if row is None:
        return ItemState("cancelled", reason="The request no longer exists.")
    request_id, taken_key = json.loads(row[1])
    if taken_key == ref.key:
        return ItemState("approved", taken_turn=TASK_MODE_TURN)
    if request_key(ref.database, ref.task_id, request_id or "") != ref.key:
        return ItemState("cancelled", reason="The owner made a new request instead.")
    return ItemState(_TASK_MODE_PHASES.get(row[0], "awaiting_human"), TASK_MODE_TURN)


def _paths(*keys: str) -> tuple[str, ...]:
    return tuple(f"$.{key}" for key in keys)


def _connect(database: str | Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{Path(database).resolve().as_uri()}?mode=ro", uri=True, timeout=10)
