"""The engine's process in a trial: what a user's own `main.py` would be.

It obeys JSON lines on standard input, and ends when that closes. Replies and progress go to a file in the working
folder, because the engine prints too. The engine is imported late, so that a test can change it first.
"""

import asyncio
import json
import os
import sys
import time
import traceback
from typing import Any

EVENTS = "events.jsonl"


def record(event: str, **details: object) -> None:
    with open(EVENTS, "a", encoding="utf-8") as file:
        file.write(json.dumps({"event": event, "at": time.time(), **details}, default=str) + "\n")


def register_adapter() -> None:
    from opc.layer3_agent.adapters.registry import ADAPTER_CLASSES

    from shadow_adapter import ShadowModeAdapter

    ADAPTER_CLASSES["shadow"] = ShadowModeAdapter


class ScriptedHost:
    def __init__(self, project: str) -> None:
        from opc.core.config import OPCConfig
        from opc.engine import OPCEngine

        self.engine = OPCEngine(OPCConfig.load(), project_id=project, on_progress=_progress, on_escalation=_allow)

    async def serve(self, **announced: object) -> None:
        await self.engine.initialize()
        record("ready", pid=os.getpid(), **announced)
        commands = set()
        while line := await asyncio.to_thread(sys.stdin.readline):
            commands.add(asyncio.create_task(self._obey(json.loads(line))))
        await self.engine.shutdown()

    async def say(self, text: str, **options: Any) -> str:
        return await self.engine.process_message(text, **options)

    async def _obey(self, command: dict[str, Any]) -> None:
        try:
            record("reply", id=command["id"], value=await getattr(self, command["name"])(**command["options"]))
        except BaseException:  # AutoSwarm reports a lost lease as a cancellation.
            record("reply", id=command["id"], error=traceback.format_exc())


async def _progress(text: str, **_: object) -> None:
    record("progress", text=text)


async def _allow(text: str, choices: object) -> str:
    return "approve_once"


async def _main(project: str) -> None:
    register_adapter()
    await ScriptedHost(project).serve()


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1]))
