"""The few columns of an engine's database that the bridge reads, for tests that have no engine."""

import json
import sqlite3
from contextlib import closing

from opc_bridge.openopc import items
from opc_bridge.openopc.schema import TaskKey

TABLES = """
CREATE TABLE IF NOT EXISTS tasks (
    id PRIMARY KEY, session_id, parent_session_id, assigned_to, status, project_id, metadata
);
CREATE TABLE IF NOT EXISTS delegation_runs (run_id PRIMARY KEY, project_id, metadata);
CREATE TABLE IF NOT EXISTS work_item_runtime_links (work_item_id PRIMARY KEY, runtime_task_id);
CREATE TABLE IF NOT EXISTS delegation_work_items (
    work_item_id PRIMARY KEY, run_id, role_id, title, phase, blocked_reason, metadata, kind, created_at
);
"""


def write_item(path, ref, phase="awaiting_human", receipt=None, **metadata):
    metadata |= items.mark_with(ref.item_id, receipt, {}) if receipt else items.new_mark(ref.item_id)
    parked = json.dumps({TaskKey.REF: ref.to_json(), TaskKey.PARKED_TURN: "0.0"})
    rows = {
        "tasks": (ref.task_id, "", ref.session, ref.role, phase, path.parent.name, parked),
        "delegation_runs": (ref.run_id, path.parent.name, "{}"),
        "work_item_runtime_links": (ref.item_id, ref.task_id),
        "delegation_work_items": (
            ref.item_id,
            ref.run_id,
            ref.role,
            "Sign off",
            phase,
            "",
            json.dumps(metadata),
            "",
            "",
        ),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(TABLES)
        for table, row in rows.items():
            database.execute(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)
