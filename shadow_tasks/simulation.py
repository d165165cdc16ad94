"""A small simulated company for the demo. Its AI roles are canned; its parks and resumes are the real actions."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO

from django.db import connection
from django.utils import timezone

from artifacts.uploads import Upload
from shadow_tasks import links
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, EngineHost, Outcome, Submission, Task
from shadow_tasks.tasks import engine
from shadow_tasks.tasks.ancestors import unanswered
from shadow_tasks.tasks.parking import Ancestor, WorkRequest, park

GOAL = "Launch a monthly coffee subscription by the first of March."
PRICES = b"plan,bags,price_eur\nSolo,1,14\nDuo,2,26\nOffice,6,69\n"


@dataclass(frozen=True)
class Step:
    key: str
    role: str
    title: str
    after: tuple[str, ...] = ()
    # A canned AI role has `output`; a shadow role has `assignment`.
    output: str = ""
    assignment: str = ""
    file: tuple[str, bytes] | None = None


PLAN = (
    Step(
        "terms",
        "analyst",
        "Draft the subscription terms",
        output="1. The subscription renews each month.\n2. Customers may cancel with **60 days'** notice.\n"
        "3. Prices may change at any time.\n\nThe three plans are in the attached price list.",
        file=("prices.csv", PRICES),
    ),
    Step(
        "sign-off",
        "legal_counsel",
        "Sign off the subscription terms",
        after=("terms",),
        assignment="Read the draft terms, and say whether we may publish them.\n\n## Deliverables\n\n"
        "- A short opinion, with the wording of any change\n\n## Acceptance criteria\n\n"
        "- Covers the notice period and price changes",
    ),
    Step("packing", "operations", "Plan the packing line", output="Two packers, on Tuesdays and Fridays."),
    Step("announcement", "writer", "Write the announcement", ("sign-off",), output="Fresh coffee, every month."),
    Step(
        "banner",
        "designer",
        "Design the launch banner",
        after=("announcement",),
        assignment="Make a banner for the announcement.\n\n## Deliverables\n\n- An image, or a description of one",
    ),
)
STEPS = {step.key: step for step in PLAN}
SHADOW_ROLES = [step.role for step in PLAN if step.assignment]


def say(line: str) -> None:
    print(f"[simulated company] {line}", flush=True)


class SimulatedCompany:
    def __init__(self, home: str) -> None:
        self.home = home
        self.finished = threading.Event()
        self.outputs: dict[str, Ancestor] = {}
        self.parked: dict[str, str] = {}
        self.stopped: set[str] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(target=self._run, args=[stopping], name="shadow-demo", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _run(self, stopping: threading.Event) -> None:
        host = EngineHost(home=self.home, label="simulated company", machine=socket.gethostname(), pid=os.getpid())
        next_sign_of_life = 0.0
        say(f"Goal: {GOAL}")
        while not stopping.wait(0.1):
            if time.monotonic() > next_sign_of_life:
                host.last_seen_at, next_sign_of_life = timezone.now(), time.monotonic() + 10
                with writing():
                    host.save()
            for step in PLAN:
                if step.key not in self.outputs and step.key not in self.stopped:
                    self._advance(step)
            if len(self.outputs) + len(self.stopped) == len(PLAN) and not self.finished.is_set():
                say("The run has stopped short." if self.stopped else "The run is complete.")
                self.finished.set()
        connection.close()

    def _advance(self, step: Step) -> None:
        if self.stopped.intersection(step.after):
            self.stopped.add(step.key)
            say(f"{step.title}: does not run.")
        elif not all(key in self.outputs for key in step.after):
            return
        elif step.key in self.parked:
            self._resume(step)
        elif step.assignment:
            self._park(step)
        else:
            self.outputs[step.key] = Ancestor(step.title, step.role, f"(Simulated AI output.)\n\n{step.output}")
            say(f"{step.title}: done by a simulated AI.{''.join(map(self._quote, step.after))}")

    def _quote(self, key: str) -> str:
        output = self.outputs[key]
        text = Submission.objects.get(id=output.submission_id).text if output.submission_id else output.text
        return f" It read, from {output.role}: {text[:200]!r}"

    def _ancestors(self, step: Step) -> list[Step]:
        return [found for key in step.after for found in (*self._ancestors(STEPS[key]), STEPS[key])]

    def _park(self, step: Step) -> None:
        earlier = self._ancestors(step)
        request = WorkRequest(
            key=f"demo:{step.key}",
            turn="1",
            title=step.title,
            role=step.role,
            project="demo",
            engine_home=self.home,
            description=step.assignment,
            brief=f"*This task comes from a simulated company.*\n\n## The company's goal\n\n{GOAL}\n\n"
            f"## Your assignment\n\n{step.assignment}",
            ancestors=[
                replace(self.outputs[one.key], direct=one.key in step.after, pending_files=one.file and [one.file[0]])
                for one in earlier
            ],
            dependants=[{"title": other.title, "role": other.role} for other in PLAN if step.key in other.after],
        )
        [task] = park([request])
        for upstream, ancestor in zip(task.upstream.order_by("position"), earlier, strict=True):
            if ancestor.file:
                name, content = ancestor.file
                engine.attach_upstream_files(upstream_id=upstream.id, uploads=[Upload(name, BytesIO(content))])
        self.parked[step.key] = task.id
        say(f"{step.title}: parked for {step.role}, at {links.task_url(task.id)}")

    def _resume(self, step: Step) -> None:
        task = Task.objects.get(id=self.parked[step.key])
        if submission := engine.answer_for(key=task.key, turn="1"):
            engine.mark_taken(submission=submission)
            if submission.outcome == Outcome.DECLINE:
                self.stopped.add(step.key)
                say(f"{step.title}: declined by {submission.author}.")
            else:
                self.outputs[step.key] = Ancestor(step.title, step.role, submission_id=submission.id)
                say(f"{step.title}: resumed with the answer of {submission.author} ({submission.author_kind}).")
        elif task.ending:
            engine.mark_told(task_id=task.id)
            say(f"{step.title}: {task.ending} by staff.")
            if task.ending == Ending.WAIVED:
                self.outputs[step.key] = Ancestor(step.title, step.role, unanswered("Staff waived this."))
            else:
                self.stopped.add(step.key)
