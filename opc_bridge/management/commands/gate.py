import sys
from contextlib import suppress
from datetime import datetime, timezone
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from opc_bridge.openopc.org_files import CORPORATE
from opc_bridge.openopc.orgs import load_orgs
from opc_bridge.openopc.records import OpenOpcRecords
from opc_bridge.tasks import threads, watching
from shadow_tasks.management.commands.token import find_account
from shadow_tasks.models import Account, Gate, OrgRole
from shadow_tasks.signoffs import gates, org_roles
from shadow_tasks.signoffs.eligible import signers_at
from shadow_tasks.signoffs.terms import DELIVERY
from shadow_tasks.text import storable
from shadowproject.boot import boot
from shadowproject.config import SetupError, opc_home

SHORT_ID = 8


class Command(BaseCommand):
    help = "Add, list and remove gates: sign-offs that work must have, whatever its manager plans."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        verbs = parser.add_subparsers(dest="verb", required=True)
        add = verbs.add_parser("add", help="require a sign-off")
        add.add_argument("--signer", required=True, metavar="ROLE", help="the role that must sign")
        add.add_argument("--before", required=True, metavar="ROLE|delivery", help="whose turns wait for it")
        add.add_argument(
            "--approvals", type=int, metavar="N", help="how many different people (default: 1, or all named)"
        )
        add.add_argument("--name", action="append", default=[], metavar="USER", help="only these may sign; repeat it")
        add.add_argument("--machines", action="store_true", help="machines may sign too")
        add.add_argument("--project", default="", metavar="P", help="default: every project")
        add.add_argument("--python", default=sys.executable, help="the Python that runs OpenOPC (default: this one)")
        verbs.add_parser("list", help="show every gate")
        verbs.add_parser("remove", help="drop a gate").add_argument("gate", help="its id, as listed")

    def handle(self, *args: Any, **options: Any) -> None:
        if not (threads.database_exists() or (opc_home() / "config").is_dir()):  # A gate here would stop nothing.
            raise CommandError(f"{opc_home()} holds neither OpenOPC nor shadow data. Run this where you run `opc`.")
        boot()
        if options["verb"] == "add":
            self.add(**options)
        elif options["verb"] == "list":
            self.list()
        else:
            self.remove(storable(options["gate"]).strip())

    def add(self, *, signer: str, before: str, project: str, **options: Any) -> None:
        before = DELIVERY if before.strip().lower() == "delivery" else before.strip() or "?"
        _learn_roles(before, options["python"])
        gate = gates.add_gate(
            actor=None,
            signer=signer,
            before=before,
            project=project,
            approvals=options["approvals"],
            named=[find_account(name) for name in options["name"]],
            machines_may_sign=options["machines"],
        )
        self.stdout.write(f"Added gate {_describe(gate)}")
        if OrgRole.objects.filter(name=gate.signer_id, held_since=None).exists():
            self.stdout.write(
                f"From now on, role {gate.signer_id}'s work goes to its holders as sign-offs, not to an AI."
            )
        projects = {path.name.casefold() for path in opc_home().glob("projects/*")}
        if gate.project and gate.project.casefold() not in projects:
            self.stdout.write(f"There is no project named {gate.project} yet. Check the spelling.")
        if (holders := signers_at(gate)) < gate.approvals:
            self.stdout.write(f"It needs {gate.approvals}, and {holders} can sign. Grant the role with:")
            self.stdout.write(f"  shadow-manage adduser NAME --role {gate.signer_id}")

    def list(self) -> None:
        self.stdout.write("\n".join(map(_describe, Gate.objects.order_by("created_at"))) or "There are no gates.")

    def remove(self, given: str) -> None:
        found = list(Gate.objects.filter(id__startswith=given)) if len(given) >= SHORT_ID else []
        if len(found) != 1:
            raise CommandError(f"No gate has the id {given!r}. `gate list` shows them.")
        self.stdout.write(f"Removed gate {_describe(gates.remove_gate(actor=None, gate_id=found[0].id))}")


def _learn_roles(wanted: str, python: str) -> None:
    """The built-in organisation has roles that no file lists, and only the engine can name them, slowly."""
    records = OpenOpcRecords(opc_home())
    watching.note_roles(records)
    if wanted != DELIVERY and wanted not in gates.engine_roles() and (opc_home() / "config").is_dir():
        with suppress(SetupError):
            if built_in := load_orgs(opc_home(), python).by_id.get(CORPORATE):
                roles, now = dict.fromkeys(built_in.roles, False), datetime.now(timezone.utc)
                org_roles.note_roles(home=records.home, org=f"{CORPORATE} (built in)", held=roles, saved_at=now)


def _describe(gate: Gate) -> str:
    named = Account.objects.filter(id__in=gate.named).order_by("username").values_list("username", flat=True)
    who = f"of {', '.join(named)}" if gate.named else "people or machines" if gate.machines_may_sign else "people"
    needs = "one person" if (gate.approvals, who) == (1, "people") else f"{gate.approvals} {who}"
    return f"{gate.id[:SHORT_ID]}: {gate}. It takes {needs}."
