"""The shadow server's process in a trial. It reads a password from standard input, and ends when that closes."""

import sys

from django.core.management import call_command

from shadowproject.boot import boot
from shadowproject.server import start_server_in_thread


def serve(administrator: str) -> None:
    boot()
    call_command("adduser", administrator, "--admin", "--password-stdin")
    with start_server_in_thread(host="127.0.0.1", port=0):
        sys.stdin.read()


def add_gate(signer: str, before: str, username: str) -> None:
    """With this account as its signer."""
    boot()
    from shadow_tasks.accounts.accounts import RoleGrant, save_grant
    from shadow_tasks.db.writing import writing
    from shadow_tasks.models import Account
    from shadow_tasks.signoffs import gates

    with writing():
        save_grant(Account.objects.get(username=username), RoleGrant(signer), None)
        gates.add_gate(actor=None, signer=signer, before=before)
