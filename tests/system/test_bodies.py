"""Large and slow bodies, against the real server."""

import hashlib
import json
import random
import socket

import psutil
import pytest

from tests.support.install import Install, wait_for

MB = 1024 * 1024


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("bodies")) as install:
        install.adduser("root", "--admin")
        install.serve()
        install.api = install.client("root")
        yield install


@pytest.fixture
def submit_path(site):
    task = site.api.post("/tasks", json={"title": "Send files", "assigned_role": "legal"}).json()
    site.api.post(f"/tasks/{task['id']}/claim").raise_for_status()
    return f"/tasks/{task['id']}/submit"


def answer_to(site, headers, body=b""):
    """The server's answer to a request whose body never ends."""
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as connection:
        connection.sendall(f"POST /api/v1/tasks/x/submit HTTP/1.1\r\nHost: x\r\n{headers}\r\n".encode() + body)
        head, _, content = connection.recv(65536).partition(b"\r\n\r\n")
    return int(head.split()[1]), json.loads(content)["detail"]


@pytest.mark.parametrize("chunked", [False, True])
@pytest.mark.parametrize(
    ("token", "size", "status", "words"),
    [(None, 2 * MB, 413, "1 MB"), ("wrong", 3 * MB, 401, "not valid"), ("good", 56 * MB, 413, "50 MB of files")],
)
def test_a_body_over_the_limit_is_refused_before_its_end(site, chunked, token, size, status, words):
    authorization = site.api.headers["Authorization"] if token == "good" else f"Bearer {token}"
    headers = f"Authorization: {authorization}\r\n" if token else ""
    if chunked:
        answer = answer_to(site, headers + "Transfer-Encoding: chunked\r\n", b"%x\r\n" % (size + 1) + b"x" * size)
    else:
        answer = answer_to(site, headers + f"Content-Length: {size}\r\nExpect: x\r\n")
    assert answer[0] == status
    assert words in answer[1]


def test_an_ordinary_client_reads_the_refusal_and_nothing_is_left(site, submit_path):
    before = site.stored_files()
    for size in (50 * MB + 1, 80 * MB):
        response = site.api.post(submit_path, files={"files": ("big.bin", b"x" * size)})
        assert (response.status_code, "50 MB" in response.json()["detail"]) == (413, True)
    assert site.stored_files() == before


def test_fifty_megabytes_go_up_and_come_back_and_stalled_downloads_block_nobody(site, submit_path):
    content = random.Random(1).randbytes(10 * MB)
    site.api.post(submit_path, files=[("files", (f"{n}.bin", content)) for n in range(5)]).raise_for_status()
    artifacts = site.api.get(submit_path.removesuffix("/submit")).json()["artifacts"]
    assert [artifact["sha256_hash"] for artifact in artifacts] == [hashlib.sha256(content).hexdigest()] * 5

    path, stalled = artifacts[0]["download_url"], []
    for _ in range(20):
        stalled.append(connection := socket.create_connection(("127.0.0.1", site.port), timeout=30))
        connection.sendall(
            f"GET {path} HTTP/1.1\r\nAuthorization: {site.api.headers['Authorization']}\r\n\r\n".encode()
        )
        assert connection.recv(12) == b"HTTP/1.1 200"
    assert site.api.get(site.url + path).content == content

    def open_downloads():
        return [file for file in psutil.Process(site.server.pid).open_files() if "shadow_uploads" in file.path]

    assert open_downloads()
    for connection in stalled:
        connection.close()
    wait_for(lambda: not open_downloads())
    assert "Traceback" not in site.server.output()


def test_head_sends_no_body_and_a_broken_header_is_a_400(site, submit_path):
    site.api.post(submit_path, files={"files": ("a.bin", b"x" * MB)}).raise_for_status()
    [file] = site.api.get(submit_path.removesuffix("/submit")).json()["artifacts"]
    for path in (file["download_url"], "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"):
        length = int(site.api.head(site.url + path).headers["Content-Length"])
        assert len(site.api.get(site.url + path).content) == length >= MB
    trail = [entry["action"] for entry in site.api.get(submit_path.replace("submit", "audit")).json()]
    assert trail.count("downloaded") == 1
    assert site.api.post(submit_path, headers={"Content-Type": "application/json; a*=x'y'%ff"}).status_code == 400


def test_a_chunked_upload_is_taken(site, submit_path):
    chunks = iter([b'{"deliverable_text": "', b"x" * 2 * MB, b'"}'])
    site.api.post(submit_path, content=chunks, headers={"Content-Type": "application/json"}).raise_for_status()
    assert len(site.api.get(submit_path.removesuffix("/submit")).json()["deliverable_text"]) == 2 * MB
