"""From a park in another process to the event on a socket: for one socket, and for the last of many."""

import argparse
import asyncio
import json
import re
import resource
import statistics
import sys
import tempfile
import time

import httpx
from websockets.asyncio.client import connect

from tests.support.install import BOOT, Install

ACCOUNTS = """
from shadow_tasks.accounts import accounts, sessions
from shadow_tasks.db.writing import writing
with writing():
    for number in range({count}):
        grants = [accounts.RoleGrant("legal")]
        account = accounts.create_account(actor=None, username=f"reader-{{number}}", password=None, grants=grants)
        print(sessions.issue_api_token(actor=None, account=account))
"""
# Parks once for each line that it reads, and prints when it began, so the commit is part of the figure.
PARKER = """
import sys, time
from tests.support import cast
for _ in sys.stdin:
    began = time.time()
    cast.parked()
    print(began, flush=True)
"""


async def open_socket(install, token):
    socket = await connect(f"ws://127.0.0.1:{install.port}/ws/v1/queue", proxy=None, ping_interval=None)
    await socket.send(json.dumps({"type": "authenticate", "token": token}))
    assert json.loads(await socket.recv()) == {"type": "ready"}
    return socket


async def delays(parker, sockets, parks):
    """Milliseconds from the start of each park until every socket has its event. The first only warms up."""
    found = []
    for number in range(parks + 1):
        await asyncio.sleep(0.1 + number * 0.0073 % 0.02)  # Out of step with the server's polling.
        parker.stdin.write(b"\n")
        messages = [await socket.recv() for socket in sockets]
        arrived = time.time()
        assert all(json.loads(message)["events"][0]["action"] == "created" for message in messages)
        found.append((arrived - float(await parker.stdout.readline())) * 1000)
    return found[1:]


def report(name, found):
    print(f"{name}: median {statistics.median(found):.0f} ms, slowest {max(found):.0f} ms, of {len(found)} parks")


async def measure(install, tokens, parks):
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    parker = await asyncio.create_subprocess_exec(
        sys.executable, "-c", BOOT + PARKER, cwd=install.folder, env=install.env, **pipes
    )
    try:
        sockets = [await open_socket(install, tokens[0])]
        report("Park to one socket", await delays(parker, sockets, parks))
        sockets += [await open_socket(install, token) for token in tokens[1:]]
        report(
            f"Park to the last of {len(sockets)} sockets, one for each account", await delays(parker, sockets, parks)
        )
        await asyncio.gather(*(socket.close() for socket in sockets))
    finally:
        parker.stdin.close()
        await parker.wait()


def report_scripts(url):
    with httpx.Client(base_url=url, trust_env=False, headers={"Accept-Encoding": "gzip"}) as client:

        def named_in(texts):
            return {name for text in texts for name in re.findall(r"assets/[\w-]+\.js", text)}

        def fetch(names):
            return [client.get(f"/static/portal/{name}").raise_for_status() for name in names]

        first = fetch(names := named_in([client.get("/").text]))
        later = fetch(named_in(script.text for script in first) - names)
    first_kb, later_kb = (sum(script.num_bytes_downloaded for script in some) / 1000 for some in (first, later))
    print(f"Gzipped script: {first_kb:.0f} kB for the first page, {first_kb + later_kb:.0f} kB with the task page")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sockets", type=int, default=1000)
    parser.add_argument("--parks", type=int, default=40)
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(options.sockets + 1000, most_files), most_files))
    with tempfile.TemporaryDirectory() as folder, Install(folder) as install:
        tokens = install.python(ACCOUNTS.format(count=options.sockets)).split()
        report_scripts(install.serve())
        asyncio.run(measure(install, tokens, options.parks))


if __name__ == "__main__":
    main()
