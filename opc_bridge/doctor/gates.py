"""Does each gate stand before something, and can enough accounts sign at it?"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from opc_bridge.doctor.findings import Finding, note, ok, problem
from opc_bridge.openopc.records import OpenOpcRecords
from shadow_tasks.models import Gate, OrgRole
from shadow_tasks.signoffs.eligible import signers_at


def check_gates(home: Path, built_in_roles: Sequence[str]) -> Iterator[Finding]:
    roles = {*built_in_roles, *(role for org in OpenOpcRecords(home).orgs() for role in org.held)}
    projects = {path.name.casefold() for path in home.glob("projects/*")}
    for gate in Gate.objects.order_by("created_at"):
        if gate.before and gate.before not in roles:
            yield problem(f"{gate}, but no organisation here has that role. Was it renamed?")
        elif (signers := signers_at(gate)) < gate.approvals:
            yield problem(f"{gate}, but it needs {gate.approvals} and only {signers} can sign. Grant the role.")
        elif gate.project and gate.project.casefold() not in projects:
            yield note(f"{gate}, but there is no such project here. Was it renamed?")
        else:
            yield ok(f"{gate}.")
    for role in OrgRole.objects.filter(dropped_at__isnull=False):
        yield problem(
            f"The org file no longer calls {role} a shadow role. Connect it again, or acknowledge that in triage."
        )
