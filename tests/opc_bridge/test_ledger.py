"""The bridge against the real shadow database, and a table that stands for the engine's."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from opc_bridge.contract import EngineRef, Question, WorkItem, item_key
from opc_bridge.openopc import items
from opc_bridge.tasks import calls as ledger
from opc_bridge.tasks.replies import LONGEST_INLINE_TEXT
from opc_bridge.tasks.upstream_files import shareable
from shadow_tasks.models import Task
from shadow_tasks.tasks import ending
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.rounds import current_round
from tests.support import cast

pytestmark = pytest.mark.django_db

HOME = "/engine"


@pytest.fixture
def ref(tmp_path):
    database = str(tmp_path / "tasks.db")
    with closing(sqlite3.connect(database)) as db:
        db.execute("CREATE TABLE delegation_work_items (work_item_id PRIMARY KEY, phase, blocked_reason, metadata)")
    (tmp_path / "workspace").mkdir()
    return EngineRef(
        item_key(database, "b"), database, "demo", "s", "t", "legal", str(tmp_path / "workspace"), "b", "r"
    )


def engine_writes(ref, phase, taken_turn=None):
    mark = items.receipt("b", taken_turn, {}) if taken_turn else items.new_mark("b")
    with closing(sqlite3.connect(ref.database)) as db, db:
        db.execute("REPLACE INTO delegation_work_items VALUES ('b', ?, '', ?)", (phase, json.dumps(mark)))
    ledger.check_item(ref.key)


def park(ref, turn="0.0", taken_turn="", **more):
    item = WorkItem(ref.item_id, "Sign off", turn=turn, taken_turn=taken_turn)
    [parked] = ledger.park_all([Question(ref, HOME, item, "work", "", "Read it.", **more)])
    return Task.objects.get(id=parked.task_id)


def state(task):
    task.refresh_from_db()
    return task.status, task.ending, task.engine_due


@pytest.mark.parametrize(
    "phase, taken_turn, expected",
    [
        ("running", None, ("submitted", "", True)),
        ("awaiting_manager_review", "0.0", ("resumed", "", False)),
        ("failed", "0.0", ("resumed", "", False)),
        ("cancelled", None, ("cancelled", "withdrawn", False)),
        ("awaiting_manager_review", None, ("cancelled", "bypassed", False)),
        ("approved", None, ("cancelled", "bypassed", False)),
    ],
)
def test_only_the_engines_receipt_counts_as_taking_an_answer(ref, lawyer, phase, taken_turn, expected):
    task = park(ref)
    cast.answered(task, lawyer)
    engine_writes(ref, phase, taken_turn)
    assert state(task) == expected


def test_an_unreadable_engine_database_withdraws_nothing(ref):
    task = park(replace(ref, database=f"{ref.database}.moved"))
    with pytest.raises(sqlite3.OperationalError):
        ledger.check_item(ref.key)
    assert state(task) == ("pending", "", False)


def test_an_earlier_turns_answer_is_never_the_reply_to_a_later_one(ref, lawyer):
    cast.answered(park(ref), lawyer, "First draft.")
    assert ledger.reply_to(ref, "0.0").text.endswith("First draft.")

    task = park(ref, "1.0", taken_turn="0.0", feedback="Again.")

    assert (task.status, task.round) == ("rework_requested", 2)
    assert ledger.reply_to(ref, "1.0") is None
    assert ledger.reply_to(ref, "0.0") is None
    assert ledger.outbox(HOME) == []


def test_work_that_the_engine_dropped_and_asks_for_again_is_offered_again(ref):
    park(ref)
    engine_writes(ref, "cancelled")
    assert state(park(ref)) == ("pending", "", False)


def test_a_staff_decision_stands_when_the_engine_asks_again(ref, staff):
    task = park(ref)
    ending.cancel(actor=staff, task_id=task.id, reason="Called off.")

    assert state(park(ref)) == ("cancelled", "cancelled", True)
    assert [waiting.task_id for waiting in ledger.outbox(HOME)] == [task.id]
    assert ledger.outbox("/another/engine") == []
    assert ledger.reply_to(ref, "0.0").outcome == "cancelled"


def test_a_waived_sign_off_reaches_the_next_holder_as_nobodys_answer(ref, staff):
    ending.waive(actor=staff, task_id=park(ref).id, reason="No time.")
    waived = WorkItem("b", "Sign off", "legal", "approved", is_shadow=True, taken_turn="0.0", output="Waived.")

    task = park(replace(ref, key="next", item_id="c"), ancestors=[waived])

    assert [output.author_kind for output in ancestor_outputs(current_round(task))] == ["nobody"]


def test_files_of_any_name_and_all_of_a_long_text_land_in_the_workspace(ref, machine, tmp_path):
    names = ["../../escape.txt", "same.txt", "same.txt", "submission.md", "合同" * 120 + ".pdf"]
    uploads = [cast.upload(name, str(number).encode()) for number, name in enumerate(names)]
    text = "x" * LONGEST_INLINE_TEXT + "THE-END"
    cast.answered(park(ref), machine, text, files=uploads, provenance={"model": "llama3"})

    for _ in range(2):  # As after a crash.
        reply = ledger.reply_to(ref, "0.0")
        assert [file.read_text() for file in reply.files] == [text, "0", "1", "2", "3", "4"]
    assert {file.parent.parent for file in reply.files} == {tmp_path / "workspace" / "shadow"}
    assert "Delivered by machine (a machine, model llama3) in role legal." in reply.text
    assert reply.text.endswith(f"Read the rest in {reply.files[0]}")


def test_files_are_not_written_through_a_link_that_leaves_the_workspace(ref, lawyer, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "workspace" / "shadow").symlink_to(tmp_path / "outside")
    cast.answered(park(ref), lawyer)
    with pytest.raises(OSError, match="leads out of the workspace"):
        ledger.reply_to(ref, "0.0")
    assert not list((tmp_path / "outside").iterdir())


def test_only_ordinary_files_inside_the_workspace_are_shared(tmp_path):
    workspace = tmp_path / "workspace"
    for name in ("secret.txt", "workspace/a/plan.md", "workspace/.env", "workspace/shadow/1/theirs.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text")
    (workspace / "link.txt").symlink_to(tmp_path / "secret.txt")
    (workspace / "loop.txt").symlink_to(workspace / "loop.txt")
    refused = ["../secret.txt", str(tmp_path / "secret.txt"), "link.txt", "loop.txt", ".env", "shadow/1/theirs.md"]
    nonsense = ["", "a", "missing.md", "nul\0.txt", "x" * 5000]

    names = [*refused, *nonsense, "a/plan.md", str(workspace / "a/plan.md")]
    assert shareable(names, workspace) == [workspace / "a/plan.md"]


def test_warming_up_leaves_nothing_behind():
    before = ledger.head()
    ledger.warm_up()
    assert (Task.objects.count(), ledger.head()) == (0, before)
