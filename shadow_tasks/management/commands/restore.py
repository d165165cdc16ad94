from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from shadow_tasks.ops.backups.folders import restore


class Command(BaseCommand):
    help = "Load a backup into this install, which must be empty. It may use another kind of database or storage."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        self.stdout.write(restore(folder).summary(f"Restored {folder}"))
