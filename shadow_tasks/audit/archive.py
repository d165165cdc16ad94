"""A ZIP archive that lists the SHA-256 of everything in it."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import orjson
from django.core.files.storage import default_storage
from django.utils import timezone

from artifacts.models import CorporateArtifact
from artifacts.names import disk_names


@dataclass(frozen=True)
class Folder:
    """The paths that it takes and returns are relative to it."""

    zip_file: ZipFile
    prefix: str = ""
    sums: list[str] = field(default_factory=list)  # Of the whole archive.
    planned: list[tuple[str, CorporateArtifact]] = field(default_factory=list)

    def folder(self, path: str) -> "Folder":
        return Folder(self.zip_file, f"{self.prefix}{path}/", self.sums)

    def add(self, path: str, chunks: Iterable[bytes]) -> str:
        member, digest = ZipInfo(self.prefix + path, timezone.now().timetuple()[:6]), hashlib.sha256()
        member.compress_type, member.external_attr = ZIP_DEFLATED, 0o644 << 16
        with self.zip_file.open(member, "w", force_zip64=True) as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
        self.sums.append(f"{digest.hexdigest()}  {self.prefix}{path}\n")
        return path

    def add_text(self, path: str, text: str) -> str | None:
        return self.add(path, [text.encode()]) if text else None

    def add_json(self, path: str, value: object) -> str:
        return self.add(path, [orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_NON_STR_KEYS)])

    def plan_files(self, folder: str, files: list[CorporateArtifact]) -> list[dict[str, Any]]:
        """They are copied later, so that a slow storage keeps no transaction open."""
        paths = [f"{folder}/files/{name}" for name in disk_names(file.original_filename for file in files)]
        planned = list(zip(paths, files, strict=True))
        self.planned.extend(planned)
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


@contextmanager
def new_archive(file: IO[bytes]) -> Iterator[Folder]:
    with ZipFile(file, "w") as zip_file:
        top = Folder(zip_file)
        yield top
        top.add_text("SHA256SUMS", "".join(top.sums))
