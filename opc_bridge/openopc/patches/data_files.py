"""Keeps the engine's AIs from opening the shadow database, which by default lies under the project's folder.

A process that closes a file loses all its POSIX locks on that file, SQLite's included. The next process to close the
database then deletes the write-ahead log while this one is still using it, and parks and submissions are lost.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from opc_bridge.openopc.patching import patches
from opc_bridge.openopc.records import databases_in
from opc_bridge.tasks import threads
from shadowproject.config import opc_home

WORKTREE = "opc.layer3_agent.runtime_v2.worktree"

patches.calls(f"{WORKTREE}:create_worktree")


@patches.wrap(
    "opc.layer3_agent.runtime_v2.subagents:create_worktree",
    "Leaves the databases, the signing secret and the uploads out of the folder that is copied for a sub-agent.",
)
async def copy_without_data(original: Any, *args: Any, **kwargs: Any) -> Any:
    if threads.database_exists():
        vars(import_module(WORKTREE))["shutil"] = _ShutilWithoutData()
    return await original(*args, **kwargs)


@patches.wrap("opc.layer4_tools.file_ops:_safe_read_text", "Keeps the file tools from opening the same files.")
def read_unless_data(original: Any, path: Path) -> Any:
    if threads.database_exists() and os.path.realpath(path).startswith(_shadow_data()):
        raise PermissionError(f"{path} belongs to OpenOPC Shadow.")
    return original(path)


class _ShutilWithoutData:
    """Stands in for `shutil` in one module of the engine, and nowhere else."""

    def __getattr__(self, name: str) -> Any:
        return getattr(shutil, name)

    def ignore_patterns(self, *patterns: str) -> Callable[[str, list[str]], set[str]]:
        matching = shutil.ignore_patterns(*patterns)
        data = (*_shadow_data(), *map(str, databases_in(opc_home())))  # Other processes read the engine's too.
        return lambda folder, names: (
            matching(folder, names)
            | {name for name in names if os.path.realpath(os.path.join(folder, name)).startswith(data)}
        )


def _shadow_data() -> tuple[str, ...]:
    """How the paths begin: SQLite's and the lock files are named after the database."""
    settings = import_module("shadowproject.settings")
    secret = settings.SHADOW_DATA_DIR / "shadow.secret"
    return str(settings.SHADOW_DB_PATH), str(secret), f"{settings.SHADOW_UPLOAD_DIR}{os.sep}"
