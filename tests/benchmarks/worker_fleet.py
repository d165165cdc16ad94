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
    running, log, token = [], io.StringIO(), os.environ["SHADOW_WORKER_TOKEN"]
    logging.getLogger("shadow_tasks.worker").addHandler(logging.StreamHandler(log))
    logging.getLogger("shadow_tasks.worker").setLevel(logging.INFO)
    for role in roles:
        worker = ShadowWorker(url, role=role, custom_handler=handler)
        if hasattr(worker, "login"):  # The reference takes no token, and 200 password hashes would take a minute.
            worker.access_token, worker.login = token, lambda client: asyncio.sleep(0)
        running.append(asyncio.create_task(worker.run_forever()))
        await asyncio.sleep(0.02)
    while not hasattr(worker, "login") and log.getvalue().count("Signed in") < len(running):
        for ended in (await asyncio.wait(running, timeout=0.02))[0]:
            await ended
    print("started", flush=True)
    await asyncio.gather(*running)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
