import shlex
import sys
from typing import Any

from django.core.management import BaseCommand, CommandParser

from opc_bridge.connecting import connect
from shadowproject.boot import boot
from shadowproject.config import opc_home


class Command(BaseCommand):
    help = "Make a role a shadow role, in its org file. The rest of the file stays as it is."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("role", help="the role's id")
        parser.add_argument("--org", metavar="ID", help="its organisation (default: the one that has the role)")
        parser.add_argument("--signs-off", action="store_true", help="its work is to approve or refuse other work")
        parser.add_argument("--python", default=sys.executable, help="the Python that runs OpenOPC (default: this one)")

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        done = connect(opc_home(), role, options["org"], options["python"])
        org, say = done.org, self.stdout.write
        if done.changed:
            before = f" Its agent was {org.agents[role]}." if org.agents[role] else ""
            say(f"Role {role} of {org.id} is now a shadow role, in {org.path}.{before}")
            say("If `opc ui` or `opc chat` is open, restart it, or it may save its older copy over this change.")
        else:
            say(f"Role {role} of {org.id} is already a shadow role, so its file was left as it is.")
        if options["signs_off"]:
            boot()
            from shadow_tasks.tasks.policies import make_signer

            make_signer(name=role)
            say("Its work is sign-offs. It stays with its people until an administrator changes that in the console.")
        say("Next, give someone the role and start the server:")
        say(f"  shadow-manage adduser NAME --role {shlex.quote(role)}\n  shadow-serve")
