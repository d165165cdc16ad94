"""The bridge's dealings with the shadow database. All of it blocks, and runs on the threads of `opc_bridge.desk`."""

from django.db import connection

from opc_bridge.ledger.parks import park_all, warm_up
from opc_bridge.ledger.replies import reply_to
from opc_bridge.ledger.tracking import check_item, open_tasks, outbox, still_waiting, sweep
from opc_bridge.ledger.upstream_files import copy_upstream_files
from shadow_tasks.actions.engine import note_resume_problem, post_mail
from shadow_tasks.audit import head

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
