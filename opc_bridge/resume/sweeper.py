"""Looks now and then for what no event announces: mail, and changes made while the bridge was not there."""

from __future__ import annotations

import asyncio
import logging
import sqlite3
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from opc_bridge.contract import Waiting
from opc_bridge.openopc import records
from opc_bridge.openopc.mail import Mailbox, mailbox_of
from opc_bridge.openopc.runs import parks_to_repeat
from opc_bridge.tasks import threads

MAIL_SECONDS = 3
SWEEP_SECONDS = 30

logger = logging.getLogger(__name__)


class Watcher:
    def __init__(self, engine_home: str) -> None:
        self.cut_off: dict[str, Waiting] = {}  # By run: resumed by an earlier process, which died. These have no turn.
        self._home = engine_home
        self._last_event: object = None
        self._mailboxes: dict[Mailbox, list[str]] = {}
        self._swept: dict[Path, object] = {}
        self._next_sweep = 0.0

    def start_over(self) -> None:
        self._swept, self._next_sweep = {}, 0.0

    async def run(self) -> None:
        while True:
            try:
                if threads.ledger_exists():
                    if time.monotonic() >= self._next_sweep:
                        self._next_sweep = time.monotonic() + SWEEP_SECONDS
                        await self._sweep()
                    await threads.call(self._forward_mail)
            except Exception as error:
                logger.warning("OpenOPC Shadow could not check its tasks, and will try again: %s", error)
            await asyncio.sleep(MAIL_SECONDS)

    async def _sweep(self) -> None:
        for path in records.databases_in(Path(self._home)):
            written = records.last_written(path)
            if self._swept.get(path) != written:
                with suppress(sqlite3.OperationalError):  # A project that is only now being created has no tables.
                    await self._sweep_database(path)
                    self._swept[path] = written
        await threads.call(lambda ledger: ledger.copy_upstream_files(self._home))

    async def _sweep_database(self, path: Path) -> None:
        unrecorded = await threads.call(lambda ledger: ledger.sweep(self._home, path))
        parks_to_repeat.update({one.ref.key: one for one in unrecorded})
        if path not in self._swept:
            cut_off = await asyncio.to_thread(records.cut_off_runs, path)
            self.cut_off |= {ref.run_id: Waiting(ref, turn="") for ref in cut_off}

    def _forward_mail(self, ledger: Any) -> None:
        if (last_event := ledger.head()) != self._last_event:
            mailboxes = defaultdict(list)
            for one in ledger.open_tasks(self._home):
                mailboxes[mailbox_of(one.ref)].append(one.task_id)
            self._mailboxes, self._last_event = mailboxes, last_event
        for mailbox, task_ids in self._mailboxes.items():
            if mailbox.has_changed():
                mailbox.forward(ledger, task_ids)
