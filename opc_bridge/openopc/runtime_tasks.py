"""Reads the engine's runtime tasks, each of which carries one work item or one task-mode request."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef
from opc_bridge.openopc.schema import TaskKey, database_path

TASK_MODE_TURN = "0.0"


def run_id_of(task: Any) -> str:
    return str((task.metadata or {}).get(TaskKey.RUN) or "")


def has_been_parked(task: Any) -> bool:
    return bool((task.metadata or {}).get(TaskKey.REF, {}).get("task_id") == task.id)  # Metadata gets copied.


def is_parking(task: Any) -> bool:
    """For the task of a turn that is ending."""
    return has_been_parked(task) and bool(task.metadata.get(TaskKey.PARKED_TURN))


def ref_for(engine: Any, task: Any) -> EngineRef:
    item_id, database = task.linked_work_item_id or "", Path(engine.store.db_path)
    usual = database_path(engine.opc_home, None), database_path(engine.opc_home, database.parent.name)
    return EngineRef(
        task_id=task.id,
        session=task.parent_session_id or task.session_id,
        role=task.assigned_to,
        item_id=item_id,
        run_id=run_id_of(task) if item_id else "",
        request_id="" if item_id else task.metadata.get(TaskKey.REQUEST, ""),
        own_store="" if database in usual else str(database.absolute()),
    )
