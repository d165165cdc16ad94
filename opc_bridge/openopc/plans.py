"""Reads a run's whole plan from the engine's database, before and after each turn."""

from __future__ import annotations

import json
import sqlite3
import threading
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

from opc_bridge.contract import RunPlan, WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.connections import connect
from opc_bridge.openopc.schema import VIEWED_KEYS, ItemKey, Sql

_COLUMNS = ("work_item_id", "title", "role_id", "phase", "parent_work_item_id", "summary", "deliverable_summary")


class PlanReader:
    """It keeps a connection, since turns can be minutes apart. Any thread may use it, and it blocks."""

    def __init__(self, database: Path, run_id: str, project: str | None, workspace: str) -> None:
        self._database, self._run_id, self._project, self._workspace = database, run_id, project or "default", workspace
        self._connection: sqlite3.Connection | None = None
        self._closed = False
        self._reading = threading.Lock()
        self._by_row: dict[tuple[str, ...], WorkItem] = {}
        self._goal = ""

    def read(self) -> RunPlan:
        with self._reading:
            if self._closed:
                raise LookupError("The run's dispatcher has ended.")
            self._connection = self._connection or connect(self._database)
            rows = self._connection.execute(Sql.PLAN, [self._run_id]).fetchall()
            self._by_row = {row: self._by_row.get(row) or self._view(row) for row in rows}
            plan = {item.id: item for item in self._by_row.values()}
        return RunPlan(self._project, Path(self._workspace).expanduser(), self._goal, plan)

    def close(self) -> None:
        with self._reading:
            self._closed = True
            if self._connection:
                self._connection.close()

    def _view(self, row: tuple[str, ...]) -> WorkItem:
        *columns, created_at, found = row
        metadata = dict(zip(VIEWED_KEYS, json.loads(found), strict=True))
        self._goal = self._goal or metadata[ItemKey.GOAL] or ""
        stored = dict(zip(_COLUMNS, columns, strict=True))
        item = SimpleNamespace(**stored, created_at=datetime.fromisoformat(created_at), metadata=metadata)
        return items.view(item, self._workspace)
