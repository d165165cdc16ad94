"""A throwaway folder with processes in it, which get none of the user's settings, keys or programs."""

import os
import site
import subprocess
from pathlib import Path
from typing import TypeVar

import httpx

# What a Python needs in order to start and to find its packages. Every other variable is left behind.
INHERITED = (
    *("PYTHONHOME", "PYTHONNOUSERSITE"),
    *("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "LANG", "LC_ALL", "LC_CTYPE", "TZ"),
)
OWN_FOLDERS = ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TMPDIR", "TEMP", "TMP")
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "ANONYMIZED_TELEMETRY": "False", "NO_PROXY": "127.0.0.1"}

S = TypeVar("S", bound="Sandbox")


def clean_environment(folder: Path) -> dict[str, str]:
    (user := folder / "user").mkdir(exist_ok=True)
    search_path = [os.path.abspath(part) for part in os.environ.get("PYTHONPATH", "").split(os.pathsep) if part]
    return {
        **{name: os.environ[name] for name in INHERITED if name in os.environ},
        **dict.fromkeys(OWN_FOLDERS, str(user)),
        **OFFLINE,
        "PATH": str(user),  # The engine would give work to any coding agent that it found.
        "PYTHONPATH": os.pathsep.join(search_path),
        "PYTHONUSERBASE": site.getuserbase(),  # Where `pip install --user` puts things depends on the real home.
        "PYTHONIOENCODING": "utf-8",
        "LITELLM_MODE": "PRODUCTION",  # Or LiteLLM loads any `.env` above the folder that it is installed in.
    }


class Sandbox:
    home_name = "home"  # AutoSwarm asks the user to trust a home that is named `.opc`.

    def __init__(self, folder: Path, **settings: str) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.home = self.folder / self.home_name
        self.data = self.home / "shadow"
        self.env = self.environment() | {"OPC_HOME": str(self.home), **settings}
        self.processes: list[subprocess.Popen[str]] = []
        self.clients: list[httpx.Client] = []
        self.url: str | None = None

    def __enter__(self: S) -> S:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self.clients:
            client.close()
        for process in self.processes:
            process.kill()
            process.wait()

    def environment(self) -> dict[str, str]:
        return clean_environment(self.folder)

    def spawn(self, log_name: str, *command: str, **settings: str) -> subprocess.Popen[str]:
        """A background process whose standard input is a pipe, so that it can tell when this one has gone."""
        with (self.folder / log_name).open("ab") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.env | settings,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                encoding="utf-8",
            )
        self.processes.append(process)
        return process

    def read(self, name: str) -> str:
        path = self.folder / name
        return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""

    def client(self, username: str | None = None, password: str = "", url: str | None = None) -> httpx.Client:
        """An httpx client for /api/v1, signed in if given a name."""
        client = httpx.Client(base_url=f"{url or self.url}/api/v1", trust_env=False, timeout=60)
        self.clients.append(client)
        if username:
            login = client.post("/auth/login", json={"username": username, "password": password}).raise_for_status()
            client.headers["Authorization"] = f"Bearer {login.json()['access_token']}"
        return client
