"""In any order of decisions, claims, rounds and endings, the engine hears "approve" only when the terms are met."""

from collections import Counter
from contextlib import suppress

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Refused
from shadow_tasks.models import Account, Task
from shadow_tasks.signoffs import eligible
from shadow_tasks.tasks import claims, ending, engine, triaging
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.queue import QueueFilter, queue_page
from shadow_tasks.tasks.submitting import submit
from shadow_tasks.tasks.views import VIEWS, overview
from tests.support import cast

NAMES = ["ada", "mei", "tom", "author", "machine", "administrator"]
names = st.sampled_from(NAMES)
terms = {
    "approvals": st.sampled_from([2, 1, 3]),
    "named": st.sampled_from([(), (), ("ada", "mei"), ("ada", "author", "machine")]),
    "machines": st.booleans(),
}
seen = Counter()


class SignOff(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo = transaction.atomic()
        self.undo.__enter__()
        self.people = {name: cast.account(name, "legal", machine=name == "machine") for name in NAMES[:-1]}
        self.admin = self.people["administrator"] = cast.account("administrator", admin=True)
        self.work, self.round = cast.written_by(self.people["author"]), 0
        self.acknowledged = set()

    def teardown(self):
        try:
            assert list(problems()) == []
        finally:
            transaction.set_rollback(True)
            self.undo.__exit__(None, None, None)

    @initialize(**terms)
    def first_round(self, **terms):
        self.next_round(**terms)

    @rule(**terms)
    def next_round(self, approvals, named, machines):
        self.round += 1
        accounts = [self.people[name] for name in named]
        self.id = cast.sign_off(approvals, accounts, machines, key="k", turn=str(self.round), ancestors=[self.work]).id
        # What the round should come to, worked out without the product.
        self.may_decide = {"ada", "mei", "tom", *["machine"] * machines} & set(named or NAMES)
        self.needed, self.approvers, self.outcome, self.ended = approvals, set(), None, False

    @rule(name=names, outcome=st.sampled_from(["approve", "request_changes", "reject", "deliver"]), stale=st.booleans())
    def decide(self, name, outcome, stale):
        number = max(self.round - stale, 1)
        with suppress(Refused):
            _, given = submit(actor=self.people[name], task_id=self.id, answer=Answer("Why", outcome), round=number)
            if given.id in self.acknowledged:
                return
            self.acknowledged.add(given.id)
            assert number == self.round and name in self.may_decide and not (self.outcome or self.ended)
            if outcome == "approve":
                assert name not in self.approvers
                self.approvers.add(name)
            if outcome != "approve" or len(self.approvers) == self.needed:
                self.outcome = outcome
                seen[outcome, len(self.approvers)] += 1

    @rule(several=st.lists(names, min_size=1, max_size=4))
    def approve(self, several):
        for name in several:
            self.decide(name, "approve", stale=False)

    @rule(name=names, by_staff=st.booleans())
    def take(self, name, by_staff):
        with suppress(Refused):
            if by_staff:
                triaging.assign(actor=self.admin, task_id=self.id, account_id=self.people[name].id)
            else:
                claims.claim(actor=self.people[name], task_id=self.id)
            assert name in self.may_decide - self.approvers

    @rule(name=names)
    def release(self, name):
        with suppress(Refused):
            claims.release(actor=self.people[name], task_id=self.id)

    @rule()
    def waive(self):
        with suppress(Refused):
            ending.waive(actor=self.admin, task_id=self.id, reason="No time")
            assert self.outcome is None
            self.ended = True

    @invariant()
    def the_engine_hears_what_was_decided(self):
        answer = engine.answer_for(key="k", turn=str(self.round))
        assert (answer and answer.outcome) == self.outcome

    @invariant()
    def triage_knows_when_too_few_can_decide(self):
        is_open = Task.objects.get(id=self.id).status in eligible.UNDECIDED
        assert (self.id in eligible.short_of_deciders(9)) == (is_open and len(self.may_decide) < self.needed)

    @invariant()
    def each_count_is_the_length_of_its_view(self):
        for account in Account.objects.filter(username__in=["ada", "author", "machine"]):
            pages = {view: queue_page(account, QueueFilter(view), limit=9, columns={"id": "id"}) for view in VIEWS}
            assert overview(account).counts == {view: len(page) for view, page in pages.items()}


@pytest.mark.django_db
def test_any_order_of_actions_keeps_a_sign_off_binding():
    run_state_machine_as_test(SignOff, settings=settings(max_examples=40, stateful_step_count=20))
    assert seen.keys() >= {("approve", 1), ("approve", 2), ("reject", 0)}
