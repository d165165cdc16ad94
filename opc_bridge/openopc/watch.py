"""The server's look at the engine's home, which needs no engine."""

from functools import cache

from django.conf import settings

from opc_bridge.openopc.records import OpenOpcRecords
from opc_bridge.tasks.watching import watch_unless_hosted
from shadowproject.config import opc_home

WATCH_SECONDS = 5

_records = cache(OpenOpcRecords)  # Not those of a host in this process, which are in use on other threads.


def watch_engine_home() -> None:
    if not settings.SHADOW_DEMO and (opc_home() / "config").is_dir():
        watch_unless_hosted(_records(opc_home()))
