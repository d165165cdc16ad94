"""Addresses that people click. They never come from a request's Host header, which a stranger can set."""

from pathlib import Path

from django.conf import settings


def _url_file() -> Path:
    return Path(f"{settings.SHADOW_DB_PATH}.url")


def remember_server_url(url: str) -> None:
    """Lets an engine or a command in another process link to this server."""
    _url_file().write_text(url, encoding="utf-8")


def public_url() -> str:
    if settings.SHADOW_PUBLIC_URL:
        return settings.SHADOW_PUBLIC_URL
    if _url_file().exists():
        return _url_file().read_text(encoding="utf-8")
    return f"http://127.0.0.1:{settings.SHADOW_API_PORT}"


def task_url(task_id: str) -> str:
    return f"{public_url()}/tasks/{task_id}"


def console_url() -> str:
    return f"{public_url()}/admin/"


def download_path(artifact_id: str) -> str:
    return f"/api/v1/artifacts/{artifact_id}/download"
