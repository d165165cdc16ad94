import sys
from typing import Any

from django.core.management import BaseCommand, CommandParser

from shadow_tasks.worker import cli


class Command(BaseCommand):
    help = cli.DESCRIPTION
    requires_system_checks = []  # A worker has no database and no secret.

    def add_arguments(self, parser: CommandParser) -> None:
        cli.add_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        if status := cli.run(options):
            sys.exit(status)
