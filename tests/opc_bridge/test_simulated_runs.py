"""Parking, the outbox, resuming and sign-offs, end to end on the simulated engine."""

import asyncio
import copy
import threading

import pytest

from opc_bridge.contract import Letter, Receipt, RunState
from opc_bridge.resume import pacing, resumer
from opc_bridge.simulated.demo import step
from opc_bridge.simulated.records import Run
from opc_bridge.tasks import parking, replies
from shadow_tasks.audit.verify import problems
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, EngineHost, Note, Task
from shadow_tasks.signoffs.edits import SignOffRefusal
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.tasks import ending
from shadow_tasks.tasks.rounds import current_round
from tests.support import cast, simulation
from tests.support.install import wait_for


@pytest.fixture
def engine(committed_db, tmp_path, monkeypatch):
    with simulation.running(tmp_path / "home", monkeypatch) as engine:
        yield engine
    assert list(problems()) == []


def plan(name="", **more):
    """draft -> sign (shadow) -> publish."""
    steps = [
        step(f"draft{name}", "analyst", "Draft"),
        step(f"sign{name}", "legal", "Sign", f"draft{name}", shadow=True, assignment="Read it."),
        step(f"publish{name}", "writer", "Publish", f"sign{name}"),
    ]
    return Run(f"run{name}", "Launch.", {item.id: item for item in steps}, **more)


def task_when(key="sign", **fields):
    return wait_for(lambda: Task.objects.filter(key=key, **fields).first())


def actions(task):
    return list(AuditEntry.objects.filter(task_id=task.id).order_by("id").values_list("action", flat=True))


def wait_for_stage(run, item_id, stage):
    wait_for(lambda: run.items[item_id].stage == stage)


def test_a_run_parks_with_its_files_and_mail_and_resumes_after_rework(engine, lawyer):
    mail = {"legal": [Letter("1", "Mind the dates.")]}
    run = engine.launch(plan(files={"draft": {"a.csv": b"1"}}, rejections={"sign": ["Shorter."]}, mail=mail))
    task = task_when(status="pending")
    wait_for(lambda: task.attachments.exists() and Note.objects.filter(text="Mind the dates.").exists())

    cast.answered(task, lawyer, "FIRST")
    task = task_when(round=2)
    assert current_round(task).feedback == "Shorter."
    assert run.items["publish"].stage == Stage.WAITING
    second = cast.answered(task, lawyer, "SECOND")

    wait_for_stage(run, "publish", Stage.APPROVED)
    assert run.items["sign"].output.endswith("SECOND")
    assert run.items["sign"].receipt == Receipt("1", second.id)
    assert actions(task_when(status="resumed")).count("resumed") == 2


@pytest.mark.parametrize("decision, stage", [("decline", "failed"), ("cancel", "failed"), ("waive", "approved")])
def test_only_an_answer_or_a_waiver_lets_the_dependant_run(engine, lawyer, staff, decision, stage):
    run = engine.launch(plan())
    with pytest.raises(SignOffRefusal):
        run.edit("publish", depends_on=())

    if decision == "decline":
        cast.answered(task_when(), lawyer, "No.", outcome="decline")
    else:
        getattr(ending, decision)(actor=staff, task_id=task_when().id, reason="Because.")

    wait_for_stage(run, "publish", Stage(stage))
    task_when(engine_due=False)


def test_an_answer_given_while_the_engine_was_down_resumes_the_run_in_its_new_folder(engine, lawyer, tmp_path):
    run = engine.launch(plan())
    engine.stop()
    cast.answered(task_when(), lawyer)
    engine.records.folder, run.project = engine.records.folder.rename(tmp_path / "moved"), "renamed"

    engine.start()

    wait_for_stage(run, "publish", Stage.APPROVED)
    assert actions(task_when(status="resumed"))[-2:] == ["engine_moved", "resumed"]


def test_a_run_that_the_owner_stopped_waits_for_them(engine, lawyer):
    run = engine.launch(plan())
    run.halt = RunState.STOPPED
    cast.answered(task_when(), lawyer)

    task_when(status_reason=resumer.STOPPED_BY_OWNER)
    assert run.items["sign"].stage == Stage.PARKED
    engine.launch(run)
    wait_for_stage(run, "publish", Stage.APPROVED)


def test_a_deleted_run_withdraws_its_task_and_gets_the_answer_if_it_comes_back(engine, lawyer):
    run = engine.launch(plan())
    engine.stop()
    cast.answered(task_when(), lawyer, "OPINION")
    del engine.records.runs[run.id]
    engine.start()
    task_when(ending="withdrawn", engine_due=False)

    engine.records.runs[run.id] = run

    wait_for_stage(run, "publish", Stage.APPROVED)
    assert run.items["sign"].output.endswith("OPINION")


