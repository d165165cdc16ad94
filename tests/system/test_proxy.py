"""The deployment page's nginx block, as printed, with TLS."""

import json
import re
import socket
import ssl
from contextlib import suppress

import httpx
import pytest
from websockets.sync.client import connect

from tests.support.install import PASSWORD, ROOT, wait_for

pytestmark = pytest.mark.services


def test_pages_sockets_and_uploads_work_behind_nginx(install):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    public, folder = f"https://127.0.0.1:{port}", install.folder
    install.env["SHADOW_PUBLIC_URL"] = public
    install.adduser("root", "--admin")
    assert "no issues" in install.manage("check", "--deploy", "--fail-level", "WARNING").stdout
    install.serve()

    install.run(
        *["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "key.pem", "-out", "certificate.pem"],
        *["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
    )
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8"), re.S)[1]
    block = block.replace("443", f"127.0.0.1:{port}").replace(":8800;", f":{install.port};")
    scratch = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} "
        f"http {{ access_log off; {scratch} {block.replace('/etc/ssl/shadow', str(folder))} }}"
    )
    nginx = install.start("nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr")
    trust = ssl.create_default_context(cafile=folder / "certificate.pem")

    with httpx.Client(base_url=public, verify=trust, trust_env=False, timeout=60) as browser:

        def login_page():
            assert nginx.poll() is None, nginx.output()
            with suppress(httpx.TransportError):
                return browser.get("/admin/login/")

        page = wait_for(login_page)
        assert "Secure" in page.headers["Set-Cookie"]
        assert "max-age" in page.headers["Strict-Transport-Security"]
        person = {"username": "root", "password": PASSWORD}
        form = person | {"csrfmiddlewaretoken": browser.cookies["shadow_csrf"]}
        assert browser.post("/admin/login/", data=form, headers={"Origin": public}).status_code == 302
        assert browser.get("/admin/").status_code == 200
        assert browser.get(f"{install.url}/admin/").headers["Location"] == f"{public}/admin/"

        browser.post("/api/v1/auth/login", json=person | {"password": "wrong"}, headers={"X-Forwarded-For": "forged"})
        assert install.sql("SELECT address FROM shadow_tasks_signinfailure") == [("127.0.0.1",)]

        token = browser.post("/api/v1/auth/login", json=person).json()["access_token"]
        browser.headers["Authorization"] = f"Bearer {token}"
        with connect(f"wss://127.0.0.1:{port}/ws/v1/queue", ssl=trust, origin=public, proxy=None) as feed:
            feed.send(json.dumps({"type": "authenticate", "token": token}))
            feed.recv(30)
            task = browser.post("/api/v1/tasks", json={"title": "Sign", "assigned_role": "legal"}).json()["id"]
            wait_for(lambda: task in feed.recv(30))

        browser.post(f"/api/v1/tasks/{task}/claim")
        refused = browser.post(f"/api/v1/tasks/{task}/submit", files={"files": ("a", b"x" * 60 * 2**20)})
        assert (refused.status_code, "50 MB" in refused.text) == (413, True)
        assert browser.post(f"/api/v1/tasks/{task}/submit", files={"files": ("a", b"x" * 50 * 2**20)}).is_success
