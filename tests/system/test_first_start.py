import os
import re
import socket
import stat

import httpx
import pytest

from tests.support.install import PASSWORD, SERVE, wait_for


def test_a_first_start_needs_no_settings_and_its_link_works_once(local_install):
    install = local_install
    assert install.serve().startswith("http://127.0.0.1:")
    link = wait_for(lambda: re.search(r"http://\S+/setup\?token=\S+", install.server.output()))[0]
    for name in ("shadow.secret", "shadow.db"):
        assert os.name != "posix" or stat.S_IMODE((install.data / name).stat().st_mode) == 0o600

    with httpx.Client(trust_env=False) as browser:
        assert browser.get(link[:-1]).status_code == 404
        browser.get(link).raise_for_status()
        form = {"username": "root", "csrfmiddlewaretoken": browser.cookies["shadow_csrf"]}
        assert "too short" in browser.post(link, data=form | {"password": "short"}).text
        created = browser.post(link, data=form | {"password": PASSWORD}, follow_redirects=True)
        assert (created.status_code, created.url.path) == (200, "/admin/")
        assert browser.get(link).status_code == 404
    assert install.sql("SELECT password FROM shadow_tasks_account")[0][0].startswith("bcrypt")

    client = install.client("root")
    install.server.terminate()
    assert install.server.wait(30) == 0
    install.serve(port=install.port)
    assert client.get("/auth/me").json()["is_admin"]
    assert "/setup" not in install.server.output()


def test_the_docs_load_from_this_server_alone_under_any_host_name(install):
    install.serve()
    with httpx.Client(base_url=install.url, headers={"Host": "office-pc.lan:8800"}, trust_env=False) as browser:
        addresses = re.findall(r'(?:src|href)="([^"]+)"', browser.get("/api/v1/docs").text)
        assert len(addresses) == 2
        assert all(address.startswith("/static/") and browser.get(address).is_success for address in addresses)
        assert "/api/v1/tasks/{task_id}/submit" in browser.get("/api/v1/schema").json()["paths"]
        assert browser.get("/admin/login/").is_success
        assert browser.get("/api/v1/tasks/").json()["code"] == "not_found"


def test_several_first_starts_at_once_migrate_once(install):
    starts = [install.start(*SERVE, "--port", "0") for _ in range(3)]
    wait_for(lambda: all("listening" in start.output() or start.poll() is not None for start in starts), 180)
    assert [start.poll() for start in starts] == [None] * 3


def test_a_busy_port_is_a_clear_error(install):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        failed = install.run(*SERVE, "--port", str(port), check=False)
    assert failed.returncode == 1
    assert f"Cannot listen on 127.0.0.1 port {port}" in failed.stderr
    assert "Traceback" not in failed.stderr


@pytest.mark.parametrize(
    ("dotenv", "words"),
    [
        (b"SHADOW_JWT_SECRET=short", "at least 32 characters"),
        (b"\xef\xbb\xbfSHADOW_MAX_FILE_SIZE_MB=ten\r\n", "SHADOW_MAX_FILE_SIZE_MB must be a whole number"),
        ("SHADOW_API_PORT=1".encode("utf-16"), "is not UTF-8"),
        ("SHADOW_API_PORT=1".encode("utf-16-le"), "is not UTF-8"),
        (b"SHADOW_DB_PATH=.env/shadow.db", "Cannot use the data in"),
        (rb'SHADOW_DB_PATH="D:\team\new.db"', "Remove the quotes from SHADOW_DB_PATH"),
        (b'# A note\nSHADOW_DATABASE_URL="postgres://x', "write SHADOW_DATABASE_URL as NAME=value"),
        (b"$env:SHADOW_API_PORT=1", "write SHADOW_API_PORT as NAME=value"),
        (b"set SHADOW_API_PORT=1", "write SHADOW_API_PORT as NAME=value"),
        (b"SHADOW_EMAIL_URL=smtp://me:pass/word@127.0.0.1:1", "write / as %2F"),
        (b"SHADOW_DATABASE_URL=mysql://x", "SHADOW_DATABASE_URL"),
        (b"SHADOW_PUBLIC_URL=shadow.example.com", "SHADOW_PUBLIC_URL"),
    ],
)
def test_a_bad_setting_is_named(local_install, dotenv, words):
    install = local_install
    (install.folder / ".env").write_bytes(dotenv)
    failed = install.run(*SERVE, "--port", "0", check=False)
    assert (failed.returncode, words in failed.stderr, "Traceback" in failed.stderr) == (1, True, False), failed.stderr


def test_a_flag_beats_the_environment_which_beats_a_dotenv_saved_on_windows(local_install):
    install = local_install
    (install.folder / ".env").write_bytes(
        '\ufeffSHADOW_DB_PATH="数据/file.db"\r\n# SHADOW_API_PORT 注释\r\nOTHER=${SHADOW_X}\r\n'.encode()
    )
    install.adduser("one")
    install.env["SHADOW_DB_PATH"] = "environment/file.db"
    install.adduser("one")
    install.serve("--db", "flag/file.db")
    assert {path.parent.name for path in install.folder.rglob("file.db")} == {"数据", "environment", "flag"}


def test_adduser_works_on_an_empty_folder_and_explains_its_refusals(install):
    install.manage("adduser", "node", "--role", "法务", "--machine", "--password-stdin", stdin=f"\ufeff{PASSWORD}\r\n")
    for arguments, words in [
        (["NODE", "--password-stdin"], "is taken"),
        (["two words", "--password-stdin"], "valid username"),
        (["robot", "--machine", "--admin", "--password-stdin"], "machine cannot be staff"),
        (["quiet"], "--password-stdin"),
    ]:
        assert words in install.manage("adduser", *arguments, stdin=PASSWORD, check=False).stderr
    install.serve()
    me = install.client("node").get("/auth/me").json()
    assert (me["kind"], me["roles"]) == ("machine", ["法务"])
