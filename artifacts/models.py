import secrets

from django.db import models
from django.utils import timezone


def new_artifact_id() -> str:
    return f"art_{secrets.token_hex(12)}"


class CorporateArtifact(models.Model):
    """One stored file. Two uploads never share a row or a storage key, so removing one cannot harm the other."""

    id = models.CharField(primary_key=True, max_length=32, default=new_artifact_id, editable=False)
    original_filename = models.CharField(max_length=255)
    storage_path = models.CharField(max_length=200)
    file_size_bytes = models.PositiveBigIntegerField()
    mime_type = models.CharField(max_length=150)
    sha256_hash = models.CharField("SHA-256", max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        verbose_name = "file"

    def __str__(self) -> str:
        return self.original_filename


class PendingFile(models.Model):
    """Written before a file's bytes, and removed when its row commits. What a crash leaves here is swept."""

    storage_path = models.CharField(primary_key=True, max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
