"""`kill -9` at each step of park and resume loses nothing and repeats nothing, and what fails is tried again."""

import json

import pytest

from tests.engine.harness import org

# Replaces one function in the engine's process. `when` is Python that can read the call's `args`.
SABOTAGE = """
import inspect, os, pkgutil, signal, time
from shadowproject.boot import boot
boot()
owner = pkgutil.resolve_name({owner!r})
original = getattr(owner, {name!r})

def strike(args, moment):
    if moment == {moment!r} and ({when}):
        {effect}

def sabotaged(*args, **kwargs):
    strike(args, "before")
    result = original(*args, **kwargs)
    strike(args, "after")
    return result

async def sabotaged_async(*args, **kwargs):
    strike(args, "before")
    result = await original(*args, **kwargs)
    strike(args, "after")
    return result

setattr(owner, {name!r}, sabotaged_async if inspect.iscoroutinefunction(original) else sabotaged)
"""
DIE = "os.kill(os.getpid(), signal.SIGKILL)"
FAIL = "print(time.time(), file=open('failures', 'a'), flush=True); raise OSError('The disk is full')"
ENGINE = "opc.engine:OPCEngine"
EXECUTOR = "opc.layer2_organization.company_mode:CompanyWorkItemExecutor"
ABOUT_B = "args[1].title == 'ITEM<B>'"


def sabotage(moment, target, when="True", effect=DIE):
    owner, _, name = target.rpartition(".")
    return SABOTAGE.format(owner=owner, name=name, moment=moment, when=when, effect=effect)


PARK_STEPS = [
    sabotage("before", "opc_bridge.tasks.parking.park_all"),
    sabotage("after", "opc_bridge.tasks.parking.park_all"),
    sabotage("after", f"{ENGINE}._save_task_pause_checkpoint"),
]
RESUME_STEPS = {
    "restart being lifted": sabotage("after", f"{ENGINE}._prepare_company_runtime_tasks_for_resume"),
    "item released": sabotage("after", f"{ENGINE}._release_work_item_human_wait"),
    "files written": sabotage("after", "opc_bridge.tasks.replies.reply_to"),
    "result saved, item not moved": sabotage("before", f"{EXECUTOR}._apply_done_transition", ABOUT_B),
    "item moved, task not told": sabotage("before", "shadow_tasks.tasks.engine.mark_taken"),
    "dependant starting": sabotage("before", f"{ENGINE}._run_native_agent", "args[1].title == 'ITEM<C>'"),
}


def run_until_killed(company, prelude):
    company.start_engine(prelude=prelude)
    company.wait(lambda: company.engine.poll() == -9)


def assert_answered_once(company, task):
    company.wait_for_delivery()
    company.wait_for_status(task, "resumed")
    [call] = company.llm.calls_as("writer", "integrate")
    assert "OPINION" in call.prompt
    assert not company.llm.calls_as("legal")
    assert [(row["id"], row["round"]) for row in company.tasks()] == [(task["id"], 1)]
    assert company.actions(task).count("resumed") == 1
    assert company.item("B")["metadata"]["shadow"]["answers"] == 1
    assert len([item for item in company.items() if item["title"] == "Review #1: ITEM<B>"]) == 1


@pytest.fixture
def company(company):
    company.llm.plans["boss"] = org.short_plan()
    return company


def test_killing_the_engine_at_each_step_of_a_park(company):
    company.start_engine(prelude=PARK_STEPS[0])
    company.launch()
    company.wait(lambda: company.engine.poll() == -9)
    for step in PARK_STEPS[1:]:
        run_until_killed(company, step)

    company.start_engine()
    task = company.open_task("B")
    company.submit(task, "OPINION")
    assert_answered_once(company, task)


