"""Declaring and removing gates. They live here, and not in org files, because the engine rewrites those."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.accounts.accounts import ensure_role, validate
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Invalid, NotFound
from shadow_tasks.models import Account, Ending, Gate, OrgRole, ReviewPolicy, Role, Status, Task
from shadow_tasks.signoffs.terms import DELIVERY, Rule, Terms, gate_key
from shadow_tasks.tasks.transitions import UNANSWERED, move
from shadow_tasks.text import is_blank

APPROVALS = range(1, 21)
REMOVED = "An administrator removed the gate that asked for this sign-off."
_FIELDS = ("before", "project", "approvals", "named", "machines_may_sign")


@dataclass(frozen=True)
class Policy:
    """What holds in one project."""

    gates: tuple[Rule, ...] = ()
    signing_roles: frozenset[str] = frozenset()  # Those that are set to sign off.

    @property
    def signers(self) -> frozenset[str]:
        """They are shadow roles in any organisation that has them, whatever its file says."""
        return self.signing_roles | {gate.signer for gate in self.gates}

    @property
    def gated_roles(self) -> frozenset[str]:
        return frozenset(gate.before for gate in self.gates if gate.before != DELIVERY)


def policy_in(projects: Collection[str]) -> Policy:
    """A run whose project was renamed goes by both names. Case is ignored, so that no slip of it opens a gate."""
    names = {"", *(project.casefold() for project in projects)}
    gates = tuple(rule_of(gate) for gate in rows.fetch(Gate, "") if gate.project.casefold() in names)
    return Policy(gates, frozenset(role.name for role in rows.fetch(Role, "WHERE signs_off")))


def projects_signed_in(role: str) -> set[str]:
    """Where the role stays with its people, whatever an org file says. An empty name stands for every project."""
    projects = set(Gate.objects.filter(signer=role).values_list("project", flat=True))
    return {""} if "" in projects or rows.one(Role, name=role, signs_off=True) else projects


def rule_of(gate: Gate) -> Rule:
    terms = Terms(gate.approvals, frozenset(gate.named), gate.machines_may_sign)
    return Rule(gate.id, gate.signer_id, gate.before, terms)


def engine_roles() -> list[str]:
    """The roles that a gate can stand before. Empty until an org file has been read."""
    return list(OrgRole.objects.order_by("name").values_list("name", flat=True).distinct())


def add_gate(
    *,
    actor: Account | None,
    signer: str,
    before: str,
    project: str = "",
    approvals: int | None = None,
    named: Collection[Account] = (),
    machines_may_sign: bool = False,
) -> Gate:
    """`before` is a role, or DELIVERY. Left out, `approvals` is one, or all of those named."""
    if actor:
        access.require_admin(actor)
    limits.check_text(before + project, "The gate")
    if before != DELIVERY and is_blank(before):
        raise Invalid("Name the role that must wait, or the final delivery.")
    named_ids = sorted({account.id for account in named})
    gate = Gate(
        before=before.strip(),
        project=project.strip(),
        approvals=(len(named_ids) or 1) if approvals is None else approvals,
        named=named_ids,
        machines_may_sign=machines_may_sign,
    )
    with writing():
        gate.signer = ensure_role(signer)
        alike = rows.where(Gate, signer_id=gate.signer_id, before=gate.before)
        if any(
            other.project.casefold() == gate.project.casefold() and rule_of(other).terms == rule_of(gate).terms
            for other in alike
        ):
            raise Conflict(f"There is already a gate by which {gate}, on these terms.", "gate_exists")
        _check(gate, named)
        validate(gate)
        gate.save()
        audit.record(Action.GATE_ADDED, actor, **_details(gate))
    return gate


def _check(gate: Gate, named: Collection[Account]) -> None:
    if gate.approvals not in APPROVALS:
        raise Invalid(f"A gate takes from {APPROVALS[0]} to {APPROVALS[-1]} approvals.")
    if gate.named and gate.approvals > len(gate.named):
        raise Invalid(f"{gate.approvals} approvals cannot come from {len(gate.named)} named signers.")
    if gate.before == gate.signer_id:
        raise Invalid("A role cannot sign before its own turns.")
    if gate.before != DELIVERY and (known := engine_roles()) and gate.before not in known:
        raise Invalid(
            f"No organisation has the role {gate.before!r}, so this gate would stop nothing. "
            f"The roles are: {', '.join(known)}.",
            "unknown_role",
        )
    if gate.machines_may_sign and (gate.signer.people_only or gate.signer.review_policy != ReviewPolicy.NONE):
        raise Invalid(f"The policies of {gate.signer_id} ask for a person, so machines cannot sign for it.")
    for account in named:
        if not account.is_active:
            raise Invalid(f"{account.username} is deactivated, and so cannot sign.")
        grants = account.grants.filter(role=gate.signer)
        if not (grants.filter(project__in=["", gate.project]) if gate.project else grants).exists():
            raise Invalid(f"{account.username} has not been granted the role {gate.signer_id}, and so cannot sign.")
        if account.is_machine and not gate.machines_may_sign:
            raise Invalid(f"{account.username} is a machine, and this gate does not let machines sign.")


def remove_gate(*, actor: Account | None, gate_id: str) -> Gate:
    """The sign-offs that it has open are withdrawn, and the work that waited only for those goes ahead."""
    if actor:
        access.require_admin(actor)
    with writing():
        gate = rows.one(Gate, id=gate_id)
        if gate is None:
            raise NotFound("There is no such gate.")
        Gate.objects.filter(id=gate.id).delete()
        audit.record(Action.GATE_REMOVED, actor, **_details(gate))
        for task in Task.objects.filter(status__in=UNANSWERED, role=gate.signer, key__endswith=gate_key("", gate.id)):
            move(task, Status.CANCELLED, ending=Ending.WITHDRAWN.value, status_reason=REMOVED, engine_due=True)
            audit.record(Action.WITHDRAWN, actor, task, note=REMOVED, holder=task.holder_id)
    return gate


def copy_gates(*, project: str, renamed: str) -> None:
    """The old name keeps its gates, since the tasks of a run that is under way still go by it."""
    with writing():
        gates = rows.fetch(Gate, "")
        had = [replace(rule_of(gate), id="") for gate in gates if gate.project.casefold() == renamed.casefold()]
        for gate in gates:
            if gate.project.casefold() == project.casefold() and replace(rule_of(gate), id="") not in had:
                terms = {name: getattr(gate, name) for name in _FIELDS} | {"project": renamed}
                audit.record(Action.GATE_ADDED, None, **_details(Gate.objects.create(signer=gate.signer, **terms)))


def _details(gate: Gate) -> dict[str, Any]:
    return {"gate": gate.id, "signer": gate.signer_id} | {name: getattr(gate, name) for name in _FIELDS}
