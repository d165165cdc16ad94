import re
import sys

from tests.support.install import ROOT, wait_for


def test_the_unattended_story_parks_waits_and_resumes(install):
    story = install.run(sys.executable, str(ROOT / "tests" / "mock_openopc_engine.py")).stdout
    steps = [
        "parked for legal_counsel",
        "round 1: request_changes",
        "terms: sent back",
        "[scripted contractor] Sign off the subscription terms, round 2: approve",
        "[scripted counsel]",
        "Publish the terms: done",
        "Who signed what",
        "is complete",
    ]
    positions = [story.index(step) for step in steps]
    assert positions == sorted(positions)


def test_the_demo_stops_at_a_refusal_and_leaves_nothing_behind(install, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    install.env |= {"TMPDIR": str(scratch), "SHADOW_DATABASE_URL": "postgres://127.0.0.1:1/must-not-be-used"}
    install.serve("--demo")
    client = install.client("contractor", wait_for(lambda: re.search(r"Password +(\S+)", install.server.output()))[1])
    [task] = wait_for(lambda: client.get("/tasks", params={"role": "legal_counsel"}).json())
    client.post(f"/tasks/{task['id']}/claim")
    client.post(f"/tasks/{task['id']}/submit", json={"outcome": "reject", "deliverable_text": "No."})
    wait_for(lambda: "Publish the terms: does not run" in install.server.output())
    install.server.terminate()
    assert install.server.wait(30) == 0
    assert not install.data.exists()
    assert list(scratch.iterdir()) == []
