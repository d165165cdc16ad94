"""Moves a shadow role's mail from the engine's mailbox to its tasks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from opc.layer2_organization import comms

from opc_bridge.contract import EngineRef


class Mailbox:
    """One role's mail in one run."""

    def __init__(self, workspace: str, project: str, session: str, role: str) -> None:
        self._layout, self._role = comms.resolve_layout(workspace, project, session), role
        self._unread_folder = str(self._layout.role_new_dir(role))
        self._last_change = 0
        self._letters: dict[str, str] = {}  # By file name, which begins with the time of sending.
        self._posted: set[tuple[str, str]] = set()

    def has_changed(self) -> bool:
        """Cheap enough to ask of a thousand mailboxes every few seconds."""
        try:
            return os.stat(self._unread_folder).st_mtime_ns != self._last_change
        except FileNotFoundError:
            return False

    def forward(self, ledger: Any, task_ids: Sequence[str]) -> None:
        """Post each letter on each task, once. Seen mail counts too: it may have come when the role had no task."""
        change = os.stat(self._unread_folder).st_mtime_ns if self.has_changed() else self._last_change
        for folder in (Path(self._unread_folder), self._layout.role_seen_dir(self._role)):
            for path in folder.glob("*.md"):
                if path.name not in self._letters:
                    self._read(path)
        for name, text in sorted(self._letters.copy().items()):
            for task_id in task_ids:
                if text and (task_id, name) not in self._posted:
                    ledger.post_mail(task_id=task_id, message_id=name, text=text)
                    self._posted.add((task_id, name))
        self._last_change = change

    def _read(self, path: Path) -> None:
        header, body = comms.read_message(path)
        if header and header.raw_frontmatter.get("transport_kind") == "system":
            self._letters[path.name] = ""  # The engine's status notices say nothing that the task does not.
        elif header:
            self._letters[path.name] = f"From {header.from_role}: {header.subject}\n\n{body.strip()}"

    def mark_all_seen(self) -> None:
        """The engine sends a finished turn back to the queue, without limit, while its role has unread mail."""
        comms.mark_seen(self._layout, self._role, list(Path(self._unread_folder).glob("*.md")))


_mailbox = lru_cache(maxsize=10_000)(Mailbox)


def mailbox_of(ref: EngineRef) -> Mailbox:
    return _mailbox(ref.workspace, ref.project, ref.session, ref.role)
