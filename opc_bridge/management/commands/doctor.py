import sys
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError, connection

from opc_bridge.doctor import databases
from opc_bridge.doctor.engine import check_engine
from opc_bridge.doctor.findings import Finding, note, problem
from opc_bridge.doctor.gates import check_gates
from opc_bridge.doctor.roles import check_roles
from shadowproject.config import opc_home


class Command(BaseCommand):
    help = "Find out why nothing is parking, or resuming. Changes nothing."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--python", default=sys.executable, help="the Python that runs OpenOPC (default: this one)")

    def handle(self, *args: Any, **options: Any) -> None:
        home, engine = opc_home(), check_engine(options["python"])
        has_database = _has_database()
        absent = [note(f"{databases.describe_database()} does not exist yet. The first park or server makes it.")]
        sections: dict[str, list[Iterable[Finding]]] = {
            "Engine": [engine.findings],
            "Roles": [
                check_roles(home, engine.built_in_roles, has_database, options["python"]),
                check_gates(home, engine.built_in_roles) if has_database else [],
            ],
            "Database": [
                databases.check_server() if has_database else absent,
                databases.check_parks(home, has_database),
            ],
            "Results": [databases.check_results(home) if has_database else [note("Nothing has been submitted.")]],
        }
        problems = 0
        for heading, checks in sections.items():
            self.stdout.write(heading, self.style.MIGRATE_HEADING)
            for finding in (finding for check in checks for finding in _guarded(check)):
                problems += finding.level == "problem"
                self.stdout.write(f"  {finding.level:9}{textwrap.indent(finding.text, ' ' * 11).lstrip()}")
        if problems:
            raise CommandError(f"Problems found: {problems}.")
        self.stdout.write("No problems found.")


def _has_database() -> bool:
    if connection.vendor == "sqlite":
        return settings.SHADOW_DB_PATH.exists()  # Connecting would make one.
    try:
        return bool(connection.introspection.table_names())
    except DatabaseError:
        return True  # The checks then report why it cannot be read.


def _guarded(check: Iterable[Finding]) -> Iterator[Finding]:
    try:
        yield from check
    except DatabaseError as error:
        yield problem(f"Cannot read {databases.describe_database()}: {error}. After an upgrade, start `shadow-serve`.")
