"""Finds the engine that is on trial, and looks at it as the trial's own processes will see it."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from opc_bridge.doctor.engine import EngineProbe, ProbeFailed, probe_engine
from opc_bridge.trial.sandbox import Sandbox

WHERE_AM_I = "import os, sys; sys.stdout.buffer.write(b'\\n' + os.fsencode(sys.executable))"


def locate(python: str) -> str:
    """The interpreter's own path. A bare name, a relative path or pyenv's wrapper would not work in a sandbox."""
    try:
        done = subprocess.run([python, "-c", WHERE_AM_I], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ProbeFailed(f"Cannot run {python}: {error}") from None
    path = os.fsdecode(done.stdout.rpartition(b"\n")[2])
    if done.returncode or not os.path.isfile(path):
        raise ProbeFailed(f"{python} is not a working Python. Name the engine's Python with --python.")
    return path


def examine(python: str, sandbox: Sandbox) -> EngineProbe:
    with _inside(sandbox):
        probe = probe_engine(python)
    if not probe.package:
        raise ProbeFailed(f"OpenOPC Shadow is not installed for {python}. Install it there, beside the engine.")
    return probe


@contextmanager
def _inside(sandbox: Sandbox) -> Iterator[None]:
    """The probe's process inherits this one's environment and working folder."""
    environment, folder = dict(os.environ), Path.cwd()
    os.environ.clear()
    os.environ.update(sandbox.env)
    os.chdir(sandbox.folder)
    try:
        yield
    finally:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
