"""Any order of actions, by anyone, keeps the promises."""

from collections import Counter
from contextlib import suppress
from datetime import timedelta
from itertools import product

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Refused
from shadow_tasks.models import AuditEntry, Role, Submission, Task, TaskCount
from shadow_tasks.tasks import claims, ending, engine
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.reviewing import review
from shadow_tasks.tasks.submitting import submit
from tests.support.cast import account, parked, upload

keys = st.sampled_from(["a", "b"])
names = st.sampled_from(["lawyer", "colleague", "machine", "outsider"])
seen = Counter()


class Queue(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.undo = transaction.atomic()
        self.undo.__enter__()
        self.people = {
            "lawyer": account("lawyer", "legal", reviewer=True),
            "colleague": account("colleague", "legal"),
            "machine": account("machine", "legal", machine=True),
            "outsider": account("outsider", "design"),
        }
        self.staff = account("staff", staff=True)
        Role.objects.filter(name="legal").update(review_policy="machine")
        self.turns = {"a": 1, "b": 1}
        self.ids = {key: parked(key=key).id for key in self.turns}
        # What the callers were told, against which the database is checked.
        self.holders = {}
        self.acknowledged = {}

    def teardown(self):
        try:
            assert list(problems()) == []
            seen.update(AuditEntry.objects.values_list("action", flat=True))
        finally:
            transaction.set_rollback(True)
            self.undo.__exit__(None, None, None)

    @rule(key=keys)
    def park_again(self, key):
        """An engine asks again for a turn that it has taken only after a restore."""
        entries, restored = AuditEntry.objects.count(), Task.objects.filter(key=key, status="resumed").exists()
        assert parked(key=key, turn=str(self.turns[key])).id == self.ids[key]
        added = AuditEntry.objects.order_by("id")[entries:]
        assert [entry.action for entry in added] == ["offered_again"] * restored

    @rule(key=keys, feedback=st.sampled_from(["", "Again"]))
    def next_turn(self, key, feedback):
        self.turns[key] += 1
        parked(key=key, turn=str(self.turns[key]), feedback=feedback)
        self.holders.pop(key, None)

    @rule(key=keys, name=names)
    def claim(self, key, name):
        with suppress(Refused):
            claims.claim(actor=self.people[name], task_id=self.ids[key])
            assert name != "outsider"
            assert self.holders.setdefault(key, name) == name

    @rule(key=keys, name=names)
    def release(self, key, name):
        with suppress(Refused):
            claims.release(actor=self.people[name], task_id=self.ids[key])
            assert self.holders.pop(key, name) == name

    @rule(key=keys, name=names, text=st.sampled_from(["yes", "no", ""]), with_file=st.booleans(), claim=st.booleans())
    def submit(self, key, name, text, with_file, claim):
        if claim:
            self.claim(key, name)
        with suppress(Refused):
            answer = Answer(text=text, files=[upload()] if with_file else [])
            _, submission = submit(actor=self.people[name], task_id=self.ids[key], answer=answer)
            if submission.id not in self.acknowledged:
                assert self.holders.pop(key) == name
                self.acknowledged[submission.id] = (name, text, int(with_file), key, self.turns[key])

    @precondition(lambda self: Task.objects.filter(status="in_review").exists())
    @rule(approve=st.booleans())
    def review(self, approve):
        for submission, name in product(Submission.objects.filter(late=False), reversed(self.people)):
            with suppress(Refused):
                decision = {"submission_id": submission.id, "approve": approve, "comment": "Because"}
                review(actor=self.people[name], task_id=submission.task_id, **decision)
                assert name == "lawyer"

    @rule(key=keys)
    def a_machine_takes_one_and_all_leases_run_out(self, key):
        self.claim(key, "machine")
        Task.objects.exclude(lease_expires_at=None).update(lease_expires_at=timezone.now() - timedelta(seconds=1))
        claims.expire_leases()
        self.holders = {key: name for key, name in self.holders.items() if name != "machine"}

    @rule(key=keys)
    def machine_drafts(self, key):
        self.submit(key, "machine", "yes", with_file=False, claim=True)

    @rule(key=keys)
    def cancel(self, key):
        with suppress(Refused):
            ending.cancel(actor=self.staff, task_id=self.ids[key], reason="Not needed")
            self.holders.pop(key, None)

    @rule(key=keys)
    def engine_takes(self, key):
        if submission := engine.answer_for(key=key, turn=str(self.turns[key])):
            name, *_, answered_key, answered_turn = self.acknowledged[submission.id]
            assert (answered_key, answered_turn) == (key, self.turns[key])
            assert name != "machine" or submission.review.approved
            engine.mark_taken(submission=submission)

    @invariant()
    def at_most_one_holder(self):
        assert dict(Task.objects.filter(status="claimed").values_list("key", "holder__username")) == self.holders

    @invariant()
    def no_submission_is_lost(self):
        stored = {
            one.id: (one.author.username, one.text, one.attachments.count())
            for one in Submission.objects.filter(late=False).select_related("author")
        }
        assert stored == {key: told[:3] for key, told in self.acknowledged.items()}

    @invariant()
    def counts_are_true(self):
        counted = dict(TaskCount.objects.filter(tasks__gt=0).values_list("status", "tasks"))
        assert counted == Counter(Task.objects.values_list("status", flat=True))


@pytest.mark.django_db
def test_any_order_of_actions_keeps_the_promises():
    run_state_machine_as_test(Queue, settings=settings(max_examples=40, stateful_step_count=40))
    assert seen.keys() >= {"submitted", "submitted_late", "approved", "resumed", "lease_expired", "cancelled"}
