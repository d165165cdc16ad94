"""Runs ShadowWorkers with an instant handler. The same script drives ours and the reference's, which share that name.

Arguments: the server's URL, then a role for each worker. The handler logs when it got each task.
"""

import asyncio
import io
import logging
import os
import sys
import time

from shadow_adapter import ShadowWorker


async def handler(task):
    print(f"got {time.time()} {task['assigned_role']}", flush=True)
    while not os.path.exists("go"):
        await asyncio.sleep(0.05)
    return os.environ["DELIVERABLE"]


async def main(url, *roles):
    running, log = [], io.StringIO()
    logging.getLogger("shadow_tasks.worker").addHandler(logging.StreamHandler(log))
    logging.getLogger("shadow_tasks.worker").setLevel(logging.INFO)
    for role in roles:
        worker = ShadowWorker(url, "node", os.environ["PASSWORD"], role, custom_handler=handler)
        running.append(asyncio.create_task(worker.run_forever()))
        # One sign-in at a time: the reference's worker gives up if its own waits ten seconds behind the others.
        while not getattr(worker, "access_token", None) and log.getvalue().count("Signed in") < len(running):
            if running[-1].done():
                await running[-1]
            await asyncio.sleep(0.05)
    print("started", flush=True)
    await asyncio.gather(*running)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
