"""Which roles of an organisation are shadow roles."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import yaml

AGENT_NAME = "shadow"
MAPPING_FILE = "config/company_orgs/company_config.yaml"  # The engine ignores this file.

_RIGHT_FORM = """\
List the role in config/company_orgs/org_<id>_config.yaml, like this:
  roles:
    - id: {role}
      name: {role}
      responsibility: What this role does
      reports_to: <its manager's id>
      preferred_external_agent: shadow"""


@dataclass(frozen=True)
class ShadowRoles:
    ids: frozenset[str]
    problems: tuple[str, ...] = ()


def is_shadow_agent(name: object) -> bool:
    return isinstance(name, str) and name.strip().lower() == AGENT_NAME


def find_shadow_roles(agent_by_role: Mapping[str, str | None], opc_home: Path | None) -> ShadowRoles:
    """Roles whose agent is `shadow` in the organisation, or in the file that openopc-shadow-adapter's docs describe."""
    path = f"{opc_home}/{MAPPING_FILE}"  # Not a Path: this runs for every turn of every role.
    named = _named_in(Path(path)) if opc_home and os.path.exists(path) else []
    in_org = {role for role, agent in agent_by_role.items() if is_shadow_agent(agent) or role in named}
    problems = (
        f"{path} names the shadow role '{role}', but the organisation has no such role, and OpenOPC does not read "
        f"that file. Its roles are: {', '.join(agent_by_role)}. {_RIGHT_FORM.format(role=role)}"
        for role in named
        if role not in agent_by_role
    )
    return ShadowRoles(frozenset(in_org), tuple(problems))


def _named_in(path: Path) -> list[str]:
    content = path.read_bytes()
    try:
        document = yaml.safe_load(content)
    except yaml.YAMLError as error:
        if AGENT_NAME.encode() not in content.lower():
            return []
        # Carrying on would let an AI do the work of whichever roles the file was meant to name.
        raise ValueError(f"{path} may name shadow roles, but is not valid YAML: {error}") from error
    roles = document.get("roles") if isinstance(document, dict) else None
    if isinstance(roles, list):
        roles = {role.get("id"): role for role in roles if isinstance(role, dict)}
    if not isinstance(roles, dict):
        return []
    return [
        str(role_id)
        for role_id, role in roles.items()
        if isinstance(role, dict) and is_shadow_agent(role.get("preferred_external_agent"))
    ]
