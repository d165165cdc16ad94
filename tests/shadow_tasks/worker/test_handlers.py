"""Users' own code as the worker."""

import asyncio
import sys
import threading
from datetime import timedelta
from pathlib import Path

import pytest

from shadow_tasks.models import Kind, Submission
from shadow_tasks.tasks import ending
from shadow_tasks.tasks.parking import Ancestor
from shadow_tasks.worker import Deliverable, NodeFault, TaskFault
from tests.shadow_tasks.worker.readings import actions, fresh, only_submission, reaches
from tests.support import cast
from tests.support.install import wait_for


def as_async(function):
    async def handler(task):
        return function(task)

    return handler


both_ways = pytest.mark.parametrize("style", [lambda function: function, as_async], ids=["sync", "async"])


def files_of(submission):
    return {one.artifact.original_filename: one.artifact.file_size_bytes for one in submission.attachments.all()}


@both_ways
def test_a_handler_reads_upstream_files_and_returns_text_with_files(site, style):
    files = [cast.upload("数据.csv", b"one"), cast.upload("数据.csv", b"two")]
    earlier = cast.answered(cast.parked(role="design"), cast.account("designer", "design"), "A logo.", files=files)
    task = cast.parked(ancestors=[Ancestor("Design it", "design", submission_id=earlier.id)])
    copies = []

    def handler(task):
        copies.extend(Path(file["path"]) for file in task["upstream_files"])
        read = [task["title"], task["ancestors"][0]["deliverable_text"], *map(Path.read_text, copies)]
        return Deliverable(" ".join(read), files=copies[:1], output_tokens=4)

    assert site.once(style(handler))

    submission = only_submission(task)
    assert (submission.text, files_of(submission)) == ("Sign off A logo. one two", {"数据.csv": 3})
    assert (submission.provenance["provider"], submission.provenance["output_tokens"]) == ("handler", 4)
    assert not any(map(Path.exists, copies))


def test_an_async_handler_runs_on_the_callers_loop_and_may_be_an_object(site):
    task = cast.parked()

    class Agent:
        async def __call__(self, task):
            return Deliverable(await self.words, files={"a.txt": "é", "b.bin": b"\0"})

    async def main():
        agent = Agent()
        agent.words = asyncio.create_task(asyncio.sleep(0.5, "From the caller's loop."))
        return await site.worker(agent).run_once()

    assert asyncio.run(main())
    assert files_of(only_submission(task)) == {"a.txt": 2, "b.bin": 1}


@pytest.mark.parametrize(
    "returned",
    [
        *(None, "", " \n", b"bytes", 42, {"text": "x"}, ["x"], ValueError("x"), "half \ud83d"),
        *(Deliverable(None), Deliverable("", files={"a": b"1"}), Deliverable("x", files=["missing.txt"])),
        *(Deliverable("x", files="a.txt"), Deliverable("x", files={"a": 5})),
    ],
    ids=ascii,
)
def test_what_is_not_text_is_never_a_deliverable(site, returned):
    task = cast.parked()

    assert not site.once(lambda task: returned)

    assert fresh(task).status == "failed"
    assert not Submission.objects.exists()


@both_ways
@pytest.mark.parametrize("trouble", [lambda: 1 / 0, sys.exit], ids=["raises", "exits"])
def test_a_handler_that_keeps_raising_sends_one_task_to_staff_and_the_loop_goes_on(site, style, trouble):
    bad, good = cast.parked(title="bad"), cast.parked(title="good")

    site.running(style(lambda task: trouble() if task["title"] == "bad" else "Done."), retries=3)

    reaches(good, "submitted")
    assert (fresh(bad).status, bad.attempts) == ("failed", 3)
    assert "The handler raised" in bad.status_reason


