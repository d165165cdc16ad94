"""`shadow-worker`. `manage.py runworker` takes the same flags and calls the same function."""

import argparse
import asyncio
import inspect
import io
import logging
import os
import pkgutil
import signal
import sys
from concurrent.futures import wait
from typing import Any

from shadow_tasks.worker.authors import Handler, in_thread
from shadow_tasks.worker.faults import Fault, NodeFault, describe
from shadow_tasks.worker.options import DEFAULT_KINDS, KINDS, MAX_TOKENS_FIELDS, check_range
from shadow_tasks.worker.providers import PROVIDERS
from shadow_tasks.worker.runner import ShadowWorker

DESCRIPTION = "Hold a role in an OpenOPC company with a model or a handler on this machine."
# Restarting will not help, so a supervisor should not.
EXIT_NODE_FAULT = 2

logger = logging.getLogger("shadow_tasks.worker")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the server").add_argument
    add("--server-url", help="or SHADOW_SERVER_URL (default: http://127.0.0.1:8800)")
    add("--token", help="an API token; better given as SHADOW_WORKER_TOKEN")
    add("--username", help="or SHADOW_WORKER_USERNAME")
    add("--password", help="better given as SHADOW_WORKER_PASSWORD")
    add("--role", action="append", help="may be repeated (default: every role granted to the account)")
    add(
        "--kind",
        action="append",
        dest="kinds",
        choices=KINDS,
        help=f"may be repeated (default: {', '.join(DEFAULT_KINDS)})",
    )
    add("--name", help="how staff see this node (default: the host name)")

    add = parser.add_argument_group("who does the work").add_argument
    add("--provider", help=f"{', '.join(PROVIDERS)} (default: ollama)")
    add("--model", help="there is no default")
    add("--api-key", help="better given in the provider's own variable")
    add("--api-base", help="the provider's address (for Ollama, default: OLLAMA_HOST)")
    add("--max-tokens", type=int, metavar="N", help="the longest answer")
    add("--max-tokens-field", choices=MAX_TOKENS_FIELDS, help="how an OpenAI-style server is told that")
    add("--context-window", type=int, metavar="N", help="for Ollama (default: sized to each prompt)")
    add("--handler", metavar="MODULE:FUNCTION", help="your own code, in place of a model")

    add = parser.add_argument_group("running").add_argument
    add("--once", action="store_true", help="do one task if one is waiting; exit non-zero if it fails")
    add("--concurrency", type=int, metavar="N", help="tasks at once (default: 1)")
    add("--retries", type=int, metavar="N", help="further tries after a passing fault (default: 3)")
    add("--timeout", type=float, metavar="SECONDS", help="for one try at an answer (default: 3600)")
    add("--stall-timeout", type=float, metavar="SECONDS", help="for a provider that sends nothing (default: 300)")
    add("--poll-interval", type=float, metavar="SECONDS", help="between tries to reach the server (default: 3)")
    add("--grace", type=float, default=5, metavar="SECONDS", help="to finish after Ctrl-C or SIGTERM (default: 5)")
    add("--state-dir", help="for undelivered answers; or SHADOW_WORKER_STATE_DIR (default: ~/.openopc-shadow/worker)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="shadow-worker", description=DESCRIPTION)
    add_arguments(parser)
    sys.exit(run(vars(parser.parse_args())))


def run(flags: dict[str, Any]) -> int:
    """Returns the exit status."""
    _log_to_console()
    accepted = inspect.signature(ShadowWorker).parameters
    settings = {name: value for name, value in flags.items() if name in accepted and value is not None}
    try:
        check_range("--grace", flags["grace"], 0, 7 * 86400)
        if flags["handler"] and flags["provider"]:
            raise NodeFault("Give --handler or --provider, not both.")
        worker = ShadowWorker(**settings, custom_handler=flags["handler"] and load_handler(flags["handler"]))
        _stop_on_signals(worker, flags["grace"])
        # Async handlers get a thread too, so that one that blocks cannot delay the exit.
        handlers_loop = asyncio.new_event_loop()
        in_thread(handlers_loop.run_forever)
        finished = worker.start(handlers_loop, once=flags["once"])
        # A timed wait, because on Windows an untimed one does not see Ctrl-C.
        while not wait([finished], timeout=0.5).done:
            pass
        return 0 if finished.result() or not flags["once"] else 1
    except Fault as fault:
        logger.error("%s", fault)
        return EXIT_NODE_FAULT if isinstance(fault, NodeFault) else 1


def load_handler(name: str) -> Handler:
    module, _, function = name.rpartition(":")
    if not (module and function) or module.endswith(".py"):
        raise NodeFault(f"--handler takes module:function, such as my_agent:run for my_agent.py, not {name!r}.")
    sys.path.insert(0, os.getcwd())  # As `python -m` would.
    try:
        handler: Handler = pkgutil.resolve_name(name)
    except Exception as error:
        raise NodeFault(f"Cannot load the handler {name}. {describe(error)}") from None
    if not callable(handler):
        raise NodeFault(f"The handler {name} is not a function.")
    return handler


def _stop_on_signals(worker: ShadowWorker, grace: float) -> None:
    graces = iter([grace])

    def stop(*_: Any) -> None:
        seconds = next(graces, 0)
        worker.stop(seconds)
        # On a thread, because the signal may have interrupted a line of the log.
        in_thread(logger.info, "Stopping. Any task not finished in %g s is released.", seconds)

    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, stop)


def _log_to_console() -> None:
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
