from django.contrib.admin.apps import SimpleAdminConfig


class ConsoleConfig(SimpleAdminConfig):
    """Django's admin with our site and no autodiscovery: its own user and group pages would skip the actions."""

    default_site = "shadow_tasks.admin.site.ConsoleSite"