@both_ways
def test_a_handler_that_blocks_stops_neither_its_heartbeats_nor_other_tasks(site, settings, style):
    settings.SHADOW_LEASE_SECONDS = 3
    unblock, slow = threading.Event(), cast.parked(title="slow")
    site.running(
        style(lambda task: (task["title"] == "slow" and unblock.wait(100) and "Late.") or "Soon."), concurrency=2
    )
    first_lease = reaches(slow, "claimed").lease_expires_at

    reaches(cast.parked(), "submitted")
    wait_for(lambda: fresh(slow).lease_expires_at > first_lease + timedelta(seconds=3))
    unblock.set()

    assert only_submission(reaches(slow, "submitted")).text == "Late."
    assert actions(slow) == ["created", "claimed", "submitted"]


def test_a_handler_that_never_returns_is_given_up_on(site):
    task, unblock = cast.parked(), threading.Event()

    assert not site.once(lambda task: unblock.wait(100), timeout=0.2)

    unblock.set()
    assert (fresh(task).status, task.attempts) == ("pending", 1)


def test_a_handler_can_say_whose_fault_it_is(site):
    def raising(fault):
        def handler(task):
            raise fault

        return handler

    task = cast.parked()
    with pytest.raises(NodeFault):
        site.once(raising(NodeFault("No licence.")))
    assert (fresh(task).status, task.attempts) == ("pending", 0)

    site.once(raising(TaskFault("No contract was attached.")))
    assert (fresh(task).status, task.status_reason) == ("failed", "No contract was attached.")


def test_a_handlers_plain_text_is_no_approval_but_it_may_give_a_verdict_or_delegate(site):
    vague, judged = cast.parked(kind=Kind.REVIEW), cast.parked(kind=Kind.REVIEW)
    managed = cast.parked(kind=Kind.DELEGATE, reports=[{"role": "clerk", "name": "Clerk"}])
    plan = [{"role": "clerk", "title": "File it", "brief": "By Friday."}]

    site.once(lambda task: "Done.")
    site.once(lambda task: Deliverable("Too vague.", outcome="reject"))
    site.once(lambda task: Deliverable("Over to you.", outcome="delegate", delegations=plan), kinds=["delegate"])

    assert fresh(vague).status == "failed"
    assert (only_submission(judged).outcome, only_submission(managed).outcome) == ("reject", "delegate")


def test_cancelling_a_task_cancels_its_handler(site, settings):
    settings.SHADOW_LEASE_SECONDS = 3
    task, started, cancelled = cast.parked(), threading.Event(), threading.Event()

    async def handler(task):
        started.set()
        try:
            await asyncio.sleep(100)
        finally:
            cancelled.set()

    site.running(handler)
    assert started.wait(60)
    ending.cancel(actor=cast.account("staff", staff=True), task_id=task.id, reason="Not needed.")

    assert cancelled.wait(60)
    assert not Submission.objects.exists()


def test_concurrency_is_how_many_tasks_are_held_at_once(site):
    tasks, together, go = [cast.parked() for _ in range(4)], threading.Barrier(4), threading.Event()

    def handler(task):
        if not go.is_set():
            together.wait(60)
        return go.wait(60) and "Done."

    site.running(handler, concurrency=3)
    together.wait(60)
    assert [fresh(task).status for task in tasks] == ["claimed"] * 3 + ["pending"]
    go.set()
    reaches(tasks[-1], "submitted")


def test_stop_finishes_the_task_in_hand_and_cancelling_releases_it(site):
    first, second = cast.parked(), cast.parked()

    async def stopping(task):
        worker.stop()
        return await asyncio.sleep(0.3, "Done.")

    worker = site.worker(stopping)
    asyncio.run(worker.run_forever())
    assert (fresh(first).status, actions(second)) == ("submitted", ["created"])

    async def main():
        began = asyncio.Event()

        async def endless(task):
            began.set()
            await asyncio.sleep(100)

        running = asyncio.create_task(site.worker(endless).run_forever())
        await began.wait()
        running.cancel()
        await asyncio.wait([running])

    asyncio.run(main())
    assert (actions(second), fresh(second).attempts) == (["created", "claimed", "unclaimed"], 0)
