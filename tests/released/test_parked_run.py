"""`1.0-parked` is a backup that release 1.0 made of a run on the real engine, with one task answered and one waiting.

The simulated engine stands in for that run here. tests/engine/test_moved_runs.py makes the upgrade on the real one.
"""

import sys
from pathlib import Path

from tests.support.install import BOOT, wait_for

ANSWERED, WAITING = "63d8ce7c-d9b2-4869-a1cc-10949c07c148", "d8d9da42-42db-445b-873c-bed3cdce6d29"
HOST_THE_RUN = f"""
import asyncio, dataclasses, pathlib
from opc_bridge.resume.service import ResumeService
from opc_bridge.simulated.demo import Run, SimulatedDriver, SimulatedRecords, Stage, say, step

parked = [step(item, "legal", "Sign", shadow=True) for item in ({ANSWERED!r}, {WAITING!r})]
items = [dataclasses.replace(item, stage=Stage.PARKED, turn="0.0") for item in parked]
items.append(step("C", "writer", "Publish", {ANSWERED!r}, {WAITING!r}))
run = Run("3d48db2d-6870-4fa4-af22-093864dcbd82", "Launch.", dict((item.id, item) for item in items))

SimulatedDriver.on_ai_turn = lambda self, run, clearance: say(clearance.decisions)

async def host():
    records = SimulatedRecords(pathlib.Path(".opc").resolve(), dict([(run.id, run)]))
    service = ResumeService(SimulatedDriver(records, say))
    await asyncio.Event().wait()

asyncio.run(host())
"""


def test_a_run_parked_by_the_first_release_resumes_in_another_folder(install):
    install.manage("restore", str(Path(__file__).with_name("1.0-parked")))
    (install.folder / ".opc").mkdir(exist_ok=True)
    host = install.start(sys.executable, "-c", BOOT + HOST_THE_RUN)
    install.serve()
    lena = install.client("lena")

    [task] = lena.get("/tasks", params={"status": "pending"}).json()
    lena.post(f"/tasks/{task['id']}/claim").raise_for_status()
    lena.post(f"/tasks/{task['id']}/submit", json={"deliverable_text": "AFTER-THE-UPGRADE"}).raise_for_status()

    wait_for(lambda: "The run is complete" in host.output())
    told = host.output().partition("What people decided")[2]
    assert all(answer in told for answer in ("ANSWERED-BEFORE-THE-UPGRADE", "AFTER-THE-UPGRADE"))
    assert [file.read_bytes() for file in install.folder.glob(".opc/workspaces/**/terms.md")] == [b"Signed terms."]
    wait_for(lambda: [(task["status"], task["round"]) for task in lena.get("/tasks").json()] == [("resumed", 1)] * 2)
    install.manage("audit", "verify")
