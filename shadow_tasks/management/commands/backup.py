from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from shadow_tasks.ops.backups.folders import back_up


class Command(BaseCommand):
    help = "Copy the database and the files, as of one moment, into a new folder. The server may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        self.stdout.write(back_up(folder).summary(f"Backed up to {folder}"))
