"""Copies every row from one database to another, SQLite or PostgreSQL, with ids and hashes unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.core.management.color import no_style
from django.db import connections, transaction

from shadow_tasks.db import triggers
from shadow_tasks.db.migrating import migrate

BATCH = 200


@contextmanager
def sqlite_file(path: Path) -> Iterator[str]:
    """Open a second database, migrated to this version. Yields its alias."""
    alias, wanted = "backup", {"ENGINE": "django.db.backends.sqlite3", "NAME": path}
    connections.settings[alias] = connections.configure_settings({"default": wanted})["default"]
    try:
        migrate(alias)
        yield alias
    finally:
        connections[alias].close()
        del connections[alias], connections.settings[alias]


def replace_rows(source: str, target: str) -> None:
    """All or nothing, from one moment of the source."""
    models, connection = apps.get_models(include_auto_created=True), connections[target]
    with transaction.atomic(source), transaction.atomic(target), connection.cursor() as cursor:
        if connections[source].vendor == "postgresql":
            connections[source].cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        if connection.vendor == "postgresql":
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        triggers.remove(target)
        for model in models:
            cursor.execute(f'DELETE FROM "{model._meta.db_table}"')
            found = model._base_manager.using(source).order_by().iterator(BATCH)
            while batch := list(islice(found, BATCH)):
                model._base_manager.using(target).bulk_create(batch)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
        triggers.install(target)
