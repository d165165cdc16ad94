import signal
import sys
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from opc_bridge.doctor.engine import ProbeFailed
from opc_bridge.openopc.admission import admit
from opc_bridge.trial.run import Trial, TrialFailed


class Command(BaseCommand):
    help = "Try the installed engine in a throwaway company, and let shadow roles run on it if it passes."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--python", default=sys.executable, help="the Python that runs OpenOPC (default: this one)")

    def handle(self, *args: Any, **options: Any) -> None:
        trial = Trial(options["python"], self._show)
        for stop_signal in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop_signal, lambda *_: trial.interrupted.set())
        self.stdout.write("Trying the engine in a throwaway folder, with a scripted model. This takes a few minutes.")
        try:
            engine = trial.run()
        except (ProbeFailed, TrialFailed) as error:
            raise CommandError(error) from None
        record = admit(engine.fingerprint, settings.SHADOW_DATA_DIR)
        self.stdout.write(f"The engine in {Path(engine.path).parent} passed, and shadow roles may now run on it.")
        self.stdout.write(f"Its fingerprint, {engine.fingerprint}, is recorded in {record}")

    def _show(self, text: str) -> None:
        self.stdout.write(text, ending="")
        self.stdout.flush()
