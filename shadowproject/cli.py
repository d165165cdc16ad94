"""The console scripts."""

import argparse
import gc
import io
import logging
import signal
import sqlite3
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.db import DatabaseError

from shadow_tasks.errors import Refused
from shadowproject import config

# These must not create a database or a secret just by starting.
COMMANDS_WITHOUT_DATA = {
    "connect",
    *("help", "--help", "-h", "version", "--version"),
    *("doctor", "gate", "makemigrations", "runengine", "runworker", "spectacular", "trial"),
}

# Run in the wrong folder, these would report success on a new, empty install.
COMMANDS_ON_EXISTING_DATA = {"audit", "backup", "token"}


@contextmanager
def _console() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", line_buffering=True)
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("django.request").setLevel(logging.ERROR)
    try:
        yield
    except (config.SetupError, Refused, OSError, DatabaseError, sqlite3.DatabaseError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def manage() -> None:
    from django.core.management import execute_from_command_line

    from shadowproject.boot import boot, configure

    with _console():
        configure()
        if sys.argv[1:] and sys.argv[1] not in COMMANDS_WITHOUT_DATA and "--help" not in sys.argv:
            new = not (config.text("SHADOW_DATABASE_URL") or settings.SHADOW_DB_PATH.exists())
            if new and sys.argv[1] in COMMANDS_ON_EXISTING_DATA:
                raise config.SetupError(
                    f"There is no install at {settings.SHADOW_DB_PATH}. Set OPC_HOME or SHADOW_DB_PATH."
                )
            boot()
        execute_from_command_line()


def serve() -> None:
    parser = argparse.ArgumentParser(prog="shadow-serve", description="Serve the portal, the admin and the API.")
    parser.add_argument("--host", help="address to listen on (default: 127.0.0.1)")
    parser.add_argument("--port", type=int, help="port to listen on (default: 8800)")
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--db", help="SQLite file (default: <OPC home>/shadow/shadow.db)")
    data.add_argument("--demo", action="store_true", help="run a simulated company in a throwaway folder")
    parser.add_argument("--no-engine", action="store_true", help="do not host OpenOPC, even if it is installed here")
    flags = parser.parse_args()

    stopping = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())

    with _console(), ExitStack() as cleanup:
        given = {"SHADOW_API_HOST": flags.host, "SHADOW_API_PORT": flags.port}
        if flags.db:
            given |= {"SHADOW_DB_PATH": flags.db, "SHADOW_DATABASE_URL": ""}
        config.override(**given)
        if flags.demo:
            from shadowproject.demo import run_demo

            cleanup.enter_context(run_demo())
        else:
            from shadowproject.engine_child.supervisor import engine_is_installed, hosting_engine
            from shadowproject.server import start_server_in_thread

            cleanup.enter_context(start_server_in_thread())
            if not flags.no_engine and engine_is_installed():
                cleanup.enter_context(hosting_engine(given))
        # This process is ours alone. Requests make few cycles, so frequent collections only cost time.
        gc.freeze()
        gc.set_threshold(20_000)
        # A timed wait, because on Windows an untimed one does not see Ctrl-C.
        while not stopping.wait(0.5):
            pass
