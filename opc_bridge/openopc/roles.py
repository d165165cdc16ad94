"""Which roles of an organisation are shadow roles."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timezone
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

import yaml

from opc_bridge.contract import OrgRoles
from opc_bridge.openopc import org_files
from opc_bridge.openopc.org_files import AGENT_KEY, AGENT_NAME, CORPORATE, OrgFile, is_shadow_agent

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


class UnclearRoles(ValueError):
    """The configuration seems to ask for a shadow role that it does not make. An AI would do that role's work."""


def find_shadow_roles(agent_by_role: Mapping[str, str | None], opc_home: Path | None, org_id: str = "") -> ShadowRoles:
    """Roles whose agent is `shadow` in the organisation, or in the file that openopc-shadow-adapter's docs describe.

    Given `org_id`, it raises if that organisation's file says `shadow` to no effect. Honouring such a line would last
    for one run only, because the engine rewrites the file without it after staffing.
    """
    path = Path(opc_home or "", MAPPING_FILE)
    named = _named_in(path, path.read_bytes()) if opc_home and path.exists() else ()
    ids = frozenset(role for role, agent in agent_by_role.items() if is_shadow_agent(agent) or role in named)
    if opc_home and org_id:
        mistakes = list(_misspellings(agent_by_role, org_id, ids))
        for org_path, org in _files_of(Path(opc_home), org_id):
            # The engine's copy may be older than the file.
            ids |= {role for role in agent_by_role if is_shadow_agent(org.agents.get(role))}
            mistakes += find_mistakes(org_path, org, agent_by_role, ids)
        if mistakes:
            raise UnclearRoles("\n".join(mistakes))
    problems = (
        f"{path} names the shadow role '{role}', but the organisation has no such role, and OpenOPC does not read "
        f"that file. Its roles are: {', '.join(agent_by_role)}. {_RIGHT_FORM.format(role=role)}"
        for role in named
        if role not in agent_by_role
    )
    return ShadowRoles(ids, tuple(problems))


def may_have_shadow_roles(opc_home: Path, org_id: str) -> bool:
    """For an organisation that the engine has not loaded."""
    path = opc_home / MAPPING_FILE
    if path.exists() and _named_in(path, path.read_bytes()):
        return True
    return any(org.strays or any(map(is_shadow_agent, org.agents.values())) for _, org in _files_of(opc_home, org_id))


def roles_in_files(opc_home: Path) -> Iterator[OrgRoles]:
    """A file that cannot be read, or is half written, says nothing. Runs refuse it, and `doctor` says why."""
    mapping = opc_home / MAPPING_FILE
    for org_id, path in org_files.files_in(opc_home).items():
        with suppress(OSError, org_files.UnreadableOrg, UnclearRoles):
            org, files = _parsed_org(path.read_bytes()), [path, *[mapping] * mapping.exists()]
            named = _named_in(mapping, mapping.read_bytes()) if mapping in files else ()
            saved_at = datetime.fromtimestamp(max(file.stat().st_mtime for file in files), timezone.utc)
            if held := {role: is_shadow_agent(agent) or role in named for role, agent in org.agents.items()}:
                yield OrgRoles(org.declared_id or org_id, held, saved_at)


def find_mistakes(path: Path, org: OrgFile, roles: Mapping[str, object], shadow: frozenset[str]) -> Iterator[str]:
    """What the file asks for in vain. `roles` are those that the engine has, and `shadow` those that park."""
    org_id = org_files.id_in_name(path)
    for stray in org.strays:
        found = f"{path}, line {stray.line}, says `shadow`, but {stray.why}"
        if not stray.role:
            yield f"{found}, so an AI would do the work. Indent it under its role, or remove it."
        elif stray.role not in shadow:
            yield (
                f"{found}, so an AI would do the work of role {stray.role}. "
                f"Run `shadow-manage connect {stray.role} --org {org_id}`, or remove the word."
            )
    if org_id == CORPORATE and "ceo" in roles:  # In task mode the engine has none of the built-in roles.
        for role, agent in org.agents.items():
            if is_shadow_agent(agent) and role not in roles:
                yield (
                    f"{path} adds the shadow role {role}, but OpenOPC drops any role that is not built in, so runs "
                    f"would go ahead without it. Move it to an organisation of your own, or use one of: "
                    f"{', '.join(roles)}."
                )


def _misspellings(agent_by_role: Mapping[str, str | None], org_id: str, shadow: frozenset[str]) -> Iterator[str]:
    for role, agent in agent_by_role.items():
        if agent and role not in shadow and get_close_matches(agent.lower(), [AGENT_NAME], cutoff=0.82):
            yield (
                f"Role {role} of {org_id} has the agent {agent!r}, so an AI would do its work. "
                f"Run `shadow-manage connect {role} --org {org_id}`."
            )


def _files_of(home: Path, org_id: str) -> Iterator[tuple[Path, OrgFile]]:
    """The engine finds a file by its name, and then goes by the id inside it, which may differ."""
    named = org_files.path_of(home, org_id)
    for path in [named] if named.exists() else org_files.files_in(home).values():
        try:
            org = _read_org(path.read_bytes())
        except org_files.UnreadableOrg as error:
            if path == named:
                raise UnclearRoles(f"{path} may name shadow roles, but cannot be loaded. {error}") from None
            continue
        if org and (path == named or org.declared_id == org_id):
            yield path, org


def _speaks_of_shadow(content: bytes) -> bool:
    return AGENT_NAME.encode() in content.replace(b"\0", b"").lower()


_parsed_org = lru_cache(maxsize=256)(org_files.read_org)


def _read_org(content: bytes) -> OrgFile | None:
    return _parsed_org(content) if _speaks_of_shadow(content) else None


@lru_cache(maxsize=4)
def _named_in(path: Path, content: bytes) -> tuple[str, ...]:
    try:
        document = yaml.safe_load(content)
    except yaml.YAMLError as error:
        if not _speaks_of_shadow(content):
            return ()
        # Carrying on would let an AI do the work of whichever roles the file was meant to name.
        raise UnclearRoles(f"{path} may name shadow roles, but is not valid YAML: {error}") from error
    roles = document.get("roles") if isinstance(document, dict) else None
    if isinstance(roles, list):
        roles = {role.get("id"): role for role in roles if isinstance(role, dict)}
    if not isinstance(roles, dict):
        return ()
    return tuple(
        str(role_id)
        for role_id, role in roles.items()
        if isinstance(role, dict) and is_shadow_agent(role.get(AGENT_KEY))
    )
