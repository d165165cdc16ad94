"""The bridge against the real shadow database, and tables that stand for the engine's."""

import shutil
from dataclasses import replace
from datetime import datetime, timezone
from types import SimpleNamespace

import pytest

from opc_bridge.contract import EngineRef, Question, Receipt, RunPlan, WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.records import OpenOpcRecords
from opc_bridge.tasks import outbox, parking, presence
from opc_bridge.tasks.catching_up import catch_up
from opc_bridge.tasks.replies import LONGEST_INLINE_TEXT, reply_to
from opc_bridge.tasks.runs import read_run
from opc_bridge.tasks.workspace import shareable
from shadow_tasks import audit
from shadow_tasks.audit.erasing import erase_task
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Role, Task
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.tasks import claims, ending
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.rounds import current_round
from tests.support import cast, engine_tables

pytestmark = pytest.mark.django_db

REF = EngineRef("t", "s", "legal", "b", "r")


class Engine:
    def __init__(self, folder):
        self.home, self.workspace = folder / "home", folder / "workspace"
        self.workspace.mkdir()
        engine_tables.write_item(self.database, REF)

    @property
    def database(self):
        return self.home / "projects/demo/tasks.db"

    def question(self, turn="0.0", receipt=None, ref=REF, brief="Read it.", ancestors=(), **more):
        after = tuple(one.id for one in ancestors)
        item = WorkItem(ref.item_id, "Sign off", depends_on=after, turn=turn, receipt=receipt, assignment=brief)
        return Question(ref, str(self.home), "demo", self.workspace, item, "work", **more)

    def parks(self, *details, ancestors=(), **more):
        question = self.question(*details, ancestors=ancestors, **more)
        plan = RunPlan("demo", self.workspace, "", {one.id: one for one in (*ancestors, question.item)})
        [parked] = parking.park_all([(question, read_run(SimpleNamespace(plan_of=lambda _: plan), question.ref))])
        return Task.objects.get(id=parked.task_id)

    def reply(self, turn="0.0"):
        return reply_to(self.question(turn))

    def writes(self, phase, receipt=None):
        engine_tables.write_item(self.database, REF, phase, receipt)
        outbox.check(REF.run_id, REF.item_id, OpenOpcRecords(self.home).states_of)

    def is_swept(self):
        records = OpenOpcRecords(self.home)
        return catch_up(records, records.survey())


@pytest.fixture
def engine(tmp_path):
    return Engine(tmp_path)


def state(task):
    task.refresh_from_db()
    return task.status, task.ending, task.engine_due


@pytest.mark.parametrize(
    "phase, answer, expected",
    [
        ("running", None, ("submitted", "", True)),
        ("awaiting_manager_review", "ours", ("resumed", "", False)),
        ("failed", "ours", ("resumed", "", False)),
        ("approved", "", ("resumed", "", False)),  # As release 1.0 wrote it.
        ("approved", "another", ("cancelled", "bypassed", False)),
        ("cancelled", None, ("cancelled", "withdrawn", False)),
        ("awaiting_manager_review", None, ("cancelled", "bypassed", False)),
        ("approved", None, ("cancelled", "bypassed", False)),
    ],
)
def test_only_a_receipt_for_this_answer_counts_as_taking_it(engine, lawyer, phase, answer, expected):
    task = engine.parks()
    submission = cast.answered(task, lawyer)
    engine.writes(phase, None if answer is None else Receipt("0.0", submission.id if answer == "ours" else answer))
    assert state(task) == expected


@pytest.mark.parametrize("receipt", [None, Receipt("0.0", "another")])
def test_work_that_went_ahead_though_staff_cancelled_it_raises_the_alarm(engine, staff, receipt):
    task = ending.cancel(actor=staff, task_id=engine.parks().id, reason="Called off.")
    engine.writes("approved", receipt)
    assert state(task) == ("cancelled", "bypassed", False)


def test_another_answer_is_not_shown_to_the_next_holder_as_the_one_that_the_engine_took(engine, lawyer):
    cast.answered(engine.parks(), lawyer, "No.", outcome="decline")
    taken = WorkItem("b", "Sign off", "legal", Stage.APPROVED, is_shadow=True, receipt=Receipt("0.0", "another"))

    task = engine.parks(ref=replace(REF, item_id="c"), ancestors=[taken])

    assert [output.submission for output in ancestor_outputs(current_round(task))] == [None]


def test_an_engine_database_that_cannot_be_read_withdraws_nothing_and_is_reported(engine):
    task = engine.parks()
    engine_tables.run_sql(engine.database, "ALTER TABLE delegation_work_items RENAME COLUMN phase TO state")

    engine.is_swept()

    assert "no such column" in OpenOpcRecords(engine.home).survey().problems[0]
    with pytest.raises(OSError, match="Cannot read"):
        outbox.check(REF.run_id, REF.item_id, OpenOpcRecords(engine.home).states_of)
    assert state(task) == ("pending", "", False)


