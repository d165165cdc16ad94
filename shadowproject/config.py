"""Reads SHADOW_* values: a flag beats the environment, which beats `.env`. Never changes the host's environment."""

import os
from functools import cache
from importlib.util import find_spec
from io import StringIO
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path

from dotenv import dotenv_values

_flags: dict[str, str] = {}


class SetupError(Exception):
    """A setting or the machine keeps the product from starting. The message says what to change."""


def override(**flags: object) -> None:
    """Record command-line flags, by the name of their setting, before Django is configured."""
    _flags.update({name: str(value) for name, value in flags.items() if value is not None})


@cache
def _dotenv() -> dict[str, str | None]:
    path = Path(".env").absolute()
    content = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    values = dotenv_values(stream=StringIO(content), interpolate=False)
    # The file may be shared with other programs, so stray bytes matter only in our own values. NULs mean UTF-16.
    if "\0" in content or any(
        "\ufffd" in (value or "") for name, value in values.items() if name.startswith("SHADOW_")
    ):
        raise SetupError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.")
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
    return value


def networks(name: str, default: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(part, strict=False) for part in text(name, default).replace(",", " ").split()]
    except ValueError as error:
        raise SetupError(f"{name} must list IP addresses or networks, joined by commas: {error}.") from None


def require(module: str, *, setting: str, extra: str) -> None:
    if find_spec(module) is None:
        raise SetupError(f'{setting} needs the {extra} extra. In the checkout, run: pip install ".[{extra}]"')
