"""What the bridge does with the shadow database. All of it blocks, and runs off the event loop."""

from django.db import connection

from opc_bridge.tasks.outbox import check_item, open_tasks, outbox, still_waiting, sweep
from opc_bridge.tasks.parking import park_all, warm_up
from opc_bridge.tasks.replies import reply_to
from opc_bridge.tasks.upstream_files import copy_upstream_files
from shadow_tasks.audit import head
from shadow_tasks.tasks.engine import note_resume_problem, post_mail

__all__ = [
    "check_item",
    "copy_upstream_files",
    "head",
    "note_resume_problem",
    "open_tasks",
    "outbox",
    "park_all",
    "post_mail",
    "reconnect",
    "reply_to",
    "still_waiting",
    "sweep",
    "warm_up",
]


def reconnect() -> None:
    """After an error: this thread's connection may be what broke."""
    connection.close()
