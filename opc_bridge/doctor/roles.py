"""Which roles are shadow roles, and who can take their work?"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

from opc_bridge.doctor.findings import Finding, note, ok, problem
from opc_bridge.openopc.org_files import AGENT_NAME, CORPORATE, FOLDER
from opc_bridge.openopc.orgs import Org, load_orgs
from opc_bridge.openopc.roles import UnclearRoles, find_mistakes, find_shadow_roles
from shadow_tasks.models import Account, AccountKind, Grant


def check_roles(
    home: Path, built_in: Sequence[str], has_database: bool, python: str | None = None
) -> Iterator[Finding]:
    """`python` is the engine's, whose own loader then judges the files."""
    loaded = load_orgs(home, python)
    orgs = loaded.by_id.values()
    if loaded.no_engine:
        corporate = loaded.by_id[CORPORATE]
        corporate.roles = {role: corporate.roles.get(role, {}) for role in built_in or corporate.roles}
        if python:
            yield note(f"Only the org files' encoding and shape were checked. {loaded.no_engine}")
    for org in orgs:
        if org.error:
            yield problem(f"OpenOPC cannot load {org.path}. {org.error}")
    try:
        shadow = {org.id: find_shadow_roles(org.agents, home).ids for org in orgs}
        yield from map(problem, find_shadow_roles({role: None for org in orgs for role in org.roles}, home).problems)
    except UnclearRoles as error:
        yield problem(str(error))
        return

    for org in orgs:
        if not org.error:
            yield from _mistakes(org, shadow[org.id])
        for role in sorted(shadow[org.id]):
            yield _takers(org.id, role, has_database)
    if not any(shadow.values()) and not any(org.error for org in orgs):
        yield note(
            f"No organisation in {home / FOLDER} has a shadow role, so only `--agent shadow` parks. "
            "Run `shadow-manage connect ROLE`."
        )


def _mistakes(org: Org, shadow: frozenset[str]) -> Iterator[Finding]:
    for role, agent in org.agents.items():
        if role not in shadow and get_close_matches(str(agent).lower(), [AGENT_NAME]):
            yield problem(f"Role {role} of {org.id} has the agent {agent!r}, which is not `shadow`. Correct it.")
    if not org.file:
        return
    yield from map(problem, find_mistakes(org.path, org.file, org.roles, shadow))
    for stray in org.file.strays:
        if stray.role in shadow:
            yield note(f"{org.path}, line {stray.line}, can go: {stray.why}. Role {stray.role} parks without it.")
    if org.id != CORPORATE and org.file.declared_id not in ("", org.id):
        yield problem(
            f"{org.path} has `organization_id: {org.file.declared_id}`, so OpenOPC saves it over that organisation's "
            f"file. Write `organization_id: {org.id}`."
        )


def _takers(org: str, role: str, has_database: bool) -> Finding:
    about = f"Role {role} of {org} is a shadow role"
    advice = f"Run `shadow-manage adduser NAME --role {role}`."
    if not has_database:
        return problem(f"{about}, but there are no accounts yet. {advice}")
    grants = Grant.objects.filter(role=role, account__is_active=True).select_related("account", "role")
    names = [
        grant.account.username + (f" (in {grant.project})" if grant.project else "")
        for grant in grants.order_by("account__username")
        if grant.account.kind == AccountKind.PERSON or not grant.role.people_only
    ]
    if names:
        return ok(f"{about}, held by {', '.join(names)}.")
    if Account.objects.filter(is_superuser=True, is_active=True).exists():
        return note(f"{about}, which only administrators can take. {advice}")
    return problem(f"{about}, but no active account can take its work. {advice}")
