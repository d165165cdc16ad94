"""Runs ShadowWorkers with an instant handler. The same script drives ours and the reference's, which share that name.

Arguments: the server's URL, then a role for each worker. The handler logs when it got each task.
"""

import asyncio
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
    running = []
    for role in roles:
        worker = ShadowWorker(url, "node", os.environ["PASSWORD"], role, custom_handler=handler)
        running.append(asyncio.create_task(worker.run_forever()))
        await asyncio.sleep(0.35)  # Checking a password takes either server about this long.
    print("started", flush=True)
    await asyncio.gather(*running)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
