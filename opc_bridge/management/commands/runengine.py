import asyncio
import signal
import sys
from importlib.util import find_spec
from typing import Any

from django.core.management import BaseCommand, CommandError

from opc_bridge.openopc.install import install
from opc_bridge.openopc.patching import UnsupportedEngine
from shadowproject.boot import boot
from shadowproject.config import opc_home


class Command(BaseCommand):
    help = "Host OpenOPC without a terminal, and resume its runs as their answers arrive."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not (opc_home() / "config").is_dir():
            raise CommandError(f"{opc_home()} has no config folder. Run this where you run `opc`, or set OPC_HOME.")
        if find_spec("opc") is None:
            raise CommandError(f"OpenOPC is not installed for {sys.executable}. Run this with the Python that has it.")
        from opc_bridge.openopc.hosts import headless

        install()
        try:
            engine = headless.make_engine()
        except UnsupportedEngine as error:
            raise CommandError(error) from None
        boot()
        asyncio.run(headless.host_until(_told_to_stop, engine, self.stdout.write))


async def _told_to_stop() -> None:
    told: list[int] = []
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda number, _: told.append(number))
    while not told:  # Polled, because a signal that another thread raises does not wake the loop.
        await asyncio.sleep(0.2)
