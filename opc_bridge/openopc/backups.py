"""The engine's part of a backup: what a parked run needs in order to resume, laid out as in an OPC home."""

from __future__ import annotations

import filecmp
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from opc_bridge.openopc import org_files
from opc_bridge.openopc.records import databases_in

FOLDER = "engine"
LOCK_SECONDS = 30
# Only what is named here is taken, because the home also holds keys: in the model, system, agent and channel files,
# in skills, and in the external agents' own folders.
_FILES = (
    f"{org_files.FOLDER}/*_config.yaml",
    "config/org_index.yaml",
    "company_state/**/*.yaml",
    "company_state/**/*.json",
    "prompts/**/*.md",
    "memory/**/*.md",
    "projects/*/company_staffing_defaults.json",
    "projects/*/attachments/**/*",
)


@dataclass
class EngineCopy:
    """Copies between `home` and a backup, and records what happened."""

    home: Path
    databases: int = 0
    files: int = 0
    left_out: list[str] = field(default_factory=list)  # Faults. One bad file must not cost all the rest.
    kept: list[Path] = field(default_factory=list)  # What the home already had, relative to it.
    lost_roles: list[tuple[str, str]] = field(default_factory=list)  # Shadow roles that only the backup has, by org.

    def back_up(self, backup: Path) -> None:
        for name, is_database in _contents(self.home):
            try:
                self._copy(self.home / name, backup / FOLDER / name, is_database)
            except (OSError, sqlite3.Error) as error:
                self.left_out.append(f"{self.home / name} cannot be copied: {error}.")

    def restore(self, backup: Path) -> None:
        """Overwrites nothing."""
        for name, is_database in _contents(backup / FOLDER):
            source, target = backup / FOLDER / name, self.home / name
            # SQLite would apply a log that another database has left behind to this one.
            if not any(Path(f"{target}{suffix}").exists() for suffix in ("", "-wal", "-journal")):
                try:
                    self._copy(source, target, is_database)
                except sqlite3.Error as error:
                    self.left_out.append(f"{source} cannot be copied: {error}.")
            elif is_database or not filecmp.cmp(source, target, shallow=False):
                self.kept.append(name)
        for org_id, source in org_files.files_in(backup / FOLDER).items():
            lost = _shadow_roles(source) - _shadow_roles(org_files.path_of(self.home, org_id))
            self.lost_roles += [(org_id, role) for role in sorted(lost)]

    def _copy(self, source: Path, target: Path, is_database: bool) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            if is_database:
                _copy_database(source, draft)
            else:
                shutil.copyfile(source, draft)
            draft.rename(target)
        self.databases += is_database
        self.files += not is_database


def _contents(home: Path) -> Iterator[tuple[Path, bool]]:
    """Each path relative to the home, and whether it is a database."""
    databases = set(databases_in(home))  # These are resolved, and a project's folder may be a link.
    for path in sorted([*home.glob("*.db"), *home.glob("projects/*/*.db")]):
        if path.resolve() in databases:
            yield path.relative_to(home), True
    for pattern in _FILES:
        for path in sorted(home.glob(pattern)):
            name = path.relative_to(home)
            # An agent can leave a link to any file in these folders. Only people link org files.
            may_be_secret = (path.is_symlink() and name.parts[0] != "config") or path.name.startswith(".")
            if path.is_file() and not may_be_secret:
                yield name, False


def _copy_database(source: Path, target: Path) -> None:
    read_only = f"{source.resolve().as_uri()}?mode=ro"
    with closing(sqlite3.connect(read_only, uri=True, timeout=LOCK_SECONDS)) as original:
        # Take the read lock here, where waiting has an end. The backup itself would wait for ever.
        original.execute("BEGIN").execute("SELECT count(*) FROM sqlite_master")
        with closing(sqlite3.connect(target)) as copy:
            original.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")  # A WAL file cannot be opened on read-only media.


def _shadow_roles(path: Path) -> set[str]:
    with suppress(OSError, org_files.UnreadableOrg):
        agents = org_files.read_org(path.read_bytes()).agents
        return {role for role, agent in agents.items() if org_files.is_shadow_agent(agent)}
    return set()
