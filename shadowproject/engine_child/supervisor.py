"""The server's side: starts the child once the engine is set up, passes on what it says, and starts it again."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO

import yaml
from django.conf import settings

from shadowproject import config
from shadowproject.engine_child.child import FAILURE, MARK, STOP_SECONDS

LOOK_SECONDS = 0.5
FIRST_DELAY, LONGEST_DELAY = 1, 120
STEADY_SECONDS = 60  # A child that lives this long has recovered.
MODEL_FILE = "config/llm_config.yaml"

# With the server's own search path, or `-c` would let a file in the user's project hide a library.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from shadowproject.engine_child.child import main; main()"
)


def engine_is_installed() -> bool:
    spec = find_spec("opc")
    return bool(spec and spec.origin)  # Any folder named `opc` has a spec.


@contextmanager
def hosting_engine(flags: Mapping[str, object]) -> Iterator[None]:
    """Returns at once. `flags` are the settings from the server's command line, by their variables' names."""
    env = os.environ | {name: str(value) for name, value in flags.items() if value is not None}
    supervisor = _Supervisor(config.opc_home(), env)
    thread = threading.Thread(target=supervisor.run, name="shadow-engine", daemon=True)
    thread.start()
    try:
        yield
    finally:
        supervisor.stopping.set()
        thread.join(3)
        if thread.is_alive():
            supervisor.say(f"Saving its runs, for up to {STOP_SECONDS} seconds.")
            thread.join()


class _Supervisor:
    def __init__(self, home: Path, env: dict[str, str]) -> None:
        self.stopping = threading.Event()
        self._home, self._env = home, env
        self._failure = self._last_line = ""
        self._said: set[str] | None = None  # While the child keeps failing, nothing is said twice.

    def run(self) -> None:
        delay = FIRST_DELAY
        while self._wait_for_setup():
            setup = self._setup_times()
            try:
                failure = self._host()
            except OSError as error:
                failure = f"Cannot run {sys.executable}: {error}."
            if not failure or self.stopping.wait(LOOK_SECONDS):  # A service manager signals both of us at once.
                continue
            if self._said is None:
                self._said, delay = set(), FIRST_DELAY
            self.say(f"Not running, so answers wait. It will be tried again. {failure}")
            again = time.monotonic() + delay
            while time.monotonic() < again and self._setup_times() == setup and not self.stopping.wait(LOOK_SECONDS):
                pass
            delay = min(delay * 2, LONGEST_DELAY)

    def say(self, text: str) -> None:
        if (said := self._said) is not None:
            if text in said:
                return
            said.add(text)
        with suppress(OSError):  # A closed terminal must not stop the hosting.
            print(f"Engine: {text}\n", end="", flush=True)

    def _wait_for_setup(self) -> bool:
        """Without a model, the AI roles of a resumed run would all fail. False once the server is stopping."""
        path = self._home / MODEL_FILE
        if not path.exists():
            self.say(f"Waiting for {path}, which `opc init` makes. If OpenOPC runs elsewhere, set OPC_HOME.")
        while not path.exists() and not self.stopping.wait(LOOK_SECONDS):
            pass
        return not self.stopping.is_set()

    def _host(self) -> str:
        """Run one child to its end. Returns why it ended, or nothing if we ended it."""
        self._failure = self._last_line = ""
        model, steady = self._model(), time.monotonic() + STEADY_SECONDS
        child = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            env=self._env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # Ctrl-C must not reach it, or the tools that it runs would fail before their runs are checkpointed.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        listener = threading.Thread(target=self._listen, args=[child.stdout], daemon=True)
        listener.start()
        while child.poll() is None and not self.stopping.wait(LOOK_SECONDS):
            if time.monotonic() > steady:
                self._said = None
            if self._model() not in (model, None):  # An engine reads its key once, and `opc init` leaves it empty.
                self.say("Its model or key has changed, so it is starting again.")
                break
        ended_by_itself = child.poll() is not None
        self._stop(child)
        listener.join(1)  # A tool that outlives the child may keep the pipe open.
        if not ended_by_itself:
            return ""
        last_words = f" {self._last_line}" if child.returncode > 0 else ""
        return self._failure or f"It ended with status {child.returncode}.{last_words}"

    def _stop(self, child: "subprocess.Popen[bytes]") -> None:
        assert child.stdin
        with suppress(OSError), child.stdin:
            child.stdin.write(b".")
        try:
            child.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
            self.say("It did not stop in time, and was killed. The next engine recovers its runs.")

    def _listen(self, output: IO[bytes]) -> None:
        with output:
            for raw in output:
                line = raw.decode(errors="replace")
                try:
                    kind, text = json.loads(line.partition(MARK)[2])
                except (ValueError, TypeError):
                    self._last_line = line.strip() or self._last_line
                    continue
                if kind == FAILURE:
                    self._failure = text
                else:
                    self.say(text)

    def _model(self) -> list[object] | None:
        """Not the file's bytes, which change whenever the engine saves. None while the file cannot be read."""
        try:
            model = yaml.safe_load((self._home / MODEL_FILE).read_bytes())["llm"]
            return [model.get(name) or None for name in ("default_model", "api_base", "api_key", "api_key_env")]
        except (OSError, ValueError, yaml.YAMLError, LookupError, TypeError, AttributeError):
            return None

    def _setup_times(self) -> dict[Path, int]:
        """When these change, what stopped the child may have been mended, so it is tried at once."""
        try:
            paths = [*self._home.glob("config/**/*.yaml"), *settings.SHADOW_DATA_DIR.glob("admitted_engines/*")]
            return {path: path.stat().st_mtime_ns for path in paths}
        except OSError:  # A file was replaced just now.
            return {}
