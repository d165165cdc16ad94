"""The engine's process: what a user's own `main.py` would be. It obeys JSON lines on stdin.

Run by the interpreter that has OpenOPC. Replies and progress go to `events.jsonl` in the working folder.
"""

import argparse
import asyncio
import json
import os
import sys
import time
import traceback
from pathlib import Path


def record(event, **details):
    with open("events.jsonl", "a") as file:
        file.write(json.dumps({"event": event, "at": time.time(), **details}, default=str) + "\n")


class Host:
    def __init__(self, engine, prelude):
        self.engine = engine
        self.prelude = prelude
        self.turns = set()

    async def say(self, text, **options):
        self.turns.add(asyncio.current_task())
        return await self.engine.process_message(text, **options)

    async def stop(self, **options):
        """As the Office UI's Stop button does: suspend the run, then cancel the owner's turn."""
        await self.engine.suspend_company_runtime(**options)
        for turn in self.turns:
            turn.cancel()

    async def tool(self, name, arguments, task_id):
        task = await self.engine.store.get_task(task_id)
        return await self.engine.tool_registry.invoke(name, arguments, task=task)

    async def cancel(self, item_id, reason):
        from opc.layer2_organization.work_item_transition import transition_work_item

        await transition_work_item(
            self.engine.store, item_id, target_phase="cancelled", reason=reason, blocked_reason=reason
        )

    async def meeting(self, participants):
        from opc.core.models import MeetingRoom

        room = MeetingRoom(
            topic="May we ship?", participants=participants, decision_owner=participants[0], max_rounds=1
        )
        return (await self.engine.communication.run_meeting(room)).transcript

    async def call(self, function, **options):
        """Run `function(engine, **options)` from the prelude."""
        return await self.prelude[function](self.engine, **options)

    async def cpu_seconds(self):
        return time.process_time()

    async def obey(self, command):
        try:
            record("reply", id=command["id"], value=await getattr(self, command["name"])(**command["options"]))
        except BaseException:
            record("reply", id=command["id"], error=traceback.format_exc())


async def main(options):
    prelude = {}
    if options.prelude:
        exec(Path(options.prelude).read_text(), prelude)
    if options.bridge:
        from opc.layer3_agent.adapters.registry import ADAPTER_CLASSES

        from shadow_adapter import ShadowModeAdapter

        ADAPTER_CLASSES["shadow"] = ShadowModeAdapter
    url = None
    if options.embed_server:
        from shadow_adapter import start_server_in_thread

        url = start_server_in_thread(port=0).url

    from opc.core.config import OPCConfig
    from opc.engine import OPCEngine

    async def on_progress(text, **_):
        record("progress", text=text)

    async def on_escalation(text, choices):
        return "approve_once"

    engine = OPCEngine(
        OPCConfig.load(), project_id=options.project, on_progress=on_progress, on_escalation=on_escalation
    )
    await engine.initialize()
    record("ready", pid=os.getpid(), url=url)
    host, commands = Host(engine, prelude), set()
    while line := await asyncio.to_thread(sys.stdin.readline):
        commands.add(asyncio.create_task(host.obey(json.loads(line))))
    await engine.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--project")
    parser.add_argument("--no-bridge", dest="bridge", action="store_false")
    parser.add_argument("--embed-server", action="store_true")
    parser.add_argument("--prelude", help="Python to run first, with which a test breaks something")
    asyncio.run(main(parser.parse_args()))
