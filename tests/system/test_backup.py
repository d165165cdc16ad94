import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import services
from tests.support.install import Install, wait_for


def sign_off(api, number):
    path = "/tasks/" + api.post("/tasks", json={"title": f"合同 {number}", "assigned_role": "legal"}).json()["id"]
    api.post(f"{path}/claim")
    files = {"files": ("a.txt", b"file %d" % number)}
    api.post(f"{path}/submit", data={"deliverable_text": f"Yes {number}"}, files=files).raise_for_status()
    return api.get(path).json()


def assert_opens_whole(install, tasks):
    install.manage("audit", "verify")
    install.serve()
    api = install.client("root")
    for number, task in enumerate(tasks):
        assert api.get(f"/tasks/{task['id']}").json() == task
        assert api.get(install.url + task["artifacts"][0]["download_url"]).content == b"file %d" % number
    assert tasks[0]["id"] in [row["id"] for row in api.get("/tasks", params={"q": "合同 0", "limit": 200}).json()]
    install.adduser("newcomer", "--role", "legal")
    sign_off(install.client("root"), 10**6)
    install.manage("audit", "verify")


def test_a_backup_taken_while_serving_restores_whole(install, tmp_path):
    install.adduser("root", "--admin", "--role", "legal")
    install.serve()
    api, backup, done, tasks = install.client("root"), tmp_path / "backup", threading.Event(), []

    def keep_working():
        while not done.wait(0.02):
            tasks.append(sign_off(api, len(tasks)))

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(keep_working)
        try:
            wait_for(lambda: len(tasks) >= 3)
            before = list(tasks)
            install.manage("backup", str(backup))
        finally:
            done.set()
        working.result()
    assert len(tasks) > len(before)
    assert "already exists" in install.manage("backup", str(backup), check=False).stderr
    assert "already has accounts" in install.manage("restore", str(backup), check=False).stderr

    with Install(tmp_path / "restored") as restored:
        restored.manage("restore", str(backup))
        assert_opens_whole(restored, before)


def test_a_backup_says_what_it_could_not_do(local_install, tmp_path):
    site, backup = local_install, tmp_path / "backup"
    assert "no install at" in site.manage("backup", str(backup), check=False).stderr
    assert not site.data.exists()

    site.adduser("root", "--admin")
    site.serve()
    api = site.client("root")
    damaged, _ = (sign_off(api, number) for number in range(2))
    (site.data / "shadow_uploads" / damaged["artifacts"][0]["storage_path"]).write_bytes(b"damaged")
    partial = site.manage("backup", str(backup), check=False)
    assert partial.returncode == 1
    assert "2 tasks and 1 files" in partial.stderr
    assert f"'a.txt' of task {damaged['id']}" in partial.stderr

    with closing(sqlite3.connect(backup / "shadow.db")) as database, database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)
        database.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('shadow_tasks', '9999', '2030-01-01')"
        )
    with Install(tmp_path / "older") as older:
        assert "newer version" in older.manage("restore", str(backup), check=False).stderr


@pytest.mark.services
def test_an_install_moves_to_postgres_and_s3_with_its_chain(local_install, tmp_path):
    local_install.adduser("root", "--admin", "--role", "legal")
    local_install.serve()
    api = local_install.client("root")
    tasks = [sign_off(api, number) for number in range(3)]
    local_install.server.kill()
    local_install.manage("backup", str(tmp_path / "backup"))
    with Install(tmp_path / "moved", **services.new_shared_settings()) as moved:
        moved.manage("restore", str(tmp_path / "backup"))
        chain = "SELECT id, hash FROM shadow_tasks_auditentry ORDER BY id"
        assert moved.sql(chain) == local_install.sql(chain)
        assert moved.stored_files() == local_install.stored_files()
        assert_opens_whole(moved, tasks)
