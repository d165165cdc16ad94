"""One task's evidence, as a ZIP archive that can be checked without the product."""

import hashlib
import io
from collections.abc import Iterable, Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import orjson
from django.core.files.storage import default_storage
from django.utils import timezone

from artifacts.models import CorporateArtifact
from artifacts.names import disk_names
from shadow_tasks.audit import chain, contents, export, facts
from shadow_tasks.audit.snapshot import snapshot
from shadow_tasks.models import Account, AuditEntry, Note, Review, Round, Submission, Task
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.files import files_by


class _Archive:
    def __init__(self, zip_file: ZipFile) -> None:
        self.zip_file = zip_file
        self.sums: list[str] = []
        self.planned: list[tuple[str, CorporateArtifact]] = []

    def add(self, path: str, chunks: Iterable[bytes]) -> str:
        member, digest = ZipInfo(path, timezone.now().timetuple()[:6]), hashlib.sha256()
        member.compress_type, member.external_attr = ZIP_DEFLATED, 0o644 << 16
        with self.zip_file.open(member, "w", force_zip64=True) as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        self.sums.append(f"{digest.hexdigest()}  {path}\n")
        return path

    def add_text(self, path: str, text: str) -> str | None:
        return self.add(path, [text.encode()]) if text else None

    def plan_files(self, folder: str, files: list[CorporateArtifact]) -> list[dict[str, Any]]:
        """They are copied later, so that a slow storage keeps no transaction open."""
        paths = [f"{folder}/files/{name}" for name in disk_names(file.original_filename for file in files)]
        planned = list(zip(paths, files, strict=True))
        self.planned += planned
        return [
            {"id": file.id, "name": file.original_filename, "sha256": file.sha256_hash, "path": path}
            for path, file in planned
        ]

    def copy_files(self) -> Iterator[str]:
        """Yields what went wrong."""
        for path, file in self.planned:
            try:
                source = default_storage.open(file.storage_path, "rb")
            except Exception as error:  # Each storage backend has errors of its own.
                yield f"File {file.id} is not in this bundle ({type(error).__name__})."
                continue
            with source:
                self.add(path, source.chunks())


def write_bundle(task_id: str, file: IO[bytes]) -> None:
    with ZipFile(file, "w") as zip_file:
        archive = _Archive(zip_file)
        with snapshot():
            manifest = _record(archive, Task.objects.get(id=task_id))
        manifest["problems"] += [*archive.copy_files(), *contents.problems_of([task_id])]
        archive.add("manifest.json", [orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS)])
        archive.add_text("SHA256SUMS", "".join(archive.sums))


def _record(archive: _Archive, task: Task) -> dict[str, Any]:
    trail = AuditEntry.objects.filter(task_id=task.id).order_by("id")
    entries, lines = list(trail.values_list(*export.COLUMNS)), io.BytesIO()
    export.write_jsonl(entries, lines)
    archive.add("audit.jsonl", [lines.getvalue()])
    hashes = dict(AuditEntry.objects.filter(id__in=[entry[0] - 1 for entry in entries]).values_list("id", "hash"))
    hashes[0] = chain.GENESIS
    previous_hashes = {entry[0]: hashes.get(entry[0] - 1, "") for entry in entries}
    actors = Account.objects.filter(id__in=trail.values("actor_id"))
    return {
        "task": {name: getattr(task, name) for name in ("id", "title", "project", "status", "ending", "round")}
        | {"role": task.role_id, "opc_task_id": task.opc_task_id, "opc_work_item_id": task.opc_work_item_id},
        "rounds": [_round(archive, asked) for asked in task.rounds.order_by("number").iterator(1)],
        "submissions": [_submission(archive, one) for one in task.submissions.order_by("created_at").iterator(1)],
        "notes": dict(Note.objects.filter(task=task).order_by("entry_id").values_list("entry_id", "text")),
        "accounts": {one.id: {"username": one.username, "name": str(one), "kind": one.kind} for one in actors},
        "previous_hashes": previous_hashes,
        "chain_head": "{}:{}".format(*chain.head()),
        "problems": list(_edited(entries, previous_hashes)),
    }


def _recorded_at(submission: Submission, actions: set[str]) -> str | None:
    """The chain's time, because no hash covers the one in the row."""
    entries = AuditEntry.objects.filter(task_id=submission.task_id, action__in=actions, details__contains=submission.id)
    return entries.values_list("created_at", flat=True).first()


def _edited(entries: list[tuple[Any, ...]], previous_hashes: dict[int, str]) -> Iterator[str]:
    for *columns, stored in entries:
        if chain.link_hash(previous_hashes[columns[0]], columns) != stored:
            yield f"Entry {columns[0]} does not follow from the entry before it."


def _round(archive: _Archive, asked: Round) -> dict[str, Any]:
    folder = f"round-{asked.number}"
    own_upstream = ancestor_outputs(asked) if asked.upstream_round == asked.number else []
    return {
        "number": asked.number,
        "kind": asked.kind,
        "brief": archive.add_text(f"{folder}/brief.md", asked.brief),
        "feedback": archive.add_text(f"{folder}/feedback.md", asked.feedback),
        "upstream_of_round": asked.upstream_round,
        "upstream": [
            {
                "title": output.upstream.title,
                "author": output.author,
                "author_kind": output.author_kind,
                "submission": output.upstream.submission_id,
                "text": archive.add_text(f"{folder}/upstream-{position}/text.md", output.text),
                "files": archive.plan_files(f"{folder}/upstream-{position}", output.files),
            }
            for position, output in enumerate(own_upstream, 1)
        ],
    }


def _submission(archive: _Archive, submission: Submission) -> dict[str, Any]:
    folder = f"round-{submission.round}/" + (f"late-{submission.id}" if submission.late else "submission")
    kept = ("id", "round", "author_kind", "outcome", "late", "text_sha256", "delegations", "provenance")
    review = Review.objects.filter(submission=submission).values("reviewer", "approved", "comment").first()
    return {name: getattr(submission, name) for name in kept} | {
        "author": submission.author_id,
        "recorded_at": _recorded_at(submission, facts.SUBMISSIONS),
        "text": archive.add_text(f"{folder}/text.md", submission.text),
        "files": archive.plan_files(folder, files_by("submission_id", [submission.id])[submission.id]),
        "review": review and {**review, "recorded_at": _recorded_at(submission, facts.DECISIONS)},
    }
