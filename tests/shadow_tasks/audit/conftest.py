from types import SimpleNamespace

import pytest

from shadow_tasks.errors import Conflict
from shadow_tasks.models import Role
from shadow_tasks.tasks import drafts, engine, messages, reviewing, submitting
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast


@pytest.fixture
def story(lawyer, colleague, machine, staff):
    """A finished task with one of everything. Each text has the word "classified" in it."""
    Role.objects.filter(name="legal").update(review_policy="all")
    task = cast.parked(
        key="story",
        title="classified title 王秘密",
        description="classified description",
        brief="classified brief",
        dependants={"next": {"title": "classified dependant", "role": "writer"}},
        ancestors=[Ancestor("classified ancestor", "analyst", "classified terms", pending_files=["prices.csv"])],
    )
    prices = cast.upload("classified prices.csv", b"classified prices")
    engine.attach_upstream_files(upstream_id=task.upstream.get().id, uploads=[prices])
    first = cast.answered(task, machine, "classified draft", provenance={"model": "classified model"})
    reviewing.review(actor=staff, task_id=task.id, submission_id=first.id, approve=False, comment="classified feedback")
    with pytest.raises(Conflict, match="kept"):
        submitting.submit(actor=machine, task_id=task.id, answer=Answer("classified late work"), round=1)
    type(task).objects.filter(id=task.id).update(reserved_until=None)
    message = messages.post_message(actor=lawyer, task_id=task.id, text="classified question")
    drafts.save_draft(actor=colleague, task_id=task.id, text="classified unsent", delegations=[], replaces=None)
    final = cast.answered(task, lawyer, "classified opinion 同意", files=[cast.upload("classified.txt", b"classified")])
    reviewing.review(actor=staff, task_id=task.id, submission_id=final.id, approve=True, comment="classified praise")
    engine.mark_taken(submission=final)
    task.refresh_from_db()
    return SimpleNamespace(task=task, first=first, final=final, message=message, file=final.attachments.get().artifact)
