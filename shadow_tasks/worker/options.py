"""A worker's settings. An argument beats the environment, which beats `.env` in the working folder."""

import ipaddress
import os
import ssl
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import httpx
from dotenv import dotenv_values

from shadow_tasks.worker.faults import NodeFault

KINDS = ("work", "review", "synthesize", "delegate", "sign_off")
# Dividing work among a manager's reports, and signing off, are left for a person unless they are asked for.
DEFAULT_KINDS = KINDS[:3]
MAX_TOKENS_FIELDS = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Options:
    server_url: str
    username: str
    password: str = field(repr=False)
    token: str = field(repr=False)
    roles: tuple[str, ...]
    kinds: tuple[str, ...]
    name: str
    concurrency: int
    poll_interval: float
    retries: int
    timeout: float
    state_dir: Path

    def __post_init__(self) -> None:
        if not (self.token or (self.username and self.password)):
            raise NodeFault(
                "Give an API token (--token or SHADOW_WORKER_TOKEN), "
                "or --username and a password (--password or SHADOW_WORKER_PASSWORD)."
            )
        check_secret(self.token, "The token")
        if not self.kinds or not set(self.kinds) <= set(KINDS):
            raise NodeFault(f"The kinds of task are: {', '.join(KINDS)}.")
        check_range("--concurrency", self.concurrency, 1, 256)
        check_range("--poll-interval", self.poll_interval, 0.01, 3600)
        check_range("--retries", self.retries, 0, 100)
        check_range("--timeout", self.timeout, 0.01, 7 * 86400)


@dataclass(frozen=True)
class ModelOptions:
    provider: str
    model: str
    api_key: str = field(repr=False)
    api_base: str
    max_tokens: int | None
    max_tokens_field: str | None
    context_window: int | None
    stall_timeout: float

    def __post_init__(self) -> None:
        check_range("--max-tokens", self.max_tokens, 1, 10**7)
        check_range("--context-window", self.context_window, 256, 10**8)
        check_range("--stall-timeout", self.stall_timeout, 0.01, 86400)
        if self.max_tokens_field not in (None, *MAX_TOKENS_FIELDS):
            raise NodeFault(f"--max-tokens-field is one of: {', '.join(MAX_TOKENS_FIELDS)}.")


def check_range(flag: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise NodeFault(f"{flag} must be from {least} to {most}, not {value}.")


def check_secret(secret: str, what: str) -> str:
    """Checked here, because the HTTP library's own complaint would print the secret."""
    if not (secret.isascii() and secret.isprintable()):
        raise NodeFault(f"{what} holds a line break or another character that it cannot have. Copy it again.")
    return secret


def variable(*names: str, strip: bool = True) -> str:
    """The first of these variables that has a value."""
    try:
        saved = dotenv_values(Path(".env"), encoding="utf-8-sig", interpolate=False)
    except (UnicodeDecodeError, OSError) as error:
        raise NodeFault(f"Cannot read {Path('.env').absolute()}, which must be UTF-8 text: {error}") from None
    for name in names:
        value = os.environ.get(name, saved.get(name)) or ""
        if value.strip():
            return value.strip() if strip else value
    return ""


def web_address(given: str, what: str) -> str:
    address = given.strip().rstrip("/")
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port or 0) > 65535:
        raise NodeFault(f"{what} must look like http://HOST:PORT or https://HOST, not {given!r}.")
    return address


def without_password(address: str) -> str:
    return str(httpx.URL(address).copy_with(userinfo=b""))


def client_settings(address: str) -> dict[str, Any]:
    """A redirect could carry a key to another host, and a proxy cannot reach this machine's own services."""
    return {"follow_redirects": False, "trust_env": not is_local(address), "verify": certificates()}


def is_local(address: str) -> bool:
    host = httpx.URL(address).host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()
