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
