"""A parked run survives whatever happens to folders, names and backups while it waits."""

import io
import re
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.engine.harness import org
from tests.engine.harness.llm import ToolCall
from tests.engine.harness.stock import StockCompany
from tests.support.install import ROOT

RELEASE_1_0 = "28fe9af"


@pytest.fixture
def company(tmp_path):
    with StockCompany(tmp_path / "old") as company:
        yield company


def park_after_a_draft(company):
    company.llm.plans["boss"] = [org.item("A", "analyst"), *org.standard_plan()[1:3]]
    company.llm.tools["analyst", "A"] = [ToolCall("file_write", {"path": "draft.md", "content": "THE-DRAFT"})]
    company.llm.tools["writer", "C"] = [ToolCall("file_read", {"path": "draft.md"})]
    company.launch_with_exec()
    return company.open_task("B")


def assert_resumes_with_its_files(company, task, workspace):
    company.runengine()
    company.wait_for_delivery()
    company.wait_for_status(task, "resumed")
    prompts = company.llm.prompts_of("writer")
    assert "OPINION" in prompts
    assert "THE-DRAFT" in prompts
    assert Path(re.search(r"Whole text: (.*\.md)", prompts)[1]).is_relative_to(workspace)
    assert len(company.tasks()) == 1
    assert not company.llm.calls_as("legal")


def copy_database(source, target):
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def stop(process):
    process.terminate()
    process.wait()


def test_a_run_resumes_after_its_folder_has_moved(company, tmp_path):
    task = park_after_a_draft(company)
    company.submit(task, "OPINION")
    stop(company.server)

    new = (tmp_path / "old").rename(tmp_path / "新 place")
    company.folder = new / "app"
    company.home, company.data = company.folder / ".opc", company.folder / ".opc/shadow"
    company.env["OPC_HOME"] = str(company.home)
    company.processes.clear()
    company.serve(port=company.port)

    assert f"No engine is up in {company.home}." in company.doctor().stdout
    assert_resumes_with_its_files(company, task, new)
    assert not (tmp_path / "old").exists()


def test_a_run_resumes_after_its_project_is_renamed(company):
    task = park_after_a_draft(company)

    company.opc("project", "rename", "demo", "launch")
    company.project = "launch"
    company.submit(task, "OPINION")

    assert_resumes_with_its_files(company, task, company.folder.with_name("app_workplace") / "launch")


def test_deleting_the_project_withdraws_its_tasks(company):
    company.llm.plans["boss"] = [org.item(key, "legal") | {"allow_parallel_same_role": True} for key in "BE"]
    company.launch_with_exec()
    answered, unanswered = company.open_task("B"), company.open_task("E")
    company.submit(answered, "OPINION")

    company.opc("project", "delete", "demo", "--yes")
    company.runengine()

    for task in (answered, unanswered):
        assert "no longer has this work" in company.wait_for_status(task, "cancelled")["status_reason"]
    company.python(
        f"from shadow_tasks.audit.erasing import erase_task; erase_task(actor=None, task_id={answered['id']!r})"
    )
    assert not (company.home / "projects/demo").exists()


def test_either_database_restored_from_before_the_answer(company, tmp_path):
    company.launch_with_exec()
    task = company.open_task("B")
    engine_data, shadow_data = company.home / "projects/demo/tasks.db", company.data / "shadow.db"
    copy_database(engine_data, tmp_path / "engine-before.db")
    copy_database(shadow_data, tmp_path / "shadow-before.db")
    host = company.runengine()
    company.submit(task, "FIRST-OPINION")
    company.wait_for_output(host, "has stopped")
    stop(host)

    copy_database(tmp_path / "engine-before.db", engine_data)
    assert "Was the engine's data restored?" in company.doctor().stdout
    host = company.runengine()
    company.wait_for_output(host, "has stopped")
    company.wait_for_delivery()
    assert company.item("B")["deliverable_summary"].endswith("FIRST-OPINION")
    assert company.actions(task)[-3:] == ["resumed", "offered_again", "resumed"]
    stop(host)

    stop(company.server)
    copy_database(tmp_path / "shadow-before.db", shadow_data)
    company.serve(port=company.port)
    company.submit(task, "No.", outcome="decline")
    company.runengine()
    assert "had already taken another answer" in company.wait_for_status(task, "cancelled")["status_reason"]
    assert company.actions(task)[-2:] == ["submitted", "bypassed"]


def test_work_parked_by_the_first_release_resumes(company, tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE_1_0], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(tmp_path / "release", filter="data")
    today, company.env["PYTHONPATH"] = company.env["PYTHONPATH"], str(tmp_path / "release")
    company.llm.plans["boss"] = [*org.short_plan(), org.item("F", "legal", after="C")]
    company.launch_with_exec()
    company.exec("Review ITEM<T>.", "--agent", "shadow", "--project", "other")
    assert sorted(key.partition("/")[0] for (key,) in company.sql("SELECT key FROM shadow_tasks_task")) == [
        "demo",
        "other",
    ]
    shutil.rmtree(tmp_path / "release")

    company.env["PYTHONPATH"] = today
    company.runengine()

    for key in "BTF":
        company.submit(task := company.open_task(key), f"OPINION-{key}")
        company.wait_for_status(task, "resumed")
    company.wait_for_delivery()
    assert "OPINION-B" in company.llm.prompts_of("writer")
    assert [task["round"] for task in company.tasks()] == [1, 1, 1]
    assert not company.llm.calls_as("legal") + company.llm.calls_as("assistant")
    company.manage("audit", "verify")
