import sys
from getpass import getpass
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from shadow_tasks.accounts import accounts
from shadow_tasks.errors import Refused
from shadow_tasks.text import storable


class Command(BaseCommand):
    help = "Create an account, and any role that has not been seen yet."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", action="append", default=[], help="a role to grant; may be repeated")
        parser.add_argument("--project", default="", help="grant the roles in this project only")
        parser.add_argument("--reviewer", action="store_true", help="may approve others' work in those roles")
        parser.add_argument("--email", default="")
        parser.add_argument("--machine", action="store_true", help="a worker's account: its work is labelled so")
        parser.add_argument("--staff", action="store_true", help="may triage and review in the admin")
        parser.add_argument("--admin", action="store_true", help="holds every role and every right")
        parser.add_argument("--can-create-tasks", action="store_true", help="may create tasks over REST")
        parser.add_argument("--password-stdin", action="store_true", help="read the password from standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        typed = "".join([options["name"], *options["role"], options["project"], options["email"]])
        if storable(typed) != typed:
            raise CommandError(f"An argument is not {sys.getfilesystemencoding()} text. Set PYTHONUTF8=1, and retry.")
        try:
            account = accounts.create_account(
                actor=None,
                username=options["name"],
                password=self.read_password(options["password_stdin"]),
                email=options["email"],
                machine=options["machine"],
                staff=options["staff"],
                admin=options["admin"],
                can_create_tasks=options["can_create_tasks"],
                grants=[accounts.RoleGrant(role, options["project"], options["reviewer"]) for role in options["role"]],
            )
        except Refused as error:
            raise CommandError(error.detail) from None
        roles = ", ".join(str(grant) for grant in account.grants.all())
        self.stdout.write(f"Created {account.kind} account {account.username}" + (f": {roles}." if roles else "."))

    def read_password(self, from_stdin: bool) -> str:
        if from_stdin:
            try:
                return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
            except UnicodeDecodeError:
                raise CommandError("The password on standard input is not UTF-8 text.") from None
        if not sys.stdin.isatty():
            raise CommandError("There is no terminal to ask for a password. Pipe it in, with --password-stdin.")
        password = getpass("Password: ")
        if password != getpass("Again: "):
            raise CommandError("The two passwords differ.")
        return password
