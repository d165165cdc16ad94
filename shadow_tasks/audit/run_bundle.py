"""A whole run's evidence: each task's, under one manifest of what was decided, by whom and on what terms."""

from collections.abc import Iterator, Sequence
from typing import IO, Any

from shadow_tasks.audit import Action
from shadow_tasks.audit.archive import new_archive
from shadow_tasks.audit.bundle import Manifest, details_of, finish_task, record_entries, record_task
from shadow_tasks.audit.snapshot import snapshot
from shadow_tasks.models import AuditEntry, Task
from shadow_tasks.tasks.search import in_run
from shadow_tasks.tasks.transitions import OPEN

# These can come long after a run is over.
AFTERWARDS = (Action.EXPORTED, Action.DOWNLOADED, Action.TASK_ERASED)
DECISION_FIELDS = (
    *("round", "place", "author", "author_kind", "outcome", "text_sha256", "send_back"),
    *("recorded_at", "policy", "shown", "went_to_review", "review"),
)


def write_run_bundle(run_id: str, file: IO[bytes]) -> None:
    with new_archive(file) as top:
        with snapshot():
            tasks = list(Task.objects.filter(in_run(run_id)).order_by("parked_at", "id"))
            folders = [top.folder(f"tasks/{task.id}") for task in tasks]
            parts = [record_task(folder, task) for folder, task in zip(folders, tasks, strict=True)]
            trail = list(AuditEntry.objects.filter(task_id__in=[task.id for task in tasks]).order_by("id"))
            gate_entries = _gate_entries(tasks, trail)
            checks = record_entries(top, gate_entries)
        for folder, part in zip(folders, parts, strict=True):
            finish_task(folder, part)
            checks["accounts"] |= part["accounts"]
            checks["problems"] += part["problems"]
        notes = {entry_id: text for part in parts for entry_id, text in part["notes"].items()}
        manifest = {
            "run_id": run_id,
            "tasks": [part["task"] | {"folder": folder.prefix} for folder, part in zip(folders, parts, strict=True)],
            "decisions": [decision for part in parts for decision in _decisions(part)],
            "waivers": [_event(entry, notes) for entry in trail if entry.action == Action.WAIVED],
            "went_ahead": [_event(entry, notes) for entry in trail if entry.action == Action.WENT_AHEAD],
            "gates": [_origin(entry) | {"action": entry.action} | details_of(entry) for entry in gate_entries],
        }
        top.add_json("manifest.json", manifest | checks)


def _decisions(part: Manifest) -> Iterator[dict[str, Any]]:
    kinds = {asked["number"]: asked["kind"] for asked in part["rounds"]}
    for one in part["submissions"]:
        if not one["late"]:
            where = {"task": part["task"]["id"], "kind": kinds.get(one["round"]), "submission": one["id"]}
            yield where | {name: one[name] for name in DECISION_FIELDS}


def _origin(entry: AuditEntry) -> dict[str, Any]:
    return {"entry": entry.id, "recorded_at": entry.created_at, "by": entry.actor_id or None}


def _event(entry: AuditEntry, notes: dict[int, str]) -> dict[str, Any]:
    """The reason is null once the task has been erased."""
    about = {"task": entry.task_id, "role": entry.role, "round": details_of(entry).get("round")}
    return _origin(entry) | about | {"reason": notes.get(entry.id)}


def _gate_entries(tasks: Sequence[Task], trail: Sequence[AuditEntry]) -> list[AuditEntry]:
    """The adding and removing of each gate that stood, in the run's projects, while the run had a task open."""
    marks = [entry.id for entry in trail if entry.action not in AFTERWARDS] or [0]
    is_open = any(task.status in OPEN or task.engine_due for task in tasks)
    projects = {"", *(task.project.casefold() for task in tasks)}
    entries = AuditEntry.objects.filter(task_id="", action__in=[Action.GATE_ADDED, Action.GATE_REMOVED]).order_by("id")
    left_out = set()
    for entry in entries:
        details = details_of(entry)
        gate = str(details.get("gate"))
        too_early = entry.action == Action.GATE_REMOVED and entry.id < marks[0]
        too_late = entry.action == Action.GATE_ADDED and entry.id > marks[-1] and not is_open
        elsewhere = str(details.get("project", "")).casefold() not in projects
        # A project can be renamed, so a gate that opened one of these tasks is kept whatever it names.
        if (too_early or too_late or elsewhere) and not any(task.key.endswith(gate) for task in tasks):
            left_out.add(gate)
    return [entry for entry in entries if details_of(entry).get("gate") not in left_out]
