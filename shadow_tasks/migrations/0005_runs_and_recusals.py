"""Fills the new columns for tasks that were parked before they existed."""

from typing import Any

from django.db import migrations
from django.db.models import F
from django.db.models.fields.json import KT

UNANSWERED = ("pending", "rework_requested", "claimed", "in_review", "failed")


def fill(apps: Any, schema_editor: Any) -> None:
    tasks = apps.get_model("shadow_tasks", "Task").objects.using(schema_editor.connection.alias)
    tasks.filter(engine_ref__has_key="run_id").update(run_id=KT("engine_ref__run_id"))
    own_work = tasks.filter(
        kind="review",
        status__in=UNANSWERED,
        rounds__number=F("round"),
        upstream__round=F("rounds__upstream_round"),
        upstream__direct=True,
        upstream__submission__outcome="deliver",
    )
    for task_id, author_id in list(own_work.values_list("id", "upstream__submission__author_id")):
        tasks.filter(id=task_id).update(recused=author_id)


class Migration(migrations.Migration):
    dependencies = [("shadow_tasks", "0004_sign_offs")]

    operations = [migrations.RunPython(fill)]
