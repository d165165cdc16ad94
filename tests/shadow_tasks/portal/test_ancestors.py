import pytest

from shadow_tasks.audit import erased
from shadow_tasks.tasks.ancestors import unanswered
from shadow_tasks.tasks.parking import Ancestor
from tests.support.cast import answered, api, parked


def as_read_by(reader, ancestor):
    task, client = parked(ancestors=[ancestor]), api(reader)
    [found] = client.get(f"/api/v1/artifacts/context/{task.id}").json()["ancestor_tasks"]
    return found, client.get(f"/api/v1/tasks/{task.id}").json()["brief_md"]


@pytest.mark.parametrize(
    ("text", "kind", "byline"),
    [
        ("Findings", "ai", "From design, an AI role."),
        (f"It said: {erased.TEXT}", "ai", "From design, an AI role."),
        (unanswered("Staff waived this."), "nobody", "No answer from design."),
        (unanswered(""), "nobody", "No answer from design."),
        (erased.TEXT, "nobody", "No answer from design."),
    ],
)
def test_a_notice_is_not_called_an_ais_work(lawyer, text, kind, byline):
    found, brief = as_read_by(lawyer, Ancestor("Earlier", "design", text))
    assert (found["author_kind"], found["outcome"], found["deliverable_text"]) == (kind, None, text)
    assert byline in brief


@pytest.mark.parametrize(
    ("kind", "outcome", "word"),
    [("work", "deliver", "Delivered"), ("work", "decline", "Declined"), ("review", "reject", "Rejected")],
)
def test_an_earlier_submission_comes_with_its_outcome(lawyer, kind, outcome, word):
    submission = answered(parked(kind=kind), lawyer, "See clause 3.", outcome=outcome)
    found, brief = as_read_by(lawyer, Ancestor("Earlier", "legal", submission_id=submission.id))
    assert (found["author_kind"], found["outcome"]) == ("person", outcome)
    assert f"{word} by lawyer, a person." in brief
