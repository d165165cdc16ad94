"""The organisations of an OPC home, as the engine's own loader sees them. The home is not changed."""

from __future__ import annotations

import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from opc_bridge.openopc import org_files
from opc_bridge.openopc.org_files import AGENT_KEY, CORPORATE, OrgFile

PROBE = Path(__file__).with_name("org_probe.py")
PATIENCE_SECONDS = 180
# Where there is no corporate file yet, the engine makes it from these.
_OLDER_FILES = ("config/company_corporate_config.yaml", "config/org_config.yaml")


@dataclass
class Org:
    id: str
    path: Path
    content: bytes = b""  # For a corporate file that does not exist yet, what the engine would write.
    file: OrgFile | None = None
    error: str = ""  # Why the engine cannot load it.
    roles: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def agents(self) -> dict[str, Any]:
        return {role: fields.get(AGENT_KEY) for role, fields in self.roles.items()}


@dataclass(frozen=True)
class Orgs:
    by_id: dict[str, Org]
    no_engine: str = ""  # Why the engine could not be asked. Only the files' encoding and shape were judged then.


def load_orgs(home: Path, python: str | None) -> Orgs:
    paths = {CORPORATE: org_files.path_of(home, CORPORATE)} | org_files.files_in(home)
    orgs = {org_id: _read(org_id, path) for org_id, path in paths.items()}
    return Orgs(orgs, _ask_engine(python, home, orgs) if python else "No Python with OpenOPC was named.")


def _read(org_id: str, path: Path) -> Org:
    org = Org(org_id, path)
    if org_id != CORPORATE or path.exists():
        try:
            org.content = path.read_bytes()
            org.file = org_files.read_org(org.content)
            org.roles = {role: {AGENT_KEY: agent} for role, agent in org.file.agents.items()}
        except (OSError, org_files.UnreadableOrg) as error:
            org.error = str(error)
    return org


def _ask_engine(python: str, home: Path, orgs: dict[str, Org]) -> str:
    """On a copy, because loading rewrites some files. Returns why it could not ask, if so."""
    with TemporaryDirectory() as scratch:
        copy, readable = Path(scratch), [org for org in orgs.values() if not org.error]
        (copy / org_files.FOLDER).mkdir(parents=True)
        for path in (*(org.path for org in readable), *(home / name for name in _OLDER_FILES)):
            if path.exists():
                (copy / path.relative_to(home)).write_bytes(path.read_bytes())
        env = os.environ | {"OPC_HOME": scratch, "SHADOW_AUTOLOAD": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        try:
            command = [python, str(PROBE), *(org.id for org in readable)]
            done = subprocess.run(command, env=env, capture_output=True, timeout=PATIENCE_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"Cannot run {python}: {error}."
        if done.returncode or not done.stdout.rstrip().endswith(b"}"):
            last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            return f"{python} cannot load OpenOPC: {last_line}."
        for org_id, found in json.loads(done.stdout.splitlines()[-1]).items():
            org = orgs[org_id]
            org.error = found.get("error", "").replace(scratch, str(home))
            org.roles = {role["id"]: role for role in found.get("roles", ())}
            if org.error and org.file and org_id != CORPORATE and not org.file.declared_id:
                org.error = f"It needs the line `organization_id: {org_id}`."
            if not org.error and not org.file:
                org.content = org_files.path_of(copy, org_id).read_bytes()
                org.file = org_files.read_org(org.content)
    return ""
