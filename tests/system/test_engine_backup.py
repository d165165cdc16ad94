"""The engine's part of a backup. tests/engine/test_backup.py resumes a real run from one."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.install import Install

DATABASE = "projects/demo/tasks.db"
ORG = "config/company_orgs/org_corporate_config.yaml"
WANTED = {
    ORG: "roles: [{id: coo, preferred_external_agent: shadow}]",
    "company_state/acme/employees/a.yaml": "name: A",
    "projects/demo/attachments/1/plan.pdf": "The plan",
}
SECRET = [
    *(f"config/{name}_config.yaml" for name in ("llm", "system", "agent", "channel")),
    *("agent_homes/codex/auth.json", "skills/mail/SKILL.md", "projects/demo/attachments/1/.env"),
]


def write(home, files):
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)


def open_database(path, row):
    """While it stays open, the row is only in the log beside the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path)
    database.executescript(f"PRAGMA journal_mode=WAL; CREATE TABLE runs (id); INSERT INTO runs VALUES ('{row}')")
    return closing(database)


def rows(path):
    with closing(sqlite3.connect(path)) as database:
        return [row for (row,) in database.execute("SELECT id FROM runs")]


@pytest.fixture
def backup(local_install, tmp_path):
    home = local_install.data.parent
    local_install.adduser("root", "--admin")
    write(home, WANTED | dict.fromkeys(SECRET, "sk-SECRET"))
    (home / "projects/demo/attachments/1/link").symlink_to(home / "config/llm_config.yaml")
    with open_database(home / DATABASE, "parked"), open_database(home / "global.db", "chat"):
        assert "2 databases, 3 files" in local_install.manage("backup", str(tmp_path / "backup")).stdout
    return tmp_path / "backup"


def test_the_engines_runs_come_back_and_its_keys_never_leave(backup, tmp_path):
    assert not [path for path in backup.rglob("*") if path.is_file() and b"sk-SECRET" in path.read_bytes()]
    write(backup / "engine", {"config/system_config.yaml": "Not part of a backup."})

    with Install(tmp_path / "new") as new:
        said, home = new.manage("restore", str(backup)).stdout, new.data.parent

    assert (rows(home / DATABASE), rows(home / "global.db")) == (["parked"], ["chat"])
    assert {name: (home / name).read_text() for name in WANTED} == WANTED
    assert not (home / "config/system_config.yaml").exists()
    assert "holds no keys" in said
    assert "already there" not in said


def test_a_restore_overwrites_nothing_and_says_what_it_left(backup, tmp_path):
    with Install(tmp_path / "new") as new, open_database(new.data.parent / DATABASE, "newer"):
        home = new.data.parent
        write(home, WANTED | {ORG: "roles: []"})
        said = new.manage("restore", str(backup)).stdout

    assert (rows(home / DATABASE), rows(home / "global.db")) == (["newer"], ["chat"])
    assert (home / ORG).read_text() == "roles: []"
    assert f"\n  {DATABASE}\n  {ORG}\nA restored task" in said
    assert "shadow-manage connect coo --org corporate" in said


def test_a_refused_restore_leaves_the_engines_home_alone(backup, tmp_path):
    with Install(tmp_path / "used") as used:
        used.adduser("ada")
        assert "already has accounts" in used.manage("restore", str(backup), check=False).stderr
        assert list(used.data.parent.iterdir()) == [used.data]


def test_a_damaged_engine_database_is_named_and_costs_nothing_else(backup, local_install, tmp_path):
    write(local_install.data.parent, {"projects/bad/tasks.db": "This is not a database."})

    done = local_install.manage("backup", str(tmp_path / "second"), check=False)

    assert done.returncode == 1
    assert "projects/bad/tasks.db cannot be copied" in done.stderr
    assert rows(tmp_path / "second/engine" / DATABASE) == ["parked"]


def test_the_engines_data_is_the_older(backup, local_install, tmp_path):
    local_install.python(f"""
        from django.core.management import call_command
        from opc_bridge.openopc.backups import EngineCopy
        from shadow_tasks.accounts.accounts import create_account

        def then_something_happens(engine, folder, back_up=EngineCopy.back_up):
            back_up(engine, folder)
            create_account(actor=None, username="later", password="correct horse battery")

        EngineCopy.back_up = then_something_happens
        call_command("backup", {str(tmp_path / "second")!r})
    """)

    with closing(sqlite3.connect(tmp_path / "second/shadow.db")) as database:
        assert ("later",) in database.execute("SELECT username FROM shadow_tasks_account").fetchall()
