"""Under any sequence of edits, reworks, restarts and decisions, no work starts unapproved, and none stays stuck.

The judge here shares no code with the check. It goes by the words and bytes that each signer was given.
"""

import random
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import pytest

from artifacts.downloads import open_artifact
from opc_bridge.resume import sweeper
from opc_bridge.simulated.demo import step
from opc_bridge.simulated.driver import SimulatedDriver, is_over
from opc_bridge.simulated.records import Run
from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Refused
from shadow_tasks.models import Task
from shadow_tasks.signoffs.edits import SignOffRefusal
from shadow_tasks.signoffs.gates import add_gate
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.signoffs.terms import DELIVERY
from shadow_tasks.tasks import ending, submitting
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import CLAIMABLE
from tests.support import cast, simulation
from tests.support.install import wait_for

SEEDS, MOVES, FILE = range(12), 25, "draft.txt"


@dataclass
class Round:
    """One round of one task, as its signers met it."""

    key: str
    brief: str
    texts: dict
    files: set
    approvers: set = field(default_factory=set)
    waived: bool = False
    refused_at: float = 0


class Story:
    def __init__(self, seed, engine, staff):
        self.chance, self.engine, self.staff = random.Random(seed), engine, staff
        self.signers = [cast.account(name, "legal") for name in ("lena", "omar")]
        self.needed, self.delivery_is_gated = self.chance.randint(1, 2), self.chance.random() < 0.5
        add_gate(actor=None, signer="legal", before="writer", approvals=self.needed)
        if self.delivery_is_gated:
            add_gate(actor=None, signer="legal", before=DELIVERY)
        self.rounds, self.faults, self.log, self.turns_judged = {}, [], [], 0
        self.run = Run("run", "Launch.", {"delivery": step("delivery", "boss", "delivery", delivers=True)})
        self.run.says, self.run.files = defaultdict(list), {"draft": {FILE: b"first"}}
        self.run.says["delivery"] = [f"delivery, take {take}" for take in range(99)]
        self.plan("draft", "analyst")
        self.plan("sign", "legal", "draft")
        self.plan("publish", "writer", "sign")
        self.plan("announce", "ops", "sign")

    def plan(self, name, role, *after):
        self.run.add(step(name, role, name, *after, shadow=role == "legal", assignment=f"<{name} as planned>"))
        self.run.says[name] = [f"{name}, take {take}" for take in range(99)]
        self.run.update("delivery", depends_on=(*self.run.items["delivery"].depends_on, name))
        self.run.reopen("delivery")

    # The judge

    def behind(self, name):
        direct = {one for one in self.run.items[name].depends_on if not self.run.items[one].deleted}
        return direct.union(*map(self.behind, direct))

    def still_shows(self, seen, names):
        path = self.engine.records.workspace(self.run) / FILE
        drafts = [self.run.items[name] for name in names if not self.run.items[name].is_shadow]
        drafts = [item for item in drafts if item.stage == Stage.APPROVED]
        same_file = all(item.id != "draft" for item in drafts) or path.read_bytes() in seen.files
        return same_file and all(seen.texts.get(item.id) == item.output for item in drafts)

    def given(self, needed):
        return [
            one for one in self.rounds.values() if one.waived or (len(one.approvers) >= needed and not one.refused_at)
        ]

    def judge(self, run, clearance):
        item = run.items[clearance.run.item.id]
        if item.delivers:
            return
        self.turns_judged, upstream = self.turns_judged + 1, self.behind(item.id)
        if item.role == "writer" and not any(
            item.assignment in seen.brief and self.still_shows(seen, upstream) for seen in self.given(self.needed)
        ):
            self.faults.append(f"{item.id} passed its gate unapproved")
        sign_offs = [run.items[name] for name in upstream if run.items[name].is_shadow]
        for sign_off in sign_offs:
            stands = any(seen.key == sign_off.id and self.still_shows(seen, seen.texts) for seen in self.given(1))
            asked_again = sign_off.stage == Stage.FAILED and any(
                one.created_at > sign_off.created_at for one in sign_offs
            )
            if not (stands or asked_again):
                self.faults.append(f"{item.id} went ahead of {sign_off.id}")

    def judge_deliveries(self):
        for said in filter(lambda said: said.startswith("The owner gets") and "---" in said, self.engine.said):
            text = said.rpartition("---")[2].strip()
            assert not self.delivery_is_gated or any(seen.texts.get("delivery") == text for seen in self.given(1))

    # The people

    def open_tasks(self):
        return list(Task.objects.filter(status__in=CLAIMABLE).order_by("title"))

    def look_at(self, task):
        asked = current_round(task)
        shown = ancestor_outputs(asked)
        files = set()
        for file in (file for output in shown for file in output.files):
            with open_artifact(file) as content:
                files.add(content.read())
        seen = Round(task.key, asked.brief, {output.upstream.item_id: output.text for output in shown}, files)
        return self.rounds.setdefault((task.id, task.round), seen)

    def answer(self, task, signer, outcome):
        seen = self.look_at(task)
        before = set(seen.approvers), seen.refused_at
        if outcome == "approve":  # Noted first, because the engine may act before the call returns.
            seen.approvers.add(signer.id)
        else:
            seen.refused_at = time.time()
        try:
            submitting.submit(actor=signer, task_id=task.id, answer=Answer("Because.", outcome), round=task.round)
        except Refused:
            seen.approvers, seen.refused_at = before

    def decide(self):
        if tasks := self.open_tasks():
            outcome = self.chance.choices(["approve", "request_changes", "reject"], [12, 4, 1])[0]
            self.answer(self.chance.choice(tasks), self.chance.choice(self.signers), outcome)

    def waive(self):
        if tasks := self.open_tasks():
            seen = self.look_at(task := self.chance.choice(tasks))
            seen.waived = True
            try:
                ending.waive(actor=self.staff, task_id=task.id, reason="No time.")
            except Refused:
                seen.waived = False

    # The manager, the owner and the machine

    def some_item(self, *stages):
        items = [one for one in self.run.items.values() if not (one.delivers or one.deleted)]
        return self.chance.choice([one for one in items if one.stage in stages] or items)

    def rework(self):
        if (item := self.some_item(Stage.APPROVED)).stage == Stage.APPROVED:
            self.run.reopen(item.id, "Bolder.")
            self.run.reopen("delivery")

    def rewrite_assignment(self):
        self.run.edit(
            (item := self.some_item(Stage.WAITING, Stage.PARKED)).id, assignment=f"<{item.id} {len(self.log)}>"
        )

    def add_work(self):
        name, after = f"item{len(self.log)}", {self.some_item().id for _ in range(self.chance.randint(0, 2))}
        self.plan(name, self.chance.choice(["writer", "ops", "legal"]), *sorted(after))
        if self.chance.random() < 0.5:
            self.run.eager.add(name)

    def drop_dependencies(self):
        self.run.edit(self.some_item(Stage.WAITING, Stage.PARKED).id, depends_on=())

    def add_dependency(self):
        item, source = self.some_item(Stage.PARKED), self.some_item()
        if item.id not in {source.id, *self.behind(source.id)}:
            self.run.edit(item.id, depends_on=(*item.depends_on, source.id))

    def delete(self):
        if len([one for one in self.run.items.values() if not one.deleted]) > 3:
            self.run.edit(self.some_item().id, deleted=True, stage=Stage.CANCELLED)

    def overwrite_file(self):
        (self.engine.records.workspace(self.run) / FILE).write_bytes(b"changed in move %d" % len(self.log))

    def mark_done_behind_the_bridge(self):
        if (item := self.some_item(Stage.PARKED)).is_shadow and item.stage == Stage.PARKED:
            self.run.update(item.id, stage=Stage.APPROVED, is_held=False, output="Done.")

    def crash_after_a_decision(self):
        self.decide()
        time.sleep(self.chance.random() / 50)
        self.engine.stop()
        self.engine.start()

    def move(self):
        by_people = {self.decide: 12, self.waive: 1, self.crash_after_a_decision: 3}
        edits = [self.rework, self.rewrite_assignment, self.add_work, self.drop_dependencies, self.delete]
        edits += [
            self.rework,
            self.add_work,
            self.add_dependency,
            self.overwrite_file,
            self.mark_done_behind_the_bridge,
        ]
        moves = by_people | dict.fromkeys(edits, 1.5)
        [move] = self.chance.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        if move in by_people:
            move()
        else:
            with self.engine.paused(), suppress(SignOffRefusal):
                move()
            self.engine.launch(self.run)
        self.rest()

    def rest(self):
        wait_for(lambda: not Task.objects.filter(engine_due=True).exists() and self.engine.is_idle(), 20, 0.005)

    def approve_until_the_end(self):
        def finished():
            for task in self.open_tasks():
                for signer in self.signers:
                    self.answer(task, signer, "approve")
            return is_over(self.run)

        wait_for(finished, 20, 0.005)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_turn_starts_without_a_valid_approval_and_no_approved_run_stays_stuck(
    seed, committed_db, staff, tmp_path, monkeypatch, settings
):
    settings.SHADOW_MAX_ROUNDS = 1000
    monkeypatch.setattr(sweeper, "SWEEP_SECONDS", 0.2)
    with simulation.running(tmp_path / "home", monkeypatch) as engine:
        story = Story(seed, engine, staff)
        monkeypatch.setattr(SimulatedDriver, "on_ai_turn", lambda _, *turn: story.judge(*turn))
        engine.launch(story.run)
        try:
            for _ in range(MOVES):
                story.move()
            story.approve_until_the_end()
        finally:
            print(story.log, *engine.said, *story.run.items.values(), sep="\n")

    assert story.faults == []
    assert story.turns_judged
    story.judge_deliveries()
    assert list(problems()) == []
    if not any(seen.refused_at for seen in story.rounds.values()) and "delete" not in story.log:
        assert {item.stage for item in story.run.items.values()} == {Stage.APPROVED}
