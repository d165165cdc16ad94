"""Marks a role in the text of an org file. Loading and dumping would lose the comments and the layout."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Any

import yaml

from opc_bridge.openopc.org_files import AGENT_KEY, AGENT_NAME, compose, entry, id_of, pairs


class CannotEdit(ValueError):
    """No small edit would change this role and nothing else, as when other roles share its lines by an alias."""


def mark_role(text: str, role_id: str, if_unlisted: Mapping[str, Any]) -> str:
    """`if_unlisted` has the fields of a new entry, for a built-in role that the file does not list."""
    expected = dict(yaml.safe_load(text) or {})
    roles = expected["roles"] = list(expected.get("roles") or [])
    root = compose(text)
    if places := [place for place, role in enumerate(roles) if str(role["id"]) == role_id]:
        place = places[-1]  # Of two entries, the engine takes the last.
        roles[place] = roles[place] | {AGENT_KEY: AGENT_NAME}
        _, listed = entry(root, "roles")
        if listed is None or id_of(listed.value[place]) != role_id:
            raise CannotEdit
        edited = _set_agent(text, listed.value[place])
    else:
        roles.append({"id": role_id, **if_unlisted, AGENT_KEY: AGENT_NAME})
        edited = _add_role(text, root, roles[-1])
    try:
        if yaml.safe_load(edited) == expected:
            return edited
    except yaml.YAMLError:
        pass
    raise CannotEdit


def _set_agent(text: str, role: Any) -> str:
    _, agent = entry(role, AGENT_KEY)
    if agent is not None:
        start, end = agent.start_mark.index, agent.end_mark.index
        end = start + len(text[start:end].rstrip())  # A block's end is on the next line.
        return text[:start] + (_quoted_like(agent, AGENT_NAME) if end > start else f" {AGENT_NAME}") + text[end:]
    key, value = entry(role, "id")
    pair = f"{_quoted_like(key, AGENT_KEY)}: {_quoted_like(value, AGENT_NAME)}"
    if role.flow_style:
        return _insert(text, value.end_mark.index, f", {pair}")
    return _add_lines(text, _end_of(text, value), [pair], key.start_mark.column)


def _add_role(text: str, root: Any, role: dict[str, Any]) -> str:
    lines = yaml.safe_dump([role], sort_keys=False, allow_unicode=True, width=10**6).splitlines()
    in_flow = json.dumps(role, ensure_ascii=False)
    key, roles = entry(root, "roles")
    if roles is None and pairs(root) and root.flow_style:
        return _insert(text, root.start_mark.index + 1, f'"roles": [{in_flow}], ')
    if roles is None:
        end, column = (_end_of(text, root), root.start_mark.column) if pairs(root) else (len(text.rstrip()), 0)
        return _add_lines(text, end, ["roles:", *lines], column)
    if not isinstance(roles, yaml.SequenceNode) or not roles.value:
        start, end = roles.start_mark.index, roles.end_mark.index
        if root.flow_style:
            return f"{text[:start]}[{in_flow}]{text[end:]}"
        before = text[:start].rstrip()
        return _add_lines(before + text[end:], len(before), lines, key.start_mark.column)
    if roles.flow_style:
        return _insert(text, roles.value[-1].end_mark.index, f", {in_flow}")
    return _add_lines(text, _end_of(text, roles), lines, roles.start_mark.column)


def _end_of(text: str, node: Any) -> int:
    """Where its last value ends. A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style and text[node.start_mark.index] != "*":
        return _end_of(text, node.value[-1][1] if pairs(node) else node.value[-1])
    return len(text[: node.end_mark.index].rstrip())


def _add_lines(text: str, index: int, lines: list[str], column: int) -> str:
    """Below the line that holds `index`, and with that line's own kind of ending."""
    line_end = re.compile(r"\r\n|\r|\n")
    below = line_end.search(text, index)
    ending = found[0] if (found := below or line_end.search(text)) else "\n"
    return _insert(text, below.start() if below else len(text), "".join(ending + " " * column + one for one in lines))


def _insert(text: str, index: int, addition: str) -> str:
    return text[:index] + addition + text[index:]


def _quoted_like(node: Any, word: str) -> str:
    quote = node.style if getattr(node, "style", None) in ("'", '"') else ""
    return f"{quote}{word}{quote}"
