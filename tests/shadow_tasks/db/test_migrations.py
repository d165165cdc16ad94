"""Data migrations, on rows that are put back as they were before them."""

from importlib import import_module
from types import SimpleNamespace

from django.db import connection
from django.db.migrations.loader import MigrationLoader

from shadow_tasks.models import Task
from tests.support import cast


def test_earlier_tasks_gain_their_run_and_open_reviews_bar_their_author(lawyer, colleague):
    own = [cast.written_by(colleague, direct=False), cast.written_by(lawyer)]
    tasks = {
        "open": cast.parked(kind="review", ancestors=own, engine_ref={"run_id": "run-1"}),
        "answered": cast.parked(kind="review", ancestors=own),
        "work": cast.parked(ancestors=own, engine_ref={"run_id": "2"}),
        "reworked": cast.parked(key="k", kind="review", ancestors=own),
    }
    cast.answered(tasks["answered"], colleague, outcome="approve")
    cast.parked(key="k", turn="2", kind="review", ancestors=[cast.written_by(colleague)])
    Task.objects.update(run_id="", recused="")

    name = "0005_runs_and_recusals"
    apps = MigrationLoader(connection).project_state(("shadow_tasks", name)).apps
    import_module(f"shadow_tasks.migrations.{name}").fill(apps, SimpleNamespace(connection=connection))

    found = {case: Task.objects.values_list("run_id", "recused").get(id=task.id) for case, task in tasks.items()}
    assert found == {
        "open": ("run-1", lawyer.id),
        "answered": ("", ""),
        "work": ("2", ""),
        "reworked": ("", colleague.id),
    }
