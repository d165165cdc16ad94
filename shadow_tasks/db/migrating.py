"""Bringing a database up to this version."""

from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.migrations.executor import MigrationExecutor

from shadow_tasks.db import triggers
from shadow_tasks.errors import Conflict


def migrate(using: str = DEFAULT_DB_ALIAS) -> None:
    executor = MigrationExecutor(connections[using])
    if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
        raise Conflict("This data was written by a newer version of OpenOPC Shadow. Upgrade this one.")
    # The triggers go in last, so their absence also shows a first start that was cut off.
    if executor.migration_plan(executor.loader.graph.leaf_nodes()) or not triggers.installed(using):
        call_command("migrate", database=using, interactive=False, verbosity=0, skip_checks=True)
