"""`connect`: finds a role among the organisations of an OPC home, and makes it a shadow role."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from opc_bridge.openopc.org_editing import CannotEdit, mark_role
from opc_bridge.openopc.org_files import AGENT_KEY, AGENT_NAME, is_shadow_agent
from opc_bridge.openopc.orgs import Org, Orgs, load_orgs
from shadowproject.config import SetupError


@dataclass(frozen=True)
class Connected:
    org: Org  # As it was before.
    changed: bool


def connect(home: Path, role: str, org_id: str | None, python: str) -> Connected:
    if not (home / "config").is_dir():  # Making the folder would keep `opc init` from filling it.
        raise SetupError(f"{home} has no config folder. Run `opc init` first, or run this where you run `opc`.")
    org = _choose(load_orgs(home, python), role, org_id)
    if is_shadow_agent(org.agents[role]):
        return Connected(org, changed=False)
    required = {name: org.roles[role].get(name) for name in ("name", "responsibility")}
    try:
        edited = mark_role(org.content.decode(), role, required)
    except CannotEdit:
        raise SetupError(
            f"Cannot mark {role} in {org.path} without changing something else, so nothing was written. "
            f"Give the role the line `{AGENT_KEY}: {AGENT_NAME}` by hand."
        ) from None
    _replace(org, edited.encode())
    return Connected(org, changed=True)


def _choose(orgs: Orgs, role: str, org_id: str | None) -> Org:
    if org_id is not None and org_id not in orgs.by_id:
        raise SetupError(f"There is no organisation {org_id!r}. There are: {', '.join(orgs.by_id)}.")
    candidates = [org for org in orgs.by_id.values() if org_id in (None, org.id)]
    for org in candidates:
        if org.error:  # It may be the one that is meant.
            other = "" if org_id else "\nMend that file, or name another organisation with --org."
            raise SetupError(f"OpenOPC cannot load {org.path}. {org.error}{other}")
    having = [org for org in candidates if role in org.roles]
    if len(having) > 1:
        choices = (f"  shadow-manage connect {role} --org {org.id}" for org in having)
        raise SetupError("\n".join([f"Several organisations have the role {role}. Choose one:", *choices]))
    if not having:
        lines = [f"There is no role {role!r}{f' in {org_id}' if org_id else ''}."]
        lines += [f"Roles of {org.id}: {', '.join(org.roles)}" for org in candidates if org.roles]
        if orgs.no_engine:
            lines.append(f"The built-in roles are not known. {orgs.no_engine} Name the engine's Python with --python.")
        raise SetupError("\n".join(lines))
    return having[0]


def _replace(org: Org, content: bytes) -> None:
    path = org.path.resolve()  # A link stays a link.
    path.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix=".connect-", dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            if path.read_bytes() != org.content:
                raise SetupError(f"{path} has just been changed by another program. Run this again.")
            with suppress(AttributeError, PermissionError):  # Windows has no owners, and only root may give files away.
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
