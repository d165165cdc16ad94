"""The memory that uploads and stalled downloads add to a server. Linux only: it reads the kernel's peak figure."""

import os
import re
import socket
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.reference import Reference
from tests.benchmarks.rest import Ours, sign_in

MB = 1024 * 1024


def added_megabytes(site, work):
    process = Path(f"/proc/{site.server.pid}")

    def peak():
        return int(re.search(r"VmHWM:\s+(\d+)", (process / "status").read_text())[1]) / 1024

    (process / "clear_refs").write_text("5")  # Resets the peak.
    before = peak()
    work()
    return peak() - before


def uploading(site, at_once, megabytes=10):
    """Five files to each task, since the reference takes no file over 10 MB."""
    client, tasks = site.client("reader"), site.pending_ids(at_once)
    files = [("files", (f"{number}.zip", os.urandom(megabytes * MB))) for number in range(5)]
    for task in tasks:
        client.post(f"/tasks/{task}/claim").raise_for_status()

    def send(task):
        client.post(f"/tasks/{task}/submit", data={"deliverable_text": "Files"}, files=files).raise_for_status()

    def work():
        with ThreadPoolExecutor(at_once) as threads:
            list(threads.map(send, tasks))

    return work


def stall_downloads(site, count=20):
    [(file,)] = site.sql("SELECT id FROM artifacts_corporateartifact ORDER BY file_size_bytes DESC LIMIT 1")
    request = f"GET /api/v1/artifacts/{file}/download HTTP/1.1\r\nAuthorization: {site.authorization}\r\n\r\n"
    with ExitStack() as connections:
        for _ in range(count):
            connection = connections.enter_context(socket.create_connection(("127.0.0.1", site.port)))
            connection.sendall(request.encode())
            assert connection.recv(12) == b"HTTP/1.1 200"
        time.sleep(3)


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Ours(Path(folder, "ours")) as ours,
        Reference(Path(folder, "reference")) as reference,
    ):
        for site in (ours, reference):
            site.serve()
            sign_in(site)
            site.seed(20)
            uploading(site, 1, megabytes=0)()
        for name, at_once in (("One 50 MB upload", 1), ("Ten at once", 10)):
            us, them = (added_megabytes(site, uploading(site, at_once)) for site in (ours, reference))
            print(f"{name}: +{us:.0f} MB against +{them:.0f} MB = {us / them:.2f} of it (target: half for one)")
        print(f"Twenty stalled 10 MB downloads: +{added_megabytes(ours, lambda: stall_downloads(ours)):.0f} MB")


if __name__ == "__main__":
    main()
