import uuid

from django.db import models


def new_id() -> str:
    return str(uuid.uuid4())


class Identified(models.Model):
    """Ids are UUID4 strings, stored as they are shown, so that no read or write has to convert one."""

    id = models.CharField(primary_key=True, max_length=36, default=new_id, editable=False)

    class Meta:
        abstract = True