def test_a_home_that_is_moved_from_under_its_host_withdraws_nothing(engine, tmp_path):
    task = engine.parks()
    engine.home.rename(tmp_path / "moved")
    with pytest.raises(OSError, match="no longer there"):
        engine.is_swept()
    assert state(task) == ("pending", "", False)


def test_a_task_follows_its_item_to_another_project_and_another_home(engine, lawyer, tmp_path):
    cast.answered(task := engine.parks(), lawyer)
    engine_tables.run_sql(engine.database, "UPDATE tasks SET project_id = 'launch'")
    engine.database.parent.rename(engine.home / "projects/launch")
    engine.home = engine.home.rename(tmp_path / "moved")

    assert engine.is_swept() == []
    assert [waiting.task_id for waiting in outbox.due(str(engine.home))] == [task.id]
    assert OpenOpcRecords(engine.home).place_of(REF).database == engine.home / "projects/launch/tasks.db"


def test_a_copy_of_a_home_takes_no_task_from_the_original_while_that_is_in_use(engine, tmp_path):
    task, original = engine.parks(), str(engine.home)
    presence.report("ui", original, "opc ui", others=())
    engine.home = shutil.copytree(engine.home, tmp_path / "copy")

    assert engine.is_swept() == []
    assert [waiting.task_id for waiting in outbox.open_tasks(original)] == [task.id]


def test_a_copy_of_a_home_cannot_reopen_the_originals_task(engine, lawyer, tmp_path):
    submission = cast.answered(task := engine.parks(), lawyer)
    copy = shutil.copytree(engine.home, tmp_path / "copy")
    engine.writes("approved", Receipt("0.0", submission.id))
    presence.report("ui", str(engine.home), "opc ui", others=())
    engine.home = copy

    assert engine.is_swept() == []
    with pytest.raises(Conflict, match="a copy of the project"):
        engine.parks()
    assert state(task) == ("resumed", "", False)


@pytest.mark.parametrize("name", ["a-copy", "z-copy"])
def test_a_project_folder_copied_by_hand_is_not_taken_for_the_project(engine, lawyer, name):
    submission = cast.answered(task := engine.parks(), lawyer)
    shutil.copytree(engine.database.parent, engine.home / "projects" / name)

    engine.writes("approved", Receipt("0.0", submission.id))

    assert state(task) == ("resumed", "", False)
    assert engine.is_swept() == []


@pytest.mark.parametrize("answered", [True, False])
def test_a_new_round_opens_if_the_work_that_was_shown_has_changed(engine, lawyer, tmp_path, answered):
    def after(price):
        blank = dict.fromkeys(["title", "role_id", "parent_work_item_id", "summary", "metadata"], "")
        draft = SimpleNamespace(work_item_id="a", phase="approved", created_at=datetime.now(timezone.utc), **blank)
        draft.deliverable_summary = f"{price}, in {engine.workspace}/terms.md"
        return engine.parks(ancestors=[items.view(draft, str(engine.workspace))])

    task = after("10")
    if answered:
        cast.answered(task, lawyer)
    engine.workspace = tmp_path / "moved"
    assert after("10").round == 1

    assert current_round(after("9999")).feedback.startswith("The work that this builds on has changed")
    assert engine.reply() is None


def test_another_homes_task_is_left_alone(engine):
    other = cast.parked(key="z", engine_ref=replace(REF, item_id="z").to_json(), engine_home="/elsewhere")
    engine.is_swept()
    assert (*state(other), other.engine_home) == ("pending", "", False, "/elsewhere")


def test_a_deleted_projects_answered_task_is_withdrawn_and_can_be_erased(engine, lawyer):
    cast.answered(task := engine.parks(), lawyer)
    shutil.rmtree(engine.database.parent)

    engine.is_swept()

    assert state(task) == ("cancelled", "withdrawn", False)
    assert erase_task(actor=None, task_id=task.id).title != "Sign off"


@pytest.mark.parametrize("brief, status", [("Read it.", "submitted"), ("Read something else.", "pending")])
def test_a_restored_engine_gets_the_stored_answer_only_for_the_same_brief(engine, lawyer, brief, status):
    submission = cast.answered(engine.parks(), lawyer)
    engine.writes("approved", Receipt("0.0", submission.id))
    engine_tables.write_item(engine.database, REF)

    assert engine.is_swept() == [outbox.Waiting(REF, "0.0")]
    assert engine.parks(brief=brief).status == status


