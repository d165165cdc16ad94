"""The simulated engine on an event loop of its own, with the real resume service."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connection

from opc_bridge.resume import resumer, sweeper
from opc_bridge.resume.service import ResumeService
from opc_bridge.simulated.driver import SimulatedDriver
from opc_bridge.simulated.records import SimulatedRecords
from opc_bridge.tasks import threads
from shadow_tasks.realtime import feed
from tests.support.install import wait_for


class Simulation:
    def __init__(self, home, loop):
        self.records, self.said = SimulatedRecords(home), []
        self.driver = self._service = None
        self._loop = loop

    def submit(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def start(self):
        async def start():
            self.driver = SimulatedDriver(self.records, self.said.append)
            self._service = ResumeService(self.driver)

        self.records.folder.mkdir(exist_ok=True)
        self.submit(start()).result()

    def stop(self):
        self.submit(self._service.stop()).result()

    def launch(self, run):
        """Returns when only parked work is left."""

        async def dispatch_alone():
            while not self.is_idle():
                await asyncio.sleep(0.005)
            await self.driver.dispatch(run)

        self.submit(dispatch_alone()).result(60)
        return run

    def is_idle(self):
        return not self.driver._live

    @contextmanager
    def paused(self):
        """Between two dispatches, with the engine's loop standing still."""
        standing, done = threading.Event(), threading.Event()

        async def stand():
            while not self.is_idle():
                await asyncio.sleep(0.005)
            standing.set()
            done.wait()

        self.submit(stand())
        assert standing.wait(60)
        try:
            yield
        finally:
            done.set()


@contextmanager
def running(home, monkeypatch):
    """The bridge gets threads of its own, so that their connections can be closed afterwards."""
    pools = {name: ThreadPoolExecutor(1) for name in ("_parks", "_chores", "_errands")}
    for name, pool in pools.items():
        monkeypatch.setattr(threads, name, pool)
    monkeypatch.setattr(sweeper, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(resumer, "FIRST_RETRY_SECONDS", 0.02)
    monkeypatch.setattr(resumer, "LOOK_AGAIN_SECONDS", 0.05)
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    simulation = Simulation(home, loop)
    simulation.start()
    try:
        yield simulation
    finally:
        simulation.stop()
        wait_for(lambda: not feed._tailing)  # Or it would keep its place, in a table that the next test starts afresh.
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
        for pool in pools.values():
            pool.submit(lambda: connection.close()).result()
            pool.shutdown()
