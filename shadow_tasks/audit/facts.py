"""Two accounts of the same tasks, in one form: what the chain says was written, and what the tables now hold.

A subject is (task id, kind of thing, its key). Its facts are named values, and the two accounts must agree on all.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from shadow_tasks.audit import erased
from shadow_tasks.audit.snapshot import stream
from shadow_tasks.db import rows
from shadow_tasks.tasks.transitions import OPEN
from shadow_tasks.text import sha256

Subject = tuple[str, str, Any]
Facts = dict[Subject, dict[str, Any]]

EMPTY = sha256("")
# These leave a task as it was, and may describe it as it stood a moment before.
BYSTANDERS = {"downloaded", "exported", "submitted_late", "message", "mail", "files_copied", "went_ahead"}
SUBMISSIONS = {"submitted", "submitted_late"}
ENDINGS = {"cancelled", "waived", "withdrawn", "bypassed"}
# Their note is also kept on the task, where pages show it and the engine reads it.
EXPLAINED = {*ENDINGS, "failed", "resume_delayed"}
DECISIONS = {"approved", "rework_requested"}


@dataclass
class Reading:
    facts: Facts = field(default_factory=dict)
    oddities: list[str] = field(default_factory=list)
    # Each stored file: its task, id, storage path, size and SHA-256.
    files: list[tuple[str, str, str, int, str]] = field(default_factory=list)


def _select(columns: str, table: str, task_ids: Sequence[str], rest: str = "") -> Iterator[tuple[Any, ...]]:
    statement = f"SELECT task_id, {columns} FROM shadow_tasks_{table} WHERE task_id IN ({rows.marks(task_ids)}) {rest}"
    return stream(statement, task_ids)


def recorded(task_ids: Sequence[str]) -> Reading:
    reading = Reading()
    by_task: dict[str, Facts] = defaultdict(dict)
    entries = _select("id, action, actor_id, role, project, details", "auditentry", task_ids, "ORDER BY task_id, id")
    for task, number, action, actor, role, project, text in entries:
        try:
            details = orjson.loads(text)
            facts = by_task[task]
            if action not in BYSTANDERS:
                state = facts.setdefault((task, "task", ""), {})
                status_before, round_before = state.get("status"), state.get("round")
                state.update(status=details["status"], round=details["round"], role=role, project=project)
                if action in ENDINGS or details["status"] != "cancelled":
                    state["ending"] = action if action in ENDINGS else ""
                if action in EXPLAINED or details["status"] != status_before or details["round"] != round_before:
                    state["reason"] = details.get("note_sha256", EMPTY) if action in EXPLAINED else EMPTY
            if action == "task_erased":
                if details["status"] in OPEN:
                    reading.oddities.append(
                        f"Task {task}: entry {number} erases it while open, which is never allowed."
                    )
                _erase(facts)
            _add(facts, task, number, action, actor, details)
        except (ValueError, LookupError, TypeError, AttributeError):
            reading.oddities.append(f"Task {task}: entry {number} ({action}) cannot be read.")
    for facts in by_task.values():
        reading.facts.update(facts)
    return reading


def _add(facts: Facts, task: str, number: int, action: str, actor: str, details: dict[str, Any]) -> None:
    if "brief_sha256" in details:
        turn = details["round"]
        # A reviewer's rework has no upstream of its own, and keeps that of the round before.
        inherits = turn > 1 and "upstream_sha256" not in details
        facts[task, "round", turn] = {
            "kind": details["kind"],
            "brief": details["brief_sha256"],
            "feedback": details["feedback_sha256"],
            "upstream": facts.get((task, "round", turn - 1), {}).get("upstream") if inherits else turn,
        }
        facts[task, "task", ""]["kind"] = details["kind"]
        if "description_sha256" in details:
            facts[task, "round", turn]["description"] = details["description_sha256"]
        if "title_sha256" in details:
            facts[task, "task", ""]["title"] = details["title_sha256"]
        if details.get("upstream_sha256", EMPTY) != EMPTY:
            facts[task, "upstream work of round", turn] = {"text": details["upstream_sha256"]}
    if action in SUBMISSIONS:
        facts[task, "submission", details["submission"]] = {
            "round": details["round"],
            "author": actor,
            "author's kind": details["author_kind"],
            "outcome": details["outcome"],
            "late mark": action == "submitted_late",
            "text": details["text_sha256"],
            "stated hash": details["text_sha256"],
            "delegations, provenance or file names": details["extras_sha256"],
            "place in its round": details.get("place", 0),
            "work sent back": details.get("send_back", []),
        }
    elif action in DECISIONS and "submission" in details:
        facts[task, "review of submission", details["submission"]] = {
            "reviewer": actor,
            "decision": action == "approved",
            "comment": details.get("note_sha256", EMPTY),
        }
    if "note_sha256" in details:
        facts[task, "note on entry", number] = {"text": details["note_sha256"]}
    if action in SUBMISSIONS or action == "files_copied":
        for file, digest in details["files"].items():
            facts[task, "file", file] = {"stated hash": digest, "submission": details.get("submission")}


def _erase(facts: Facts) -> None:
    """An erasure excuses nothing: what it leaves behind is as fixed as what was there."""
    notice = sha256(erased.TEXT)
    for subject in list(facts):
        match subject[1]:
            case "task":
                facts[subject].update(title=sha256(erased.TITLE), reason=EMPTY)
            case "round":
                facts[subject].update(brief=notice, feedback=EMPTY, description=EMPTY)
            case "submission":
                facts[subject].update(
                    {"text": notice, "delegations, provenance or file names": _extras("[]", "{}", {})}
                )
            case "review of submission":
                facts[subject]["comment"] = EMPTY
            case _:
                del facts[subject]


def stored(task_ids: Sequence[str]) -> Reading:
    reading = Reading()
    facts, names = reading.facts, _stored_files(task_ids, reading)
    tasks = "SELECT id, status, ending, round, role_id, project, title, status_reason, kind FROM shadow_tasks_task"
    for task, status, ending, turn, role, project, title, reason, kind in stream(
        f"{tasks} WHERE id IN ({rows.marks(task_ids)})", task_ids
    ):
        facts[task, "task", ""] = {
            "status": status,
            "ending": ending,
            "round": turn,
            "role": role,
            "project": project,
            "title": _digest(title),
            "reason": _digest(reason),
            "kind": kind,
        }
    for task, turn, kind, brief, feedback, description, upstream in _select(
        "number, kind, brief, feedback, description, upstream_round", "round", task_ids
    ):
        facts[task, "round", turn] = {
            "kind": kind,
            "brief": _digest(brief),
            "feedback": _digest(feedback),
            "description": _digest(description),
            "upstream": upstream,
        }
    sources: dict[tuple[str, int], list[str]] = defaultdict(list)
    for task, turn, submission, text in _select(
        "round, submission_id, text", "upstream", task_ids, "ORDER BY position"
    ):
        sources[task, turn].append(str(submission or _digest(text)))
    for (task, turn), parts in sources.items():
        facts[task, "upstream work of round", turn] = {"text": sha256(" ".join(parts))}
    for task, number, text in _select("entry_id, text", "note", task_ids):
        facts[task, "note on entry", number] = {"text": _digest(text)}
    _stored_submissions(task_ids, facts, names)
    return reading


def _stored_files(task_ids: Sequence[str], reading: Reading) -> dict[str, dict[str, str]]:
    """Returns each submission's file names, by file id."""
    names: dict[str, dict[str, str]] = defaultdict(dict)
    for task, submission, file, name, path, size, digest in _select(
        "submission_id, artifact_id, original_filename, storage_path, file_size_bytes, sha256_hash",
        "attachment JOIN artifacts_corporateartifact file ON file.id = artifact_id",
        task_ids,
    ):
        reading.facts[task, "file", file] = {"stated hash": digest, "submission": submission}
        reading.files.append((task, file, path, size, digest))
        names[submission][file] = name
    return names


