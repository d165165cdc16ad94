"""One task's evidence, as a ZIP archive that can be checked without the product."""

import io
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import orjson

from shadow_tasks.audit import Action, chain, contents, export, facts
from shadow_tasks.audit.archive import Folder, new_archive
from shadow_tasks.audit.snapshot import snapshot
from shadow_tasks.db import rows
from shadow_tasks.models import Account, AuditEntry, Note, Review, Round, Status, Submission, Task
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.files import files_by

Manifest = dict[str, Any]


def write_bundle(task_id: str, file: IO[bytes]) -> None:
    with new_archive(file) as top:
        with snapshot():
            manifest = record_task(top, Task.objects.get(id=task_id))
        finish_task(top, manifest)


def record_task(folder: Folder, task: Task) -> Manifest:
    """Inside `snapshot()`. Writes all that the database holds. `finish_task` must follow."""
    entries = list(AuditEntry.objects.filter(task_id=task.id).order_by("id"))
    kept = ("id", "title", "kind", "project", "status", "ending", "round", "run_id", "opc_task_id", "opc_work_item_id")
    submissions = task.submissions.order_by("created_at").iterator(1)
    return {
        "task": {name: getattr(task, name) for name in kept} | {"role": task.role_id},
        "rounds": [_round(folder, asked) for asked in task.rounds.order_by("number").iterator(1)],
        "submissions": [_submission(folder, one, entries) for one in submissions],
        "notes": dict(Note.objects.filter(task=task).order_by("entry_id").values_list("entry_id", "text")),
        **record_entries(folder, entries),
    }


def finish_task(folder: Folder, manifest: Manifest) -> None:
    manifest["problems"] += [*folder.copy_files(), *contents.problems_of([manifest["task"]["id"]])]
    folder.add_json("manifest.json", manifest)


def record_entries(folder: Folder, entries: Sequence[AuditEntry]) -> Manifest:
    """Writes `audit.jsonl`. Returns what a reader needs to check it, and to put names to it."""
    columns, lines = [[getattr(entry, name) for name in export.COLUMNS] for entry in entries], io.BytesIO()
    export.write_jsonl(columns, lines)
    folder.add("audit.jsonl", [lines.getvalue()])
    hashes = dict(AuditEntry.objects.filter(id__in=[entry.id - 1 for entry in entries]).values_list("id", "hash"))
    hashes[0] = chain.GENESIS
    previous_hashes = {entry.id: hashes.get(entry.id - 1, "") for entry in entries}
    accounts = rows.by_id(Account, [one for entry in entries for one in _accounts_in(entry)]).values()
    return {
        "accounts": {one.id: {"username": one.username, "name": str(one), "kind": one.kind} for one in accounts},
        "previous_hashes": previous_hashes,
        "chain_head": "{}:{}".format(*chain.head()),
        "problems": list(_edited(columns, previous_hashes)),
    }


def details_of(entry: AuditEntry) -> dict[str, Any]:
    """Empty if they cannot be read. A bundle is most needed after tampering, which its `problems` then name."""
    try:
        details = orjson.loads(entry.details)
    except ValueError:
        return {}
    return details if isinstance(details, dict) else {}


def _accounts_in(entry: AuditEntry) -> list[str]:
    details = details_of(entry)
    return [entry.actor_id, *details.get("policy", details).get("named", ())]


def _edited(entries: Iterable[Sequence[Any]], previous_hashes: dict[int, str]) -> Iterator[str]:
    for *columns, stored in entries:
        if chain.link_hash(previous_hashes[columns[0]], columns) != stored:
            yield f"Entry {columns[0]} does not follow from the entry before it."


def _round(folder: Folder, asked: Round) -> dict[str, Any]:
    path = f"round-{asked.number}"
    own_upstream = ancestor_outputs(asked) if asked.upstream_round == asked.number else []
    return {
        "number": asked.number,
        "kind": asked.kind,
        "brief": folder.add_text(f"{path}/brief.md", asked.brief),
        "feedback": folder.add_text(f"{path}/feedback.md", asked.feedback),
        "upstream_of_round": asked.upstream_round,
        "upstream": [
            {
                "title": output.upstream.title,
                "item_id": output.upstream.item_id,
                "author": output.author,
                "author_kind": output.author_kind,
                "submission": output.upstream.submission_id,
                "text": folder.add_text(f"{path}/upstream-{position}/text.md", output.text),
                "files": folder.plan_files(f"{path}/upstream-{position}", output.files),
            }
            for position, output in enumerate(own_upstream, 1)
        ],
    }


def _submission(folder: Folder, submission: Submission, entries: Sequence[AuditEntry]) -> dict[str, Any]:
    """The times and the policy are the chain's, because no hash covers a row's time, and a role's policy changes."""
    name = f"submission-{submission.place + 1}" if submission.place else "submission"
    path = f"round-{submission.round}/" + (f"late-{submission.id}" if submission.late else name)
    about = [entry for entry in entries if submission.id in entry.details]
    given = next((entry for entry in about if entry.action in facts.SUBMISSIONS), None)
    decided_at = next((entry.created_at for entry in about if entry.action in facts.DECISIONS), None)
    details = details_of(given) if given and given.action == Action.SUBMITTED else {}
    kept = ("id", "round", "place", "author_kind", "outcome", "late", "text_sha256", "delegations", "provenance")
    review = Review.objects.filter(submission=submission).values("reviewer", "approved", "comment").first()
    return {name: getattr(submission, name) for name in (*kept, "send_back")} | {
        "author": submission.author_id,
        "recorded_at": given and given.created_at,
        "policy": details.get("policy"),
        "shown": details.get("shown"),
        "went_to_review": details.get("status") == Status.IN_REVIEW,
        "text": folder.add_text(f"{path}/text.md", submission.text),
        "files": folder.plan_files(path, files_by("submission_id", [submission.id])[submission.id]),
        "review": review and {**review, "recorded_at": decided_at},
    }
