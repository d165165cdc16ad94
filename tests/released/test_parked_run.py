"""`1.0-parked` is a backup that release 1.0 made of a run on the real engine, with one task answered and one waiting.

The simulated engine stands in for that run here. tests/engine/test_moved_runs.py makes the upgrade on the real one.
"""

from dataclasses import replace
from pathlib import Path

from django.core.management import call_command

from opc_bridge.simulated.demo import step
from opc_bridge.simulated.records import Run
from shadow_tasks.audit.verify import problems
from shadow_tasks.models import Account, Task
from shadow_tasks.signoffs.plan import Stage
from tests.support import cast, simulation
from tests.support.install import wait_for

RUN = "3d48db2d-6870-4fa4-af22-093864dcbd82"
ANSWERED, WAITING = "63d8ce7c-d9b2-4869-a1cc-10949c07c148", "d8d9da42-42db-445b-873c-bed3cdce6d29"


def test_a_run_parked_by_the_first_release_resumes_in_another_folder(committed_db, tmp_path, monkeypatch):
    call_command("restore", Path(__file__).with_name("1.0-parked"))
    parked = [replace(step(item, "legal", "Sign"), stage=Stage.PARKED, turn="0.0") for item in (ANSWERED, WAITING)]
    run = Run(
        RUN,
        "Launch.",
        {item.id: item for item in [*parked, step("C", "writer", "Publish", ANSWERED, WAITING, says=".")]},
    )

    with simulation.running(tmp_path / "home", monkeypatch) as engine:
        engine.records.runs[RUN] = run
        wait_for(lambda: run.items[ANSWERED].stage == Stage.APPROVED)
        cast.answered(Task.objects.get(title="ITEM<B>"), Account.objects.get(username="lena"), "AFTER-THE-UPGRADE")
        wait_for(lambda: run.items["C"].stage == Stage.APPROVED)
        wait_for(lambda: not Task.objects.exclude(status="resumed").exists())

    assert run.items[ANSWERED].output.endswith("ANSWERED-BEFORE-THE-UPGRADE")
    assert run.items[WAITING].output.endswith("AFTER-THE-UPGRADE")
    assert [file.read_bytes() for file in tmp_path.glob("home/**/terms.md")] == [b"Signed terms."]
    assert list(Task.objects.values_list("round", flat=True)) == [1, 1]
    assert list(problems()) == []