def test_killing_the_server_and_then_the_engine_at_each_step_of_a_resume(company):
    company.start_engine()
    company.launch()()
    company.kill_engine()
    task = company.open_task("B")
    company.submit(task, "OPINION", files=[("opinion.md", b"Fine.")])
    company.server.kill()

    for step in RESUME_STEPS.values():
        run_until_killed(company, step)

    company.serve(port=company.port)
    company.start_engine()
    assert_answered_once(company, task)


def test_a_delegation_cut_off_by_a_crash_is_made_once_and_never_serves_as_the_summary(company):
    roles = org.standard_roles()
    roles[2] = org.role("legal", "boss", agent="shadow", manages=["clerk"])
    company.write_org([*roles, org.role("clerk", "legal")])
    save = "opc.database.store:OPCStore.save_delegation_work_item"
    company.start_engine(prelude=sabotage("after", save, "args[1].title == 'ITEM<X>'"))
    company.launch()()
    parts = [{"role": "clerk", "title": org.title(key), "brief": "Write."} for key in "XY"]

    company.submit(company.open_task("B"), "Clerk does it.", outcome="delegate", delegations=parts)
    company.wait(lambda: company.engine.poll() == -9)
    run_until_killed(company, sabotage("after", "opc_bridge.openopc.results.answered"))
    company.start_engine()

    for key in "XY":
        company.submit(company.open_task(key, kind="review"), "Fine.", outcome="approve")
    company.open_task("B", kind="synthesize")
    assert [item["title"] for item in company.items() if item["kind"] == "execute"].count("ITEM<X>") == 1
    assert not company.llm.calls_as("writer")


def test_a_task_mode_answer_survives_a_crash_in_mid_delivery(company):
    company.mode = {"mode": "task", "preferred_agent": "shadow"}
    company.start_engine(prelude=sabotage("after", "opc_bridge.tasks.replies.reply_to"))
    company.say("Review contract ITEM<T>.")()
    task = company.open_task("T")
    company.submit(task, "OPINION")
    company.wait(lambda: company.engine.poll() == -9)

    company.start_engine()

    company.wait_for_status(task, "resumed")
    [row] = company.engine_sql("SELECT status, result FROM tasks")
    assert (row["status"], json.loads(row["result"])["content"][-7:]) == ("done", "OPINION")


def test_a_failed_park_and_a_failed_resume_are_tried_again_with_back_off(company):
    (company.folder / "no-parks").touch()
    (company.folder / "no-replies").touch()
    parks = sabotage("before", "opc_bridge.tasks.parking.park_all", "os.path.exists('no-parks')", FAIL)
    replies = sabotage("before", "opc_bridge.tasks.replies.reply_to", "os.path.exists('no-replies')", FAIL)
    company.start_engine(prelude=f"exec({parks!r}, {{}})\nexec({replies!r}, {{}})")

    company.launch()()
    assert company.phase("C") == "waiting_dependencies"
    assert company.tasks() == []
    (company.folder / "no-parks").unlink()
    task = company.open_task("B")

    failures = company.folder / "failures"
    failures.unlink()
    company.submit(task, "OPINION")
    company.wait(lambda: failures.exists() and len(failures.read_text().split()) >= 6)
    times = [float(time) for time in failures.read_text().split()]
    assert times[5] - times[0] > 7  # 0.25 + 0.5 + 1 + 2 + 4 seconds, less the first attempt's head start.
    assert company.task(task)["status"] == "submitted"
    assert "The disk is full" in company.task(task)["status_reason"]
    (company.folder / "no-replies").unlink()
    assert_answered_once(company, task)


def test_a_stop_after_a_restart_is_not_taken_for_a_crash(company):
    company.start_engine()
    company.launch()()
    company.kill_engine()
    company.start_engine()
    company.command("stop", origin_task_id=company.item("B")["metadata"]["task_id"], session_id=company.session)()

    task = company.open_task("B")
    company.submit(task, "OPINION")

    company.wait(lambda: "The owner has stopped this run" in company.task(task)["status_reason"])
    assert company.phase("B") == "awaiting_human"
    company.say("continue")
    assert_answered_once(company, task)
