"""Which roles are shadow roles, and who can take their work?"""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path

import yaml

from opc_bridge.doctor.findings import Finding, note, ok, problem
from opc_bridge.openopc.roles import AGENT_NAME, find_shadow_roles, is_shadow_agent
from shadow_tasks.models import Account, AccountKind, Grant

Org = dict[str, str | None]  # Each role's agent.


def check_roles(home: Path, built_in: Sequence[str], has_database: bool) -> Iterator[Finding]:
    orgs: dict[str, Org] = {"corporate": dict.fromkeys(built_in)}
    for path in sorted(home.glob("config/company_orgs/org_*_config.yaml")):
        try:
            orgs.setdefault(path.name.removeprefix("org_").removesuffix("_config.yaml"), {}).update(_read_org(path))
        except (OSError, ValueError, yaml.YAMLError) as error:
            yield problem(f"OpenOPC cannot load {path}: {error}")
    try:
        shadow = [(name, role) for name, org in orgs.items() for role in sorted(find_shadow_roles(org, home).ids)]
        yield from map(problem, find_shadow_roles({role: None for org in orgs.values() for role in org}, home).problems)
    except ValueError as error:
        yield problem(str(error))
        return

    for name, org in orgs.items():
        for role, agent in org.items():
            if not is_shadow_agent(agent) and get_close_matches(str(agent).lower(), [AGENT_NAME]):
                yield problem(f"Role {role} of {name} has the agent {agent!r}, so an AI does its work. Write `shadow`.")
    for name, role in shadow:
        yield _takers(name, role, has_database)
    if not shadow:
        yield note(
            f"No organisation in {home / 'config' / 'company_orgs'} has a shadow role, so only `--agent shadow` parks. "
            "Give a role `preferred_external_agent: shadow` in its org_<id>_config.yaml."
        )


def _read_org(path: Path) -> Org:
    document = yaml.safe_load(path.read_bytes()) or {}
    roles = (document.get("roles") or []) if isinstance(document, dict) else None
    if not isinstance(roles, list) or not all(isinstance(role, dict) and "id" in role for role in roles):
        raise ValueError("`roles:` must be a list, each of whose entries begins with `- id: <role>`.")
    return {str(role["id"]): role.get("preferred_external_agent") for role in roles}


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
