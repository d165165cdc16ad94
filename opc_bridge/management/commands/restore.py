from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from opc_bridge.openopc.backups import FOLDER, EngineCopy
from shadow_tasks.ops.backups.folders import restore
from shadowproject.config import opc_home


class Command(BaseCommand):
    help = "Load a backup into this install, which must be empty. It may use another kind of database or storage."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        engine = EngineCopy(opc_home())
        copied = restore(folder, first=engine.restore)
        if (folder / FOLDER).is_dir():
            self._report(engine, folder / FOLDER)
        copied.left_out.extend(engine.left_out)
        self.stdout.write(copied.summary(f"Restored {folder}"))

    def _report(self, engine: EngineCopy, source: Path) -> None:
        say = self.stdout.write
        say(f"To the engine in {engine.home}: {engine.databases} databases, {engine.files} files.")
        if engine.kept:
            say(f"These were already there, and were left as they are. The backup's are in {source}.")
            say("\n".join(f"  {name}" for name in engine.kept))
        if any(name.suffix == ".db" for name in engine.kept):
            say("A restored task can resume only if its run is in the database that was left.")
        for org_id, role in engine.lost_roles:
            say(f"Role {role} of {org_id} is a shadow role in the backup but not here, so an AI would do its new work.")
            say(f"  Run: shadow-manage connect {role} --org {org_id}")
        say(f"A backup holds no keys. Before you serve, put your own in {engine.home / 'config' / 'llm_config.yaml'}.")
