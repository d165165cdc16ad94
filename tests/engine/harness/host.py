"""The trial's engine process, with more commands, and with flags that break things. Run by the engine's Python."""

import argparse
import asyncio
import time
from pathlib import Path

from opc_bridge.openopc.hosts import scripted


class Host(scripted.ScriptedHost):
    def __init__(self, project, prelude):
        super().__init__(project)
        self.prelude = prelude
        self.turns = set()

    async def say(self, text, **options):
        self.turns.add(asyncio.current_task())
        return await super().say(text, **options)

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


async def main(options):
    prelude = {}
    if options.prelude:
        exec(Path(options.prelude).read_text(), prelude)
    if options.bridge:
        scripted.register_adapter()
    url = None
    if options.embed_server:
        from shadow_adapter import start_server_in_thread

        url = start_server_in_thread(port=0).url
    await Host(options.project, prelude).serve(url=url)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--project")
    parser.add_argument("--no-bridge", dest="bridge", action="store_false")
    parser.add_argument("--embed-server", action="store_true")
    parser.add_argument("--prelude", help="Python to run first, with which a test breaks something")
    asyncio.run(main(parser.parse_args()))
