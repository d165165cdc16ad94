"""A backup is a data folder: one SQLite file and the files that it names, whatever the install itself runs on."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import Storage, default_storage
from django.db import DEFAULT_DB_ALIAS, connection

from artifacts.models import CorporateArtifact
from artifacts.storage import SyncedFileStorage
from artifacts.uploads import sha256_of
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, Task
from shadow_tasks.ops.backups.tables import replace_rows, sqlite_file

DATABASE, FILES = "shadow.db", "shadow_uploads"


@dataclass(frozen=True)
class Copied:
    tasks: int
    files: int
    # One bad file must not cost all the rest, so it is left out and named.
    left_out: list[str]

    def summary(self, done: str) -> str:
        """Raises if anything was left out, so that the command fails."""
        words = f"{done}: {self.tasks} tasks and {self.files} files."
        if self.left_out:
            raise Conflict("\n".join([f"{words} These files were left out:", *self.left_out]))
        return words


def back_up(folder: Path, first: Callable[[Path], object] = lambda _: None) -> Copied:
    """Safe while serving. The folder appears only when it is whole. `first` adds to it before our data is copied."""
    if folder.exists():
        raise Invalid(f"{folder} already exists. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.mkdir(mode=0o700)
        first(draft)
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            with closing(sqlite3.connect(draft / DATABASE)) as copy:
                connection.connection.backup(copy)
                copy.execute("PRAGMA journal_mode=DELETE")  # A WAL file cannot be opened on read-only media.
        with sqlite_file(draft / DATABASE) as backup:
            if connection.vendor != "sqlite":
                replace_rows(DEFAULT_DB_ALIAS, backup)
            # A file is stored before its row, so every row of that moment has one.
            copied = _copy_files(backup, default_storage, SyncedFileStorage(location=draft / FILES))
        draft.rename(folder)
    return copied


def restore(folder: Path, first: Callable[[Path], object] = lambda _: None) -> Copied:
    """Into the configured database and storage, which must be unused. The backup is not changed.

    `first` is given the backup once that is known to be usable. If it fails, the restore can be repeated.
    """
    if not (folder / DATABASE).is_file():
        raise Invalid(f"{folder} is not a backup: it has no {DATABASE}.")
    if Account.objects.exists() or Task.objects.exists():
        raise Conflict("This install already has accounts or tasks. Restore into an empty one.")
    with TemporaryDirectory() as scratch:
        upgraded = Path(scratch, DATABASE)
        read_only = f"{(folder / DATABASE).resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(read_only, uri=True)) as original, closing(sqlite3.connect(upgraded)) as copy:
            original.backup(copy)
        with sqlite_file(upgraded) as backup:
            first(folder)
            copied = _copy_files(backup, SyncedFileStorage(location=folder / FILES), default_storage)
            replace_rows(backup, DEFAULT_DB_ALIAS)
    return copied


def _copy_files(database: str, source: Storage, target: Storage) -> Copied:
    files, left_out = 0, []
    for artifact in CorporateArtifact.objects.using(database).iterator():
        if fault := _copy_file(artifact, source, target):
            task = artifact.attachment.task_id
            left_out.append(f"{artifact.original_filename!r} of task {task} ({artifact.storage_path}) {fault}.")
        else:
            files += 1
    return Copied(Task.objects.using(database).count(), files, left_out)


def _copy_file(artifact: CorporateArtifact, source: Storage, target: Storage) -> str | None:
    path = artifact.storage_path
    try:
        file = source.open(path)
    except FileNotFoundError:
        return "is missing"
    with file:
        if sha256_of(file) != artifact.sha256_hash:
            return "does not match its SHA-256"
        if target.exists(path):  # From a restore that was cut off, or a shared bucket.
            with target.open(path) as present:
                if sha256_of(present) == artifact.sha256_hash:
                    return None
            target.delete(path)
        file.seek(0)
        target.save(path, file)
    return None
