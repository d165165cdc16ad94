"""Reads the engine's runtime tasks, each of which carries one work item or one task-mode request."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from opc_bridge.contract import EngineRef, item_key
from opc_bridge.openopc.roles import is_shadow_agent
from opc_bridge.openopc.runs import live_runs, shadow_roles

# Keys that the bridge adds to a task's metadata.
REF = "shadow_ref"
PARKED_TURN = "shadow_parked_turn"  # Empty while the task is not parked.
TAKEN_KEY = "shadow_taken_key"  # Task mode's receipt, saved with the result.
URL = "shadow_url"
AWAITED_TASK = "shadow_reviews_task"

STOPPED = "company_runtime_suspended"
OWNER_STOPPED = "shadow_owner_stopped"
TASK_MODE_TURN = "0.0"


@lru_cache(maxsize=1000)
def real_path(path: str | Path) -> str:
    return os.path.realpath(os.path.expanduser(path))


def run_id_of(task: Any) -> str:
    return str((task.metadata or {}).get("delegation_run_id") or "")


def is_parked(task: Any) -> bool:
    metadata = task.metadata or {}
    return bool(metadata.get(PARKED_TURN)) and metadata.get(REF, {}).get("task_id") == task.id


def belongs_to_shadow_role(engine: Any, task: Any) -> bool:
    if not task.linked_work_item_id and is_shadow_agent(task.metadata.get("router_preferred_agent")):
        return True
    if task.linked_work_item_id and is_parked(task):  # Work that a person was given stays theirs if the org changes.
        return True
    if run := live_runs.get(run_id_of(task)):
        return run.roles_in_turn.get(task.id, task.assigned_to) in run.shadow_roles
    return task.assigned_to in shadow_roles(engine.org_engine).ids


def request_key(database: str, task_id: str, request_id: str) -> str:
    """Task mode reuses one task for all of a session's requests."""
    return item_key(database, f"{task_id}/{request_id}")


def ref_for(engine: Any, task: Any) -> EngineRef:
    database, item_id, org = real_path(engine.store.db_path), task.linked_work_item_id or "", engine.config.org
    request_id, workspace = task.metadata.get("conversation_turn_id", ""), task.metadata.get("workspace_root")
    return EngineRef(
        key=item_key(database, item_id) if item_id else request_key(database, task.id, request_id),
        database=database,
        project=task.project_id or "default",
        session=task.parent_session_id or task.session_id,
        task_id=task.id,
        role=task.assigned_to,
        workspace=real_path(workspace) if workspace else engine._resolve_external_workspace(task),
        item_id=item_id,
        run_id=run_id_of(task),
        org_id=org.organization_id if item_id and org.company_profile == "custom" else "",
    )
