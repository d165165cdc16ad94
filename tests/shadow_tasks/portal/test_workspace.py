from shadow_tasks.models import Role
from shadow_tasks.tasks import claims, reviewing
from tests.support import cast


def workspace(who, task):
    return cast.api(who).get(f"/api/v1/tasks/{task.id}/workspace").json()


def may(who, task):
    allowed = workspace(who, task)["allowed"]
    return {name for name in ("claim", "release", "review") if allowed[name]} | set(allowed["outcomes"])


def test_what_each_account_may_do_follows_the_task(lawyer, colleague, staff, outsider, task):
    Role.objects.update(review_policy="all")
    cast_of = (lawyer, colleague, staff)
    assert workspace(outsider, task)["code"] == "not_found"
    assert [may(who, task) for who in cast_of] == [{"claim"}, {"claim"}, set()]
    claims.claim(actor=lawyer, task_id=task.id)
    assert [may(who, task) for who in cast_of] == [{"release", "deliver", "decline"}, set(), set()]
    first = cast.answered(task, lawyer)
    assert [may(who, task) for who in cast_of] == [set(), set(), {"review"}]
    reviewing.review(actor=staff, task_id=task.id, submission_id=first.id, approve=False, comment="More.")
    assert [may(who, task) for who in cast_of] == [{"claim", "release"}, set(), set()]


def test_a_reviewer_is_not_offered_their_own_work(task):
    reviewer = cast.account("reviewer", "legal", reviewer=True)
    Role.objects.update(review_policy="all")
    cast.answered(task, reviewer)
    assert may(reviewer, task) == set()


def test_each_round_shows_its_answer_its_author_and_its_review(lawyer, machine, staff, task):
    Role.objects.update(review_policy="machine")
    first = cast.answered(task, machine, "One.", files=[cast.upload()], provenance={"model": "small"})
    reviewing.review(actor=staff, task_id=task.id, submission_id=first.id, approve=False, comment="More.")
    claims.release(actor=machine, task_id=task.id)
    cast.answered(task, lawyer, "Two.")
    found = workspace(lawyer, task)
    assert [(one["number"], one["feedback"]) for one in found["rounds"]] == [(1, ""), (2, "More.")]
    one, two = found["submissions"]
    assert (one["author_kind"], one["model"], one["artifacts"][0]["original_filename"]) == (
        "machine",
        "small",
        "opinion.txt",
    )
    assert (one["review"]["reviewer"], one["review"]["approved"]) == ("staff", False)
    assert (two["round"], two["author"], two["author_kind"], two["review"]) == (2, "lawyer", "person", None)
