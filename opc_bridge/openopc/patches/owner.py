"""What the owner reads, in any host."""

from __future__ import annotations

from importlib import import_module
from typing import Any

from opc_bridge.contract import BRIDGE_VOICE
from opc_bridge.openopc.patching import ENGINE, EXECUTOR, Need, patches
from opc_bridge.openopc.runtime_tasks import is_parked
from opc_bridge.openopc.schema import Phase, TaskKey
from opc_bridge.tasks import threads

MEMORY = "opc.layer5_memory.memory_manager:MemoryManager"
AWAITED = f"{BRIDGE_VOICE} The run is waiting for:"


def who_is_awaited(parked: list[Any]) -> str:
    lines = [
        f'- Role {task.assigned_to}, for "{task.title}": {task.metadata.get(TaskKey.URL, "no task yet")}'
        for task in parked
    ]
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


async def awaited_in(engine: Any, session: str) -> str:
    """Empty if nothing in the session is parked."""
    if not threads.database_exists():
        return ""
    waiting = await engine.store.get_tasks(status=import_module("opc.core.models").TaskStatus.AWAITING_HUMAN)
    parked = [task for task in waiting if is_parked(task) and task.metadata[TaskKey.REF]["session"] == session]
    return who_is_awaited(parked) if parked else ""


@patches.wrap(
    f"{ENGINE}._resume_company_runtime_via_final_decider",
    "Says it again in the reply to the owner's follow-up, which replaces the earlier reply in the Office UI.",
    Need.OPTIONAL,
)
async def repeat_who_is_awaited(original: Any, engine: Any, **kwargs: Any) -> Any:
    reply = await original(engine, **kwargs)
    if reply and AWAITED not in reply and (awaited := await awaited_in(engine, kwargs.get("session_id", ""))):
        return f"{reply}\n\n{awaited}"
    return reply


@patches.wrap(
    f"{EXECUTOR}._summarize_human_parked_exit",
    "Says who the run is waiting for, where the engine would point to a card that does not exist.",
    Need.OPTIONAL,
)
def name_who_is_awaited(original: Any, executor: Any, tasks: list[Any], waiting: list[Any]) -> Any:
    parked = [task for task in waiting if is_parked(task)]
    if not parked:
        return original(executor, tasks, waiting)
    for_owner = [task for task in waiting if task.status.value == Phase.AWAITING_HUMAN and not is_parked(task)]
    return who_is_awaited(parked) + (f"\n\n{original(executor, tasks, for_owner)}" if for_owner else "")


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
