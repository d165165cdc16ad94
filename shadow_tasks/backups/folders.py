"""A backup is a data folder: one SQLite file and the files that it names, whatever the install itself runs on."""

import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from django.core.files.storage import Storage, default_storage
from django.db import DEFAULT_DB_ALIAS, connection

from artifacts.models import CorporateArtifact
from artifacts.storage import SyncedFileStorage
from artifacts.uploads import sha256_of
from shadow_tasks.backups.tables import replace_rows, sqlite_file
from shadow_tasks.errors import Conflict, Invalid
from shadow_tasks.models import Account, Task

DATABASE, FILES = "shadow.db", "shadow_uploads"


def back_up(folder: Path) -> None:
    """Safe while serving. The folder appears only when it is whole."""
    if folder.exists():
        raise Invalid(f"{folder} already exists. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{folder.name}.partial-", dir=folder.parent) as scratch:
        draft = Path(scratch, "backup")
        draft.mkdir(mode=0o700)
        if connection.vendor == "sqlite":
            connection.ensure_connection()
            with closing(sqlite3.connect(draft / DATABASE)) as copy:
                connection.connection.backup(copy)
        with sqlite_file(draft / DATABASE) as backup:
            if connection.vendor != "sqlite":
                replace_rows(DEFAULT_DB_ALIAS, backup)
            # A file is stored before its row, so every row of that moment has one.
            _copy_files(backup, default_storage, SyncedFileStorage(location=draft / FILES))
        draft.rename(folder)


def restore(folder: Path) -> None:
    """Into the configured database and storage, which must be unused. The backup is not changed."""
    if not (folder / DATABASE).is_file():
        raise Invalid(f"{folder} is not a backup: it has no {DATABASE}.")
    if Account.objects.exists() or Task.objects.exists():
        raise Conflict("This install already has accounts or tasks. Restore into an empty one.")
    with TemporaryDirectory() as scratch:
        upgraded = Path(scratch, DATABASE)
        with closing(sqlite3.connect(folder / DATABASE)) as original, closing(sqlite3.connect(upgraded)) as copy:
            original.backup(copy)
        with sqlite_file(upgraded) as backup:
            _copy_files(backup, SyncedFileStorage(location=folder / FILES), default_storage)
            replace_rows(backup, DEFAULT_DB_ALIAS)


def _copy_files(database: str, source: Storage, target: Storage) -> None:
    for artifact in CorporateArtifact.objects.using(database).iterator():
        try:
            file = source.open(artifact.storage_path)
        except FileNotFoundError:
            raise Conflict(f"The file {artifact.storage_path} is missing. If it was just erased, try again.") from None
        with file:
            if sha256_of(file) != artifact.sha256_hash:
                raise Conflict(f"The file {artifact.storage_path} does not match its SHA-256.")
            if target.exists(artifact.storage_path):  # From a restore that was cut off, or a shared bucket.
                with target.open(artifact.storage_path) as present:
                    if sha256_of(present) == artifact.sha256_hash:
                        continue
                target.delete(artifact.storage_path)
            file.seek(0)
            target.save(artifact.storage_path, file)
