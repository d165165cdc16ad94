"""`doctor` and `runengine` on set-ups that are wrong. tests/engine/ has them beside a real engine."""

import sys

import pytest
import yaml

from opc_bridge.contract import EngineRef
from opc_bridge.doctor import databases
from opc_bridge.doctor.engine import check_engine
from opc_bridge.doctor.roles import check_roles
from opc_bridge.tasks import presence
from shadow_tasks.models import Role, Status, Task
from shadow_tasks.tasks import engine
from tests.engine.harness import org
from tests.support import cast, engine_tables


def write_config(home, name, content):
    path = home / "config" / "company_orgs" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))


def write_engine_database(path, parked_key, **item):
    engine_tables.write_item(path, EngineRef("t", "s", "legal", parked_key, "r"), **item)


def lines(findings):
    return "\n".join(f"{finding.level}: {finding.text}" for finding in findings)


def test_looking_at_a_new_folder_creates_nothing(install):
    home = install.folder / ".opc"
    write_config(home, "org_acme_config.yaml", org.org_file(org.standard_roles()))
    before = sorted(install.folder.rglob("*"))

    done = install.manage("doctor", "--python", "no-such-python", check=False)

    assert done.returncode == 1
    assert "Cannot run no-such-python" in done.stdout
    assert "Role legal of acme is a shadow role, but there are no accounts yet" in done.stdout
    assert sorted(install.folder.rglob("*")) == before


def test_runengine_in_the_wrong_place_says_so_and_creates_nothing(install):
    done = install.manage("runengine", check=False)

    assert done.returncode == 1
    assert "has no config folder" in done.stderr
    assert list(install.folder.iterdir()) == []


def test_an_engine_that_cannot_be_imported(tmp_path, monkeypatch):
    (tmp_path / "opc").mkdir()
    (tmp_path / "opc" / "__init__.py").write_text("import a_missing_dependency")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    assert "No module named 'a_missing_dependency'" in lines(check_engine(sys.executable).findings)


def test_who_can_take_a_role(db, tmp_path):
    write_config(tmp_path, "org_acme_config.yaml", org.org_file(org.standard_roles(" Shadow ")))
    cast.account("robot", "legal", machine=True)
    assert lines(check_roles(tmp_path, [], True)) == "ok: Role legal of acme is a shadow role, held by robot."

    Role.objects.update(people_only=True)
    assert "problem: Role legal of acme is a shadow role, but no active" in lines(check_roles(tmp_path, [], True))
    cast.account("ada", admin=True)
    assert "only administrators" in lines(check_roles(tmp_path, [], True))


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("org_acme_config.yaml", org.org_file(org.standard_roles("shaddow")), "has the agent 'shaddow'"),
        ("org_acme_config.yaml", org.org_file(org.standard_roles("codex")), "note: No organisation"),
        ("org_acme_config.yaml", "roles: {legal: {preferred_external_agent: shadow}}", "must be a list"),
        ("org_acme_config.yaml", "roles: [", "problem: OpenOPC cannot load"),
        ("company_config.yaml", "roles: {legal: {preferred_external_agent: shadow}}", "has no such role"),
        ("company_config.yaml", "roles: {ceo: {preferred_external_agent: shadow}}", "ceo of corporate is a shadow"),
        ("company_config.yaml", "roles: [shadow", "is not valid YAML"),
    ],
)
def test_org_files(tmp_path, name, content, expected):
    write_config(tmp_path, name, content)

    assert expected in lines(check_roles(tmp_path, ["ceo"], False))


def test_the_named_engine_database_is_checked_whatever_it_is_called(task, tmp_path, settings):
    write_engine_database(tmp_path / "global.db", "parked/elsewhere")
    write_engine_database(tmp_path / "store.sqlite", task.key)
    assert "1 of 1 parked are not in" in lines(databases.check_parks(tmp_path, True))

    settings.SHADOW_OPC_STORE_PATH = str(tmp_path / "store.sqlite")
    assert [finding.level for finding in databases.check_parks(tmp_path, True)] == ["ok"]

    settings.SHADOW_OPC_STORE_PATH = str(tmp_path / "absent.db")
    assert "problem: Cannot read" in lines(databases.check_parks(tmp_path, True))
    assert not (tmp_path / "absent.db").exists()


def test_why_a_result_is_waiting(task, lawyer, tmp_path):
    cast.answered(task, lawyer)
    assert "is waiting. No engine is up" in lines(databases.check_results(tmp_path))

    presence.report("ui", task.engine_home, "opc ui", others=())
    Task.objects.filter(status=Status.SUBMITTED).update(status_reason="The owner has stopped this run.")
    assert "is waiting. The owner has stopped this run." in lines(databases.check_results(tmp_path))


def test_a_result_whose_engine_has_moved_is_said_to_wait_in_the_new_folder(lawyer, tmp_path):
    ref = EngineRef("t", "s", "legal", "b", "r")
    cast.answered(cast.parked(key=ref.key, engine_ref=ref.to_json(), engine_home="/old"), lawyer)
    engine_tables.write_item(tmp_path / "projects/demo/tasks.db", ref)

    assert f"No engine is up in {tmp_path}." in lines(databases.check_results(tmp_path))


def test_an_engine_that_waits_for_a_closed_task_is_a_problem(task, lawyer, tmp_path):
    engine.mark_taken(submission=cast.answered(task, lawyer))
    write_engine_database(tmp_path / "global.db", task.key)

    assert "problem: " in (found := lines(databases.check_parks(tmp_path, True)))
    assert "Was the engine's data restored?" in found


def test_work_that_an_ai_did_for_a_shadow_role_is_a_problem(db, tmp_path):
    write_engine_database(tmp_path / "global.db", "b", phase="approved", attempt_seq=1)

    assert "was completed without a submission" in lines(databases.check_parks(tmp_path, True))


def test_a_host_that_cannot_read_its_runs_is_a_problem(db, tmp_path):
    presence.report("ui", str(tmp_path), "opc ui", others=(), problem="no such column: phase")

    assert "problem: It cannot check its runs" in lines(databases.check_results(tmp_path))


def test_shadow_data_inside_a_workspace(tmp_path, settings):
    path = tmp_path / "projects/demo/tasks.db"
    write_engine_database(path, "item", phase="running")
    engine_tables.run_sql(
        path, f"UPDATE delegation_runs SET metadata = json_object('comms_workspace_root', '{tmp_path}')"
    )

    settings.SHADOW_DATA_DIR = tmp_path.parent / "elsewhere"
    assert "problem" not in lines(databases.check_parks(tmp_path, has_database=False))
    settings.SHADOW_DATA_DIR = tmp_path / ".opc/shadow"
    assert f"problem: A run works in {tmp_path}" in lines(databases.check_parks(tmp_path, has_database=False))
