"""Each folder here was written by a release, and must open whole in every later one. Never regenerate one."""

import json
import shutil
from pathlib import Path

import pytest

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/expected.json"))


def holds(now, then):
    """Later releases may add fields, and may not change or drop any."""
    if isinstance(then, dict):
        return isinstance(now, dict) and all(name in now and holds(now[name], then[name]) for name in then)
    if isinstance(then, list):
        return isinstance(now, list) and len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_opens_whole(install, release):
    expected = json.loads((release / "expected.json").read_text(encoding="utf-8"))
    install.manage("audit", "verify")
    assert install.sql("SELECT hash FROM shadow_tasks_auditentry WHERE id = ?", expected["head"][0]) == [
        (expected["head"][1],)
    ]
    install.serve()
    lawyer, root = install.client("lawyer"), install.client()
    root.headers["Authorization"] = f"Bearer {expected['token']}"
    for client, answers in ((root, expected["as_root"]), (lawyer, expected["as_lawyer"])):
        for path, answer in answers.items():
            assert holds(client.get(path).json(), answer), path
    for path, content in expected["files"].items():
        assert root.get(install.url + path).content.hex() == content

    [held] = lawyer.get("/tasks", params={"view": "mine"}).json()
    assert lawyer.post(f"/tasks/{held['id']}/submit", json={"deliverable_text": "Done"}).json()["status"] == "submitted"
    install.manage("audit", "verify")


def test_there_is_a_folder_for_the_first_release():
    assert "1.0" in [release.name for release in RELEASES]


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_data_folder_opens_in_place(local_install, release):
    shutil.copytree(release, local_install.data)
    assert_opens_whole(local_install, release)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_backup_restores(install, release):
    install.manage("restore", str(release))
    assert_opens_whole(install, release)
