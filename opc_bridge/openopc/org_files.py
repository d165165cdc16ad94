"""Reads org files, and finds each `shadow` in them that the engine would pass over."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

AGENT_NAME = "shadow"
AGENT_KEY = "preferred_external_agent"
CORPORATE = "corporate"
FOLDER = "config/company_orgs"

# Under these the word is a name or a description, and nobody means an agent by it.
_OTHER_MEANINGS = {
    *("id", "name", "responsibility", "icon", "reports_to", "can_spawn", "review_role", "allowed_downstream_roles"),
    *("tools", "capabilities", "signal_capabilities", "prompt_refs", "skill_refs"),
}


class UnreadableOrg(ValueError):
    """The engine could not load this file either. The message says why, without the file's name."""


@dataclass(frozen=True)
class Stray:
    """A `shadow` that does not make its role a shadow role."""

    role: str  # Empty if it stands outside every role.
    line: int
    why: str


@dataclass(frozen=True)
class OrgFile:
    declared_id: str
    agents: dict[str, Any]  # By role.
    strays: tuple[Stray, ...]


def is_shadow_agent(name: object) -> bool:
    return isinstance(name, str) and name.strip().lower() == AGENT_NAME


def path_of(home: Path, org_id: str) -> Path:
    return home / FOLDER / f"org_{org_id}_config.yaml"


def id_in_name(path: Path) -> str:
    return path.name.removeprefix("org_").removesuffix("_config.yaml")


def files_in(home: Path) -> dict[str, Path]:
    return {id_in_name(path): path for path in sorted(home.glob(f"{FOLDER}/org_*_config.yaml"))}


def read_org(content: bytes) -> OrgFile:
    """UTF-8 only, as in the engine. Given bytes, PyYAML would accept UTF-16 too."""
    not_utf8 = UnreadableOrg("It is not UTF-8 text. Save it with the UTF-8 encoding.")
    if b"\0" in content:
        raise not_utf8
    try:
        text = content.decode()
        document, root = yaml.safe_load(text) or {}, compose(text)
    except UnicodeDecodeError:
        raise not_utf8 from None
    except (yaml.YAMLError, ValueError) as error:
        raise UnreadableOrg(f"It is not valid YAML: {error}".replace('in "<unicode string>", ', "at ")) from None
    roles = (document.get("roles") or []) if isinstance(document, dict) else None
    if not isinstance(roles, list) or not all(isinstance(role, dict) and "id" in role for role in roles):
        raise UnreadableOrg("`roles:` must be a list, each of whose entries begins with `- id: <role>`.")
    agents = {str(role["id"]): role.get(AGENT_KEY) for role in roles}
    return OrgFile(str(document.get("organization_id") or ""), agents, tuple(_strays(root, agents)))


class _Composer(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        """Places an alias where it stands, not where its anchor does. This also leaves the tree without cycles."""
        event = self.peek_event()
        node: Any = super().compose_node(parent, index)
        if isinstance(event, yaml.AliasEvent):
            node = copy.copy(node)
            node.value, node.start_mark, node.end_mark = node.value[:], event.start_mark, event.end_mark
        return node


def compose(text: str) -> Any:
    """The file's nodes, which know their places in the text and keep repeated keys."""
    return yaml.compose(text, _Composer)


def pairs(node: Any) -> list[tuple[Any, Any]]:
    return node.value if isinstance(node, yaml.MappingNode) else []


def entry(node: Any, name: str) -> tuple[Any, Any]:
    """The key and its value, or two Nones. Of a repeated key, the last one counts."""
    return next((pair for pair in reversed(pairs(node)) if pair[0].value == name), (None, None))


def id_of(role: Any) -> str:
    _, value = entry(role, "id")
    return str(value.value) if value else ""


def _strays(root: Any, agents: dict[str, Any]) -> Iterator[Stray]:
    for section, content in pairs(root):
        if section.value == "roles" and isinstance(content, yaml.SequenceNode):
            for role in content.value:
                yield from _strays_of(role, is_shadow_agent(agents.get(id_of(role))))
        elif "agent" in section.value.lower() and is_shadow_agent(content.value):
            yield Stray("", section.start_mark.line + 1, f"`{section.value}` stands outside every role")


def _strays_of(role: Any, in_effect: bool) -> Iterator[Stray]:
    for keys, node in _mentions(role, ()):
        if keys == ("<<", AGENT_KEY):  # A role may override what it inherits.
            continue
        if keys != (AGENT_KEY,):
            why = f"OpenOPC reads no agent from `{'.'.join(key for key in keys if key != '<<')}`"
        elif in_effect:
            continue
        else:
            why = f"a later `{AGENT_KEY}`, or a later entry for the role, overrides it"
        yield Stray(id_of(role), node.start_mark.line + 1, why)


def _mentions(node: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each place under the node that says `shadow`, with the keys that lead to it."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _mentions(item, keys)
    elif is_shadow_agent(node.value):
        yield keys, node
    for key, value in pairs(node):
        # `shadow: true`, or `{preferred_external_agent:shadow}`, which is one key for want of a space.
        if re.fullmatch(rf"(?i)(is_|.*:)?{AGENT_NAME}(_role|_mode)?", key.value):
            if str(value.value).lower() not in ("false", "no", "off"):
                yield (*keys, key.value), key
        elif key.value not in _OTHER_MEANINGS:
            yield from _mentions(value, (*keys, key.value))
