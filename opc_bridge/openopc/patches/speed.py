"""Makes a resumed run start sooner, and keeps its cost from growing with the other runs in its project."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import yaml

from opc_bridge.openopc.patching import STORE, Need, patches
from opc_bridge.openopc.schema import Sql
from opc_bridge.tasks import threads

# These read all of a project's tasks, some on every tick, and then keep those of one session.
_READERS_OF_ONE_SESSION = {
    "opc.engine",
    "opc.layer2_organization.company_mode",
    "opc.layer2_organization.company_runtime_identity",
    "opc.layer5_memory.memory_manager",
}
# This reads all finished tasks every ten seconds, and then skips each that belongs to a company's run.
_MAIL_SWEEPER = "opc.layer2_organization.reactivation_sweeper"

_session: ContextVar[str] = ContextVar("shadow_session", default="")


@contextmanager
def working_on(session: str) -> Iterator[None]:
    earlier = _session.set(session)
    try:
        yield
    finally:
        _session.reset(earlier)


@patches.wrap(
    f"{STORE}.get_tasks", "Reads only the tasks that the caller will keep, not all of a project's.", Need.OPTIONAL
)
async def read_own_session(
    original: Any, store: Any, project_id: Any = None, status: Any = None, *args: Any, **kwargs: Any
) -> Any:
    session, caller, narrow = _session.get(), _caller(), project_id and not args and not kwargs
    if narrow and caller == _MAIL_SWEEPER and threads.database_exists():
        task_ids = await _select(store, Sql.TASKS_OUTSIDE_RUNS, project_id, status and status.value)
    elif narrow and session and caller in _READERS_OF_ONE_SESSION and _only_the_engine_asks():
        task_ids = await _select(store, Sql.TASKS_OF_SESSION, session, project_id, status and status.value)
    else:
        return await original(store, project_id, status, *args, **kwargs)
    return [await store.get_task(task_id) for task_id in task_ids]


@patches.wrap(f"{STORE}.get_execution_checkpoints", "Does the same for checkpoints, which are larger.", Need.OPTIONAL)
async def read_own_checkpoints(original: Any, store: Any, *args: Any, **filters: Any) -> Any:
    session = _session.get()
    narrow = session and not args and not filters.get("session_id") and _caller() in _READERS_OF_ONE_SESSION
    if not (narrow and _only_the_engine_asks()):
        return await original(store, *args, **filters)
    found = []
    for one in await _select(store, Sql.SESSIONS_WITH_CHECKPOINTS, session, session):
        found += await original(store, **filters | {"session_id": one})
    return sorted(found, key=lambda checkpoint: checkpoint.updated_at, reverse=True)


async def _select(store: Any, statement: str, *values: Any) -> list[str]:
    """On the engine's own connection, as the query that this replaces would be."""
    async with store._db.execute(statement, values) as cursor:
        return [value for (value,) in await cursor.fetchall()]


@patches.wrap(
    "yaml:safe_load",
    "Has a resumed run read the configuration with PyYAML's C parser. Org mode reads all of it for every message.",
    Need.OPTIONAL,
)
def parse_quickly(original: Any, stream: Any) -> Any:
    if _session.get() and _caller() == "opc.core.config" and yaml.__with_libyaml__:
        return yaml.load(stream, yaml.CSafeLoader)
    return original(stream)


def _caller() -> str:
    """The module that called the wrapped function. Two frames lie between: the patch's, and its wrapper's."""
    return str(sys._getframe(3).f_globals["__name__"])


def _only_the_engine_asks() -> bool:
    """A page of the Office UI or a program's own callback inherits the session, and may be asking about another."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name == "check_message" or module.startswith("asyncio."):
            return True
        if not module.startswith(("opc.engine", "opc.layer", "opc_bridge.")):
            return False
    return True
