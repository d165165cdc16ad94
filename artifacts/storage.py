"""The default storage: a folder whose files are on disk before a save returns."""

import os
from typing import Any

from django.core.files.storage import FileSystemStorage


class SyncedFileStorage(FileSystemStorage):
    def __init__(self, **options: Any) -> None:
        super().__init__(file_permissions_mode=0o600, directory_permissions_mode=0o700, **options)

    def save(self, name: str | None, content: Any, max_length: int | None = None) -> str:
        name = super().save(name, content, max_length)
        path = self.path(name)
        _sync(path, os.O_RDWR)
        if os.name == "posix":  # Only there can a folder be synced, or need it.
            _sync(os.path.dirname(path), os.O_RDONLY)
            _sync(str(self.location), os.O_RDONLY)
        return name


def _sync(path: str, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
