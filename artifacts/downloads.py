"""Files on their way out."""

from typing import IO

from django.core.files.storage import default_storage
from django.http import FileResponse

from artifacts.models import CorporateArtifact


def open_artifact(artifact: CorporateArtifact) -> IO[bytes]:
    return default_storage.open(artifact.storage_path, "rb")


def as_attachment(artifact: CorporateArtifact) -> FileResponse:
    """A download that no browser will run, whatever the file holds."""
    return FileResponse(
        open_artifact(artifact),
        as_attachment=True,
        filename=artifact.original_filename,
        content_type="application/octet-stream",
        headers={"Content-Security-Policy": "sandbox; default-src 'none'", "Cache-Control": "private, no-store"},
    )
