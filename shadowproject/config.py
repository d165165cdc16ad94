"""Reads SHADOW_* values: a flag beats the environment, which beats `.env`. Never changes the host's environment."""

import os
import re
from functools import cache
from importlib.util import find_spec
from io import StringIO
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from dotenv.parser import parse_stream

_flags: dict[str, str] = {}


class SetupError(Exception):
    """A setting or the machine keeps the product from starting. The message says what to change."""


def override(**flags: object) -> None:
    """Record command-line flags, by the name of their setting, before Django is configured."""
    _flags.update({name: str(value) for name, value in flags.items() if value is not None})


@cache
def _dotenv() -> dict[str, str]:
    path = Path(".env").absolute()
    content = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    if "\0" in content:  # UTF-16, as PowerShell's `>` writes.
        raise SetupError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.")
    values = {}
    for line in parse_stream(StringIO(content)):
        # The file may be shared with other programs, so only lines with our settings are judged.
        written = "\n".join(part for part in line.original.string.splitlines() if not part.lstrip().startswith("#"))
        if not (ours := re.search(r"(?m)(?:^|^\s*\S+[\s:])\s*(SHADOW_\w+)", written)):
            continue
        if line.key != ours[1] or line.value is None:
            raise SetupError(f"{path}: write {ours[1]} as NAME=value, on one line, with any quotes closed.")
        if "\ufffd" in line.value:
            raise SetupError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.")
        if "\\" in written and re.search(r"=\s*[\"']", written):
            raise SetupError(f"{path}: inside quotes a backslash is an escape. Remove the quotes from {line.key}.")
        values[ours[1]] = line.value
    return values


def text(name: str, default: str = "") -> str:
    for source in (_flags, os.environ):
        if name in source:
            return source[name].strip() or default
    return (_dotenv().get(name) or "").strip() or default


def number(name: str, default: int, *, least: int = 1, most: int = 10**9) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and least <= int(value) <= most):
        raise SetupError(f"{name} must be a whole number from {least} to {most}, not {value!r}.")
    return int(value)


def path(name: str, default: Path) -> Path:
    return Path(text(name, str(default))).expanduser().resolve()


def opc_home() -> Path:
    """The engine's data folder, found by the engine's own rule, so that both sides meet without set-up."""
    if home := os.environ.get("OPC_HOME"):
        return Path(home).resolve()
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "pyproject.toml").exists()), here) / ".opc"


def url(name: str, *schemes: str) -> str:
    value = text(name)
    if value and not value.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise SetupError(f"{name} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    try:
        parts = urlsplit(value)
        readable = parts.port != 0 and "@" not in parts.path + parts.fragment
    except ValueError:
        readable = False
    if not readable:  # The value may hold a password, so it is not shown.
        raise SetupError(f"{name} is not a valid URL. In a password, write / as %2F, # as %23 and ? as %3F.")
    return value


def networks(name: str, default: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(part, strict=False) for part in text(name, default).replace(",", " ").split()]
    except ValueError as error:
        raise SetupError(f"{name} must list IP addresses or networks, joined by commas: {error}.") from None


def require(module: str, *, setting: str, extra: str) -> None:
    if find_spec(module) is None:
        raise SetupError(f'{setting} needs the {extra} extra. In the checkout, run: pip install ".[{extra}]"')