def test_an_answer_that_was_still_in_review_is_not_offered_when_its_project_comes_back(engine, lawyer):
    task = engine.parks()
    Role.objects.update(review_policy="all")
    cast.answered(task, lawyer)
    engine.writes("cancelled")

    assert state(engine.parks()) == ("pending", "", False)
    assert engine.reply() is None


def test_a_stored_ref_may_have_more_fields_or_fewer_and_one_without_ids_is_reported(engine, lawyer):
    cast.answered(task := engine.parks(), lawyer)
    stored = {"task_id": "t", "session": "s", "role": "legal", "item_id": "b", "added_later": "x"}
    Task.objects.update(engine_ref=stored)
    assert [waiting.ref.key for waiting in outbox.due(task.engine_home)] == ["b"]

    Task.objects.update(engine_ref={})
    assert outbox.due(task.engine_home) == []
    assert Task.objects.get().status_reason == outbox.NO_ITEM


def test_the_engine_and_the_next_holder_are_told_the_role_that_really_answered(engine):
    task, deputy = engine.parks(), cast.account("dana", "deputy")
    with writing():
        claims.return_to_queue(task, role_id="deputy")
    submission = cast.answered(task, deputy)

    assert "by dana (a person) in role deputy. Role legal did not answer" in engine.reply().text
    taken = WorkItem("b", "Sign off", "legal", Stage.APPROVED, is_shadow=True, receipt=Receipt("0.0", submission.id))
    after = engine.parks(ref=replace(REF, item_id="c"), ancestors=[taken])
    assert [output.upstream.role for output in ancestor_outputs(current_round(after))] == ["deputy"]


def test_an_earlier_turns_answer_is_never_the_reply_to_a_later_one(engine, lawyer):
    first = cast.answered(engine.parks(), lawyer, "First draft.")
    assert engine.reply("0.0").text.endswith("First draft.")

    task = engine.parks("1.0", Receipt("0.0", first.id), feedback="Again.")

    assert (task.status, task.round) == ("rework_requested", 2)
    assert engine.reply("1.0") is None
    assert engine.reply("0.0") is None
    assert outbox.due(str(engine.home)) == []


def test_work_that_the_engine_dropped_and_asks_for_again_is_offered_again(engine):
    engine.parks()
    engine.writes("cancelled")
    assert state(engine.parks()) == ("pending", "", False)


def test_a_staff_decision_stands_when_the_engine_asks_again(engine, staff):
    task = engine.parks()
    ending.cancel(actor=staff, task_id=task.id, reason="Called off.")

    assert state(engine.parks()) == ("cancelled", "cancelled", True)
    assert [waiting.task_id for waiting in outbox.due(str(engine.home))] == [task.id]
    assert outbox.due("/another/engine") == []
    assert engine.reply("0.0").outcome == "cancelled"


def test_a_waived_sign_off_reaches_the_next_holder_as_nobodys_answer(engine, staff):
    ending.waive(actor=staff, task_id=engine.parks().id, reason="No time.")
    waived = WorkItem("b", "Sign off", "legal", Stage.APPROVED, is_shadow=True, output="Waived.")

    task = engine.parks(ref=replace(REF, item_id="c"), ancestors=[waived])

    assert [output.author_kind for output in ancestor_outputs(current_round(task))] == ["nobody"]


def test_files_of_any_name_and_all_of_a_long_text_land_in_the_workspace(engine, machine, tmp_path):
    names = ["../../escape.txt", "same.txt", "same.txt", "submission.md", "合同" * 120 + ".pdf"]
    uploads = [cast.upload(name, str(number).encode()) for number, name in enumerate(names)]
    text = "x" * LONGEST_INLINE_TEXT + "THE-END"
    cast.answered(engine.parks(), machine, text, files=uploads, provenance={"model": "llama3"})

    for _ in range(2):  # As after a crash.
        reply = engine.reply("0.0")
        assert [file.read_text() for file in reply.files] == [text, "0", "1", "2", "3", "4"]
    assert {file.parent.parent for file in reply.files} == {tmp_path / "workspace" / "shadow"}
    assert "Delivered by machine (a machine, model llama3) in role legal." in reply.text
    assert reply.text.endswith(f"Read the rest in {reply.files[0]}")


def test_files_are_not_written_through_a_link_that_leaves_the_workspace(engine, lawyer, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "workspace" / "shadow").symlink_to(tmp_path / "outside")
    cast.answered(engine.parks(), lawyer)
    with pytest.raises(OSError, match="leads out of the workspace"):
        engine.reply("0.0")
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
    before = audit.head()
    parking.warm_up()
    assert (Task.objects.count(), audit.head()) == (0, before)
