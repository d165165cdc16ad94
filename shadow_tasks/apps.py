from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ShadowTasksConfig(AppConfig):
    name = "shadow_tasks"
    verbose_name = "Shadow"

    def ready(self) -> None:
        from shadow_tasks.db import triggers

        # After every migration, because SQLite drops a table's triggers when Django rebuilds the table.
        post_migrate.connect(triggers.install, sender=self)
