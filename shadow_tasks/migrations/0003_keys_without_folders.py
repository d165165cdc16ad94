"""Release 1.0 began a parked task's key with its project's folder, and kept paths in its engine_ref. Both can change."""

from pathlib import PurePath
from typing import Any

from django.db import migrations


def keep_only_ids(apps: Any, schema_editor: Any) -> None:
    tasks = apps.get_model("shadow_tasks", "Task").objects.using(schema_editor.connection.alias)
    # Where a copied project gave two tasks one item, the later task gets the key, and the other keeps its own.
    parked = tasks.exclude(engine_home="").filter(key__contains="/").order_by("-updated_at")
    for task_id in list(parked.values_list("id", flat=True)):
        old_key, home, old = tasks.values_list("key", "engine_home", "engine_ref").get(id=task_id)
        key, ref = old_key.partition("/")[2], old
        if "database" in old:
            ref = {name: old[name] for name in ("task_id", "session", "role", "item_id", "run_id")}
            ref["request_id"] = "" if old["item_id"] else key.partition("/")[2]
            store = PurePath(old["database"])
            usual = PurePath(home, "global.db"), PurePath(home, "projects", store.parent.name, "tasks.db")
            ref["own_store"] = "" if store in usual else str(store)
        tasks.filter(id=task_id).update(key=old_key if tasks.filter(key=key).exists() else key, engine_ref=ref)


class Migration(migrations.Migration):
    dependencies = [("shadow_tasks", "0002_enginehost_problem")]

    operations = [migrations.RunPython(keep_only_ids)]
