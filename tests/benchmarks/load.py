"""A load generator that costs far less than either server, so that two cores can hold both."""

import asyncio
import re
import time
from dataclasses import dataclass

import psutil


@dataclass
class Measured:
    per_second: float
    cpu_ms: float  # The server's, for each job.
    body_bytes: int


def request(method, path, authorization, body=b"", content_type="application/x-www-form-urlencoded"):
    head = f"{method} /api/v1{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {authorization}\r\n"
    if method == "POST":
        head += f"Content-Type: {content_type}\r\nContent-Length: {len(body)}\r\n"
    return head.encode() + b"\r\n" + body


def run(site, jobs, connections=16, seconds=3.0):
    """Work through the jobs, each a list of requests, until they or the time run out. Each must get 200."""
    jobs, server = iter(jobs), psutil.Process(site.server.pid)
    done = size = 0

    async def client(give_up):
        nonlocal done, size
        reader, writer = await asyncio.open_connection("127.0.0.1", site.port, limit=2**24)
        for job in jobs:
            for one in job:
                writer.write(one)
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                assert head.startswith(b"HTTP/1.1 200"), (one[:80], head[:12], body[:300])
            done, size = done + 1, len(body)
            if time.perf_counter() > give_up:
                break
        writer.close()

    async def clients():
        await asyncio.gather(*(client(time.perf_counter() + seconds) for _ in range(connections)))

    cpu, start = sum(server.cpu_times()[:2]), time.perf_counter()
    asyncio.run(clients())
    return Measured(done / (time.perf_counter() - start), (sum(server.cpu_times()[:2]) - cpu) * 1000 / done, size)
