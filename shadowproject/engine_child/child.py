"""The child's side. Its standard input is a pipe from the server, which closes however the server ends."""

import io
import json
import logging
import os
import signal
import sys
import threading
import time
from contextlib import suppress

# Output lines with this mark are for the person at the server. The rest is the engine's log, which it also files.
MARK = "\x1e"
NEWS, FAILURE = "news", "failure"
STOP_SECONDS = 30


def main() -> None:
    _end_with_server()
    from django.core.management import CommandError, call_command

    from shadowproject.boot import configure
    from shadowproject.config import SetupError

    logging.basicConfig(level=logging.WARNING, format="%(levelname)s %(name)s: %(message)s")
    for package in ("opc_bridge", "shadow_tasks"):
        logging.getLogger(package).addHandler(logging.StreamHandler(_ToServer()))
    try:
        configure()
        call_command("runengine", stdout=_ToServer())
    except Exception as error:
        expected = isinstance(error, CommandError | SetupError)
        _tell(FAILURE, str(error) if expected else f"{type(error).__name__}: {error}")
        sys.exit(1)


class _ToServer(io.TextIOBase):
    def write(self, text: str) -> int:
        _tell(NEWS, text.rstrip())
        return len(text)


def _tell(kind: str, text: str) -> None:
    with suppress(OSError):  # The server is gone.
        print(f"{MARK}{json.dumps([kind, text])}\n", end="", flush=True)


def _end_with_server() -> None:
    # The engine's tools inherit standard input. One that read the pipe would hang, or swallow the order to stop.
    pipe, nowhere = os.dup(0), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)

    def watch() -> None:
        if not os.read(pipe, 1):  # The server was killed. A failed write must not cut the checkpoints short.
            os.dup2(nowhere, 1)
            os.dup2(nowhere, 2)
        signal.raise_signal(signal.SIGTERM)  # Ends the process if it is still starting, and otherwise checkpoints.
        time.sleep(STOP_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, name="shadow-lifeline", daemon=True).start()
