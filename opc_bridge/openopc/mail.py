"""Reads a shadow role's mail from the engine's mailbox. All of it blocks."""

from __future__ import annotations

import os
import threading
from functools import lru_cache
from importlib import import_module
from pathlib import Path

from opc_bridge.contract import Letter


class Mailbox:
    """One role's mail in one run."""

    def __init__(self, workspace: str, project: str, session: str, role: str) -> None:
        self._comms = import_module("opc.layer2_organization.comms")
        self._layout, self._role = self._comms.resolve_layout(workspace, project, session), role
        self._unread_folder = str(self._layout.role_new_dir(role))
        self._last_change = 0
        self._read: dict[str, str] = {}  # By file name, which begins with the time of sending.
        self._letters: list[Letter] = []
        self._reading = threading.Lock()

    def letters(self) -> list[Letter]:
        """Seen mail counts too: it may have come when the role had no task."""
        try:
            change = os.stat(self._unread_folder).st_mtime_ns
        except FileNotFoundError:
            return self._letters
        with self._reading:
            if change != self._last_change:
                for folder in (Path(self._unread_folder), self._layout.role_seen_dir(self._role)):
                    for path in folder.glob("*.md"):
                        if path.name not in self._read:
                            self._read_letter(path)
                self._letters = [Letter(name, text) for name, text in sorted(self._read.items()) if text]
                self._last_change = change
        return self._letters

    def _read_letter(self, path: Path) -> None:
        header, body = self._comms.read_message(path)
        if header and header.raw_frontmatter.get("transport_kind") == "system":
            self._read[path.name] = ""  # The engine's status notices say nothing that the task does not.
        elif header:
            self._read[path.name] = f"From {header.from_role}: {header.subject}\n\n{body.strip()}"

    def mark_all_seen(self) -> None:
        """The engine sends a finished turn back to the queue, without limit, while its role has unread mail."""
        self._comms.mark_seen(self._layout, self._role, list(Path(self._unread_folder).glob("*.md")))


mailbox_of = lru_cache(maxsize=10_000)(Mailbox)
