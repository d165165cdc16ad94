from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ShadowTasksConfig(AppConfig):
    name = "shadow_tasks"
    verbose_name = "Shadow"

    def ready(self) -> None:
        from shadow_tasks.db import triggers

        # To change a table in SQLite, Django rebuilds it. That drops its triggers, and fails over those that name it.
        pre_migrate.connect(triggers.remove, sender=self)
        post_migrate.connect(triggers.install, sender=self)
