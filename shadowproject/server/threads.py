"""The threads that do a server's blocking work.

Python threads that all run quick requests spend half their time handing each other the interpreter. So one thread works
through the queue, and another joins only while the rest are stalled: on a password hash, a big file or a lock.
"""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any

MOST_THREADS = 16
STALLED_AFTER_SECONDS = 0.015
LARGEST_GROUP = 16

Call = Callable[[], Any]


@dataclass
class _Job:
    call: Call
    future: "asyncio.Future[Any]"
    queued_at: float = field(default_factory=time.monotonic)


class Threads:
    """Used from the event loop. `run_group` gets the grouped calls that queued up, and returns each result."""

    def __init__(self, run_group: Callable[[list[Call]], list[Any]]) -> None:
        self._run_group = run_group
        self._summons: SimpleQueue[object] = SimpleQueue()
        self._started = 0
        self._lock = threading.Lock()
        self._single: deque[_Job] = deque()
        self._grouped: deque[_Job] = deque()
        self._group_running = False
        self._busy_since: dict[object, float] = {}
        self._watching = False

    def submit(self, call: Call, *, grouped: bool = False) -> "asyncio.Future[Any]":
        job = _Job(call, asyncio.get_running_loop().create_future())
        with self._lock:
            (self._grouped if grouped else self._single).append(job)
        self._add_thread_if_stalled()
        return job.future

    def _add_thread_if_stalled(self) -> None:
        with self._lock:
            if self._ready_queues() and self._all_stalled() and len(self._busy_since) < MOST_THREADS:
                worker = object()
                self._busy_since[worker] = time.monotonic()
                self._summons.put(worker)
                if self._started < len(self._busy_since):
                    # Not an executor's threads, which refuse work once a host's main thread has returned.
                    threading.Thread(target=self._serve, name="shadow-request", daemon=True).start()
                    self._started += 1
        if (self._single or self._grouped) and not self._watching:
            self._watching = True
            asyncio.get_running_loop().call_later(STALLED_AFTER_SECONDS, self._look_again)

    def _look_again(self) -> None:
        self._watching = False
        self._add_thread_if_stalled()

    def _ready_queues(self) -> list[deque[_Job]]:
        return [queue for queue in (self._single, None if self._group_running else self._grouped) if queue]

    def _all_stalled(self) -> bool:
        return max(self._busy_since.values(), default=0) < time.monotonic() - STALLED_AFTER_SECONDS

    def _serve(self) -> None:
        while True:
            self._work(self._summons.get())

    def _work(self, worker: object) -> None:
        grouped = False
        while True:
            with self._lock:
                del self._busy_since[worker]
                if grouped:
                    self._group_running = False
                if not (ready := self._ready_queues()) or not self._all_stalled():
                    return
                queue = min(ready, key=lambda queue: queue[0].queued_at)
                if grouped := queue is self._grouped:
                    self._group_running = True
                jobs = [queue.popleft() for _ in range(min(len(queue), LARGEST_GROUP if grouped else 1))]
                self._busy_since[worker] = time.monotonic()
            results, error = [None] * len(jobs), None
            try:
                results = self._run_group([job.call for job in jobs]) if grouped else [jobs[0].call()]
            except BaseException as raised:
                error = raised
            jobs[0].future.get_loop().call_soon_threadsafe(_finish, jobs, results, error)


def _finish(jobs: list[_Job], results: list[Any], error: BaseException | None) -> None:
    for job, result in zip(jobs, results, strict=True):
        if job.future.cancelled():
            continue
        if error:
            job.future.set_exception(error)
        else:
            job.future.set_result(result)
