"""Files on their way in: their limits, their hashes and their bytes."""

import hashlib
import mimetypes
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from artifacts.models import CorporateArtifact
from artifacts.names import display_name

MB = 1024 * 1024


class TooManyFiles(ValueError):
    def __init__(self) -> None:
        super().__init__(f"A submission may hold at most {settings.SHADOW_MAX_FILES_PER_SUBMISSION} files.")


class FilesTooLarge(ValueError):
    pass


@dataclass(frozen=True)
class Upload:
    """A named, seekable, binary file."""

    name: str
    content: IO[bytes]

    @property
    def size(self) -> int:
        return self.content.seek(0, 2)


def check_limits(uploads: Sequence[Upload]) -> None:
    if len(uploads) > settings.SHADOW_MAX_FILES_PER_SUBMISSION:
        raise TooManyFiles
    each, together = settings.SHADOW_MAX_FILE_SIZE_MB, settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB
    for upload in uploads:
        if upload.size > each * MB:
            raise FilesTooLarge(f"{display_name(upload.name)} is over the limit of {each} MB for one file.")
    if sum(upload.size for upload in uploads) > together * MB:
        raise FilesTooLarge(f"The files together are over the limit of {together} MB for one submission.")


def sha256_of(content: IO[bytes]) -> str:
    digest = hashlib.sha256()
    content.seek(0)
    while chunk := content.read(MB):
        digest.update(chunk)
    return digest.hexdigest()


def describe(upload: Upload) -> CorporateArtifact:
    """The unsaved row for an upload. The key is ours, so a user's name never reaches the storage."""
    name, sha256 = display_name(upload.name), sha256_of(upload.content)
    mime_type, compression = mimetypes.guess_type(f"x.{name.rpartition('.')[2]}")
    artifact = CorporateArtifact(
        original_filename=name,
        file_size_bytes=upload.size,
        mime_type=mime_type if mime_type and not compression else "application/octet-stream",
        sha256_hash=sha256,
    )
    artifact.storage_path = f"{sha256[:2]}/{sha256}-{artifact.id}"
    return artifact


def write(artifact: CorporateArtifact, upload: Upload) -> None:
    upload.content.seek(0)
    default_storage.save(artifact.storage_path, File(upload.content))
