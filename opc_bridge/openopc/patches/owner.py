"""What the owner reads, in any host."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE, WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.patching import ENGINE, EXECUTOR, Need, patches
from opc_bridge.openopc.records import records_of
from opc_bridge.openopc.runs import LiveRun, database_of, live_runs
from opc_bridge.openopc.runtime_tasks import run_id_of
from opc_bridge.openopc.schema import Phase
from opc_bridge.tasks import threads

MEMORY = "opc.layer5_memory.memory_manager:MemoryManager"
AWAITED = f"{BRIDGE_VOICE} The run is waiting for:"

_our_words: ContextVar[str] = ContextVar("our_words", default="")


async def who_is_awaited(run_id: str, parked: list[WorkItem]) -> str:
    tasks: list[tuple[str, str, str, str]] = []
    with suppress(Exception):  # The park has met the same fault, and has told the owner.
        tasks = await threads.run(_open_tasks, run_id)
    asked = {key.partition("/")[0] for key, *_ in tasks}
    lines = [f'- Role {role}, for "{title}": {url}' for _, role, title, url in tasks]
    for item in (item for item in parked if item.id not in asked):
        if item.is_held and not item.check_failed:
            lines.append(f'- "{item.title}", of role {item.role}, is held back until then.')
        else:
            lines.append(f'- Role {item.role}, for "{item.title}": no task yet')
    return "\n".join(
        [
            AWAITED,
            "",
            *lines,
            "",
            "It goes on once the answer is submitted there, while `shadow-serve`, `opc ui` or `opc chat` "
            "is running. Nothing that you type here counts as that answer.",
        ]
    )


def _open_tasks(run_id: str) -> list[tuple[str, str, str, str]]:
    from opc_bridge.tasks.parking import open_in

    return open_in(run_id)


async def awaited_in(engine: Any, session: str) -> str:
    """Empty if nothing in the session's run is parked."""
    if not threads.database_exists():
        return ""
    run = await asyncio.to_thread(database_of(engine.store).unfinished_run, session)
    found = await engine.store.list_delegation_work_items(run.id) if run else []
    parked = [items.view(one) for one in found if items.is_parked(one.work_item_id, one.phase.value, one.metadata)]
    return await who_is_awaited(run.id, parked) if run and parked else ""


async def with_our_words(run: LiveRun, reply: str) -> str:
    """A run that has stopped for good, with or without a delivery, opens its reply with who signed what."""
    if not run.statement and AWAITED not in (reply or ""):
        with suppress(Exception):  # Each turn has met the same fault, and has told the owner.
            run.statement = await threads.run(_closing_statement, run)
    _our_words.set("\n\n".join([run.statement] if run.statement else run.news))
    return _after_our_words(reply)


def _closing_statement(run: LiveRun) -> str:
    from opc_bridge.tasks.checks import closing_statement

    return closing_statement(records_of(run.engine.opc_home), run.ref)


def _after_our_words(reply: str) -> str:
    words = _our_words.get()
    return reply if not reply or words in reply else f"{words}\n\n{reply}"


@patches.wrap(
    f"{EXECUTOR}._pending_checkpoint_task_ids",
    "Ends the owner's turn as soon as only parked work is left. The engine would wait two minutes for a checkpoint.",
    Need.OPTIONAL,
)
async def count_parked_work(original: Any, executor: Any, project_id: str) -> Any:
    tasks = executor._active_tasks
    if not (run := live_runs.get(next(filter(None, map(run_id_of, tasks)), ""))):
        return await original(executor, project_id)
    waiting = (task for task in tasks if task.status.value == Phase.AWAITING_HUMAN)
    parked = {task.id: item for task in waiting if (item := await items.parked_item_of(executor.store, task))}
    run.awaited = set(parked), await who_is_awaited(run.ref.run_id, list(parked.values()))
    reviewed = {item.review_of for item in parked.values() if item.review_of}
    with_reviewer = {task.id for task in tasks if task.linked_work_item_id in reviewed}
    return await original(executor, project_id) | parked.keys() | with_reviewer


@patches.wrap(
    f"{ENGINE}._resume_company_runtime_via_final_decider",
    "Says who signed, and who is awaited, in the reply to a follow-up, which replaces the run's own.",
    Need.OPTIONAL,
)
async def repeat_who_is_awaited(original: Any, engine: Any, **kwargs: Any) -> Any:
    _our_words.set("")
    reply = _after_our_words(await original(engine, **kwargs))
    if reply and AWAITED not in reply and (awaited := await awaited_in(engine, kwargs.get("session_id", ""))):
        return f"{reply}\n\n{awaited}"
    return reply


@patches.wrap(
    f"{EXECUTOR}._summarize_human_parked_exit",
    "Says who the run is waiting for, where the engine would point to a card that does not exist.",
    Need.OPTIONAL,
)
def name_who_is_awaited(original: Any, executor: Any, tasks: list[Any], waiting: list[Any]) -> Any:
    run = live_runs.get(run_id_of(waiting[0]))
    parked, notice = run.awaited if run else (set(), "")
    if not parked:
        return original(executor, tasks, waiting)
    for_owner = [task for task in waiting if task.status.value == Phase.AWAITING_HUMAN and task.id not in parked]
    return notice + (f"\n\n{original(executor, tasks, for_owner)}" if for_owner else "")


@patches.wrap(
    f"{MEMORY}.record_user_turn", "Records the bridge's messages under its own name, not as the owner's.", Need.OPTIONAL
)
async def sign_own_messages(
    original: Any, memory: Any, session_id: str, content: str, *args: Any, **kwargs: Any
) -> Any:
    if not content.startswith(BRIDGE_VOICE):
        return await original(memory, session_id, content, *args, **kwargs)
    return await memory.append_session_message(
        session_id,
        "assistant",
        text=content,
        project_id=kwargs.get("project_id"),
        agent_id="openopc_shadow",
        metadata={"kind": "shadow_notice", "visible_speaker": "OpenOPC Shadow"},
    )
