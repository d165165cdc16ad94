"""The files that a task's ancestors made."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any

from artifacts.names import disk_names
from shadow_tasks.worker.faults import NodeFault, PassingFault, TaskFault
from shadow_tasks.worker.server import Refusal, Server

COPYING_SECONDS = 60


async def with_all_files(server: Server, task_id: str, ancestors: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """An AI role's files are copied to the server just after the task is parked, so a worker can be ahead of them."""
    clock = asyncio.get_running_loop().time
    give_up = clock() + COPYING_SECONDS
    while any(ancestor["files_pending"] for ancestor in ancestors):
        if clock() > give_up:
            raise PassingFault("The engine has not finished copying the earlier work's files.")
        await asyncio.sleep(0.25)
        ancestors = (await server.get(f"/artifacts/context/{task_id}"))["ancestor_tasks"]
    return ancestors


async def download_files(
    server: Server, ancestors: list[dict[str, Any]], folder: Path, wanted: Callable[[dict[str, Any]], bool]
) -> list[dict[str, Any]]:
    """Every ancestor's files, each with the `path` of its copy, or None for one that is not wanted."""
    files = [
        {**artifact, "from_title": ancestor["title"], "direct": ancestor["direct"]}
        for ancestor in ancestors
        for artifact in ancestor["artifacts"]
    ]
    for file, name in zip(files, disk_names(file["original_filename"] for file in files), strict=True):
        file["path"] = str(folder / name) if wanted(file) else None
        if file["path"]:
            try:
                await server.download(file, folder / name)
            except Refusal as refusal:
                raise TaskFault(f"Cannot read {file['original_filename']}. {refusal}") from None
            except (OSError, UnicodeError) as error:
                raise NodeFault(f"Cannot save a file in {folder}: {error}") from None
    return files
