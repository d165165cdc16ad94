"""A locked database, a full disk and broken storage: a clear error, nothing half written, and a true /health."""

import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest

from tests.support.install import PASSWORD, wait_for

FILE = {"files": ("opinion.txt", b"x" * 5000)}


@pytest.fixture
def site(local_install):
    site = local_install
    site.env |= {"SHADOW_LOCK_TIMEOUT_SECONDS": "2", "SHADOW_METRICS_TOKEN": "scraper-secret"}
    site.adduser("root", "--admin")
    site.serve()
    site.api = site.client("root")
    site.task = site.api.post("/tasks", json={"title": "Sign", "assigned_role": "legal"}).json()["id"]
    site.api.post(f"/tasks/{site.task}/claim").raise_for_status()
    site.submit = lambda **body: site.api.post(f"/tasks/{site.task}/submit", data={"deliverable_text": "Yes"}, **body)
    return site


def unhealthy(site):
    return wait_for(lambda: (health := site.api.get("/health")).status_code == 503 and health.json())


def assert_untouched_and_then_recovers(site):
    assert site.sql("SELECT status FROM shadow_tasks_task") == [("claimed",)]
    assert site.sql("SELECT COUNT(*) FROM shadow_tasks_submission") == [(0,)]
    wait_for(lambda: site.api.get("/health").is_success)
    assert site.submit(files=FILE).json()["status"] == "completed"
    assert len(site.stored_files()) == 1
    site.manage("audit", "verify")


def test_reads_go_on_while_many_uploads_wait_for_a_lock(site):
    site.env["SHADOW_LOCK_TIMEOUT_SECONDS"] = "600"
    site.server.kill()
    site.server.wait()
    site.serve(port=site.port)
    with ThreadPoolExecutor(24) as crowd, closing(sqlite3.connect(site.data / "shadow.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        waiting = [crowd.submit(site.submit, files=FILE) for _ in range(24)]
        wait_for(lambda: any(submit.done() for submit in waiting), 50)
        assert site.api.get(f"/tasks/{site.task}").json()["status"] == "claimed"
    assert {submit.result().status_code for submit in waiting} == {200, 503}
    assert len(site.stored_files()) == 1


def test_a_locked_database(site):
    with (
        closing(sqlite3.connect(site.data / "shadow.db", isolation_level=None)) as other,
        ThreadPoolExecutor(20) as crowd,
    ):
        other.execute("BEGIN IMMEDIATE")
        waiting = [crowd.submit(site.submit) for _ in range(20)]
        assert site.api.get(f"/tasks/{site.task}").is_success
        answers = [submit.result() for submit in waiting]
        assert {(answer.status_code, "locked" in answer.json()["detail"]) for answer in answers} == {(503, True)}
        assert unhealthy(site)["db"].startswith("error")
    assert_untouched_and_then_recovers(site)


@pytest.mark.skipif(sys.platform != "linux", reason="limiting another process's writes needs Linux")
def test_a_disk_that_takes_no_more(site):
    server = psutil.Process(site.server.pid)
    usual = server.rlimit(psutil.RLIMIT_FSIZE)
    server.rlimit(psutil.RLIMIT_FSIZE, (4096, usual[1]))
    for body in ({}, {"files": FILE}, {"files": {"files": ("big", b"x" * 300_000)}}):
        refused = site.submit(**body)
        assert (refused.status_code, refused.json()["code"] in ("database", "storage")) == (503, True)
    assert "disk" in unhealthy(site)["db"]
    server.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert_untouched_and_then_recovers(site)


def test_storage_that_is_down(site):
    (blocker := site.data / "shadow_uploads").write_text("a file where the folder belongs")
    refused = site.submit(files=FILE)
    assert (refused.status_code, refused.json()["code"]) == (503, "storage")
    health = unhealthy(site)
    assert (health["db"], health["storage"][:5]) == ("connected", "error")
    blocker.unlink()
    assert_untouched_and_then_recovers(site)


def test_metrics_need_their_own_token_and_logs_hold_no_secret(site):
    assert site.api.get(f"{site.url}/metrics").status_code == 401
    metrics = site.api.get(f"{site.url}/metrics", headers={"Authorization": "Bearer scraper-secret"}).text
    assert 'shadow_tasks{role="legal",status="claimed"} 1.0' in metrics
    assert 'shadow_request_seconds_count{route="api/v1/tasks",status="201"} 1.0' in metrics

    site.api.post("/auth/login", json={"username": PASSWORD, "password": PASSWORD})
    site.api.get(f"{site.url}/setup?token=scraper-secret")
    site.sql("ALTER TABLE shadow_tasks_signinfailure RENAME TO broken")
    assert site.api.post("/auth/login", json={"username": "root", "password": PASSWORD}).is_server_error
    log = site.server.output()
    assert "/api/v1/auth/login" in log
    secrets = [
        PASSWORD,
        "scraper-secret",
        site.api.headers["Authorization"][7:],
        (site.data / "shadow.secret").read_text(),
    ]
    assert not [secret for secret in secrets if secret in log + metrics]


def test_chinese_works_where_the_locale_is_ascii(install):
    install.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    (install.folder / ".env").write_text("# 设置\nSHADOW_LEASE_SECONDS=40\n", encoding="utf-8")
    assert "PYTHONUTF8" in install.manage("adduser", "张伟", "--password-stdin", stdin=PASSWORD, check=False).stderr
    install.manage("adduser", "root", "--admin", "--password-stdin", stdin="一个很长很长的口令\n")
    install.serve()
    api = install.client("root", "一个很长很长的口令")
    path = "/tasks/" + api.post("/tasks", json={"title": "审核合同 📄", "assigned_role": "法务"}).json()["id"]
    api.post(f"{path}/claim")
    api.post(f"{path}/submit", data={"deliverable_text": "同意"}, files={"files": ("意见 📄.txt", "正文".encode())})
    task = api.get(path).json()
    assert (task["deliverable_text"], task["artifacts"][0]["original_filename"]) == ("同意", "意见 📄.txt")
    assert api.get(install.url + task["artifacts"][0]["download_url"]).content.decode() == "正文"
    assert "法务" in install.manage("audit", "export").stdout


def test_a_runaway_client_is_slowed_and_others_are_not(install):
    install.env["SHADOW_REQUESTS_PER_MINUTE"] = "5"
    for name in ("runaway", "other"):
        install.adduser(name)
    install.serve()
    runaway, other = install.client("runaway"), install.client("other")
    refusals = [answer for answer in [runaway.get("/tasks") for _ in range(11)] if answer.status_code == 429]
    assert "5 requests a minute" in refusals[0].json()["detail"]
    assert other.get("/tasks").is_success
