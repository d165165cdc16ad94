from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from opc_bridge.openopc.backups import EngineCopy
from shadow_tasks.ops.backups.folders import back_up
from shadowproject.config import opc_home


class Command(BaseCommand):
    help = "Copy the database, the files and the engine's runs into a new folder. Everything may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        engine = EngineCopy(opc_home())
        # The engine's data must be the older: an answer that it lacks is then offered to it again.
        copied = back_up(folder, first=engine.back_up)
        if engine.databases or engine.files:
            self.stdout.write(f"From the engine in {engine.home}: {engine.databases} databases, {engine.files} files.")
        elif not engine.left_out:
            self.stdout.write(f"There is no engine data in {engine.home}. If OpenOPC runs elsewhere, set OPC_HOME.")
        copied.left_out.extend(engine.left_out)
        self.stdout.write(copied.summary(f"Backed up to {folder}"))