def test_an_engine_restored_from_before_the_answer_is_offered_it_again(engine, lawyer):
    earlier = copy.deepcopy(engine.launch(plan()))
    cast.answered(task_when(), lawyer, "OPINION")
    task_when(status="resumed")
    engine.stop()

    engine.records.runs[earlier.id] = earlier
    engine.start()

    wait_for_stage(earlier, "publish", Stage.APPROVED)
    assert earlier.items["sign"].output.endswith("OPINION")
    assert actions(task_when(status="resumed", round=1))[-3:] == ["resumed", "offered_again", "resumed"]


def test_a_decline_that_comes_after_the_engine_took_another_answer_is_never_called_resumed(engine, lawyer):
    run = engine.launch(plan())
    engine.stop()
    run.update("sign", stage=Stage.APPROVED, turn="1", receipt=Receipt("0", "lost-in-a-restore"))
    cast.answered(task_when(), lawyer, "No.", outcome="decline")

    engine.start()

    task = task_when()  # It does not stay closed: the work that waits for it has the role asked again.
    wait_for(lambda: "bypassed" in actions(task))
    assert task.notes.filter(text__contains="lost-in-a-restore").exists()
    assert "resumed" not in actions(task)


def test_a_failed_park_and_a_failed_resume_are_repeated(engine, lawyer, monkeypatch):
    def fail(*_):
        raise OSError("The disk is full")

    with monkeypatch.context() as broken:
        broken.setattr(parking, "park_all", fail)
        run = engine.launch(plan())
        assert (run.items["sign"].stage, Task.objects.count()) == (Stage.PARKED, 0)
    task = task_when()

    with monkeypatch.context() as broken:
        broken.setattr(replies, "reply_to", fail)
        cast.answered(task, lawyer)
        task_when(status="submitted", status_reason__contains="The disk is full")
    wait_for_stage(run, "publish", Stage.APPROVED)


def test_records_that_cannot_be_read_are_reported_until_they_can(engine, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(type(engine.records), "needs_survey", lambda _: 1 / 0)
        wait_for(lambda: EngineHost.objects.filter(problem__contains="ZeroDivisionError").exists())
    wait_for(lambda: EngineHost.objects.filter(problem="").exists())


def test_the_engines_loop_runs_on_while_a_park_waits_for_the_database(engine, monkeypatch):
    entered, park_all = threading.Event(), parking.park_all
    monkeypatch.setattr(parking, "park_all", lambda questions: entered.set() or park_all(questions))
    wait_for(EngineHost.objects.exists)  # Or that write would keep the bridge's one thread for chores.
    with writing():
        launching = engine.submit(engine.driver.dispatch(plan()))
        assert entered.wait(60)
        assert engine.submit(asyncio.sleep(0, "alive")).result(60) == "alive"
        assert not launching.done()
    launching.result(60)
    assert Task.objects.count() == 1


def test_runs_start_one_at_a_time_without_waiting_for_each_others_end(engine, lawyer, monkeypatch):
    runs = [engine.launch(plan(name)) for name in "abc"]
    turns, started, ended, resume = asyncio.Semaphore(0), [], asyncio.Event(), engine.driver.resume

    async def slow_resume(ref, items):
        started.append(ref.run_id)
        await ended.wait()
        await resume(ref, items)

    async def call(function):
        function()

    monkeypatch.setattr(engine.driver, "resume", slow_resume)
    monkeypatch.setattr(pacing, "until_loop_is_calm", turns.acquire)
    with writing():
        for name in "abc":
            cast.answered(task_when(f"sign{name}"), lawyer)

    for count in (1, 2, 3):
        wait_for(lambda count=count: len(started) >= count)
        assert started == [run.id for run in runs[:count]]
        engine.submit(call(turns.release)).result()
    engine.submit(call(ended.set)).result()
    for run, name in zip(runs, "abc", strict=True):
        wait_for_stage(run, f"publish{name}", Stage.APPROVED)


def test_a_run_that_waited_its_turn_is_not_resumed_if_its_answer_has_been_taken_meanwhile(engine, lawyer, monkeypatch):
    first, second = (engine.launch(plan(name)) for name in "ab")
    calm, waiting, resumed, resume = asyncio.Event(), threading.Event(), [], engine.driver.resume

    async def until_calm():
        waiting.set()
        await calm.wait()

    async def slow_resume(ref, items):
        resumed.append(ref.run_id)
        await calm.wait()
        await resume(ref, items)

    async def owner_continues_the_second():
        second.update("signb", stage=Stage.ACTIVE)
        await engine.driver.dispatch(second)
        calm.set()

    monkeypatch.setattr(pacing, "until_loop_is_calm", until_calm)
    monkeypatch.setattr(engine.driver, "resume", slow_resume)
    for name in "ab":
        cast.answered(task_when(f"sign{name}"), lawyer)
    assert waiting.wait(60)
    engine.submit(owner_continues_the_second()).result(60)

    for name in "ab":
        task_when(f"sign{name}", status="resumed")
    assert resumed == [first.id]
