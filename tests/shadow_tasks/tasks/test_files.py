import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from artifacts.models import PendingFile
from shadow_tasks.tasks import files


@pytest.mark.django_db
def test_the_sweep_removes_what_a_crash_left_and_spares_an_upload_in_progress():
    for name, age in (("crashed", files.ABANDONED_AFTER * 2), ("uploading", files.ABANDONED_AFTER / 4)):
        PendingFile.objects.create(storage_path=name, created_at=timezone.now() - age)
        default_storage.save(name, ContentFile(b"x"))
    files.sweep_abandoned_files()
    assert default_storage.listdir("")[1] == list(PendingFile.objects.values_list("pk", flat=True)) == ["uploading"]