def _stored_submissions(task_ids: Sequence[str], facts: Facts, names: dict[str, dict[str, str]]) -> None:
    for task, key, turn, place, author, kind, outcome, late, text, stated, *more in _select(
        "answer.id, round, place, author_id, author_kind, outcome, late, text, text_sha256, "
        "CAST(delegations AS TEXT), CAST(provenance AS TEXT), CAST(send_back AS TEXT), reviewer_id, approved, comment",
        "submission answer LEFT JOIN shadow_tasks_review ON submission_id = answer.id",
        task_ids,
    ):
        delegations, provenance, send_back, reviewer, approved, comment = more
        facts[task, "submission", key] = {
            "round": turn,
            "author": author,
            "author's kind": kind,
            "outcome": outcome,
            "late mark": late,
            "text": _digest(text),
            "stated hash": stated,
            "delegations, provenance or file names": _extras(delegations, provenance, names.get(key, {})),
            "place in its round": place,
            "work sent back": _parsed(send_back),
        }
        if reviewer is not None:
            facts[task, "review of submission", key] = {
                "reviewer": reviewer,
                "decision": approved,
                "comment": _digest(comment),
            }


def _digest(text: object) -> str:
    if text == "":
        return EMPTY
    return sha256(text) if isinstance(text, str) else "not text"


def _parsed(text: str) -> object:
    try:
        return orjson.loads(text)
    except ValueError:
        return "not JSON"


def _extras(delegations: str, provenance: str, names: dict[str, str]) -> str:
    try:
        extras = [orjson.loads(delegations), orjson.loads(provenance), names]
        return sha256(orjson.dumps(extras, option=orjson.OPT_SORT_KEYS).decode())
    except (ValueError, TypeError):
        return "not JSON"
