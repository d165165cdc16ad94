"""Each view of the queue leaves out what the account may not decide, and its count agrees."""

import pytest

from shadow_tasks.models import Role
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.views import VIEWS
from tests.support import cast


def titles(who, **query):
    return {task["title"] for task in cast.api(who).get("/api/v1/tasks", query).json()}


def views(who, **scope):
    listed = {view: titles(who, view=view, **scope) for view in VIEWS}
    counts = cast.api(who).get("/api/v1/tasks/counts", scope).json()
    assert {view: counts[view] for view in VIEWS} == {view: len(found) for view, found in listed.items()}
    return {view: found for view, found in listed.items() if found}


@pytest.fixture
def mixed(lawyer, colleague, machine):
    own = [cast.written_by(lawyer)]
    cast.sign_off(title="open")
    cast.sign_off(title="machines too", machines=True, project="acme")
    cast.sign_off(title="named", named=[colleague])
    cast.sign_off(title="own", ancestors=own)
    cast.parked(title="own review", kind="review", ancestors=own)
    cast.decided(cast.sign_off(2, title="half", project="acme"), lawyer)
    both, refused = cast.sign_off(2, title="both"), cast.sign_off(2, title="refused")
    for task in (both, refused):
        cast.decided(task, lawyer)
    cast.decided(both, colleague)
    cast.decided(refused, lawyer, "reject", "No")
    cast.decided(cast.sign_off(key="k", title="kept"), colleague, "request_changes", "No")
    cast.sign_off(key="k", title="kept", turn="2", named=[colleague], feedback="Changed")
    claims.claim(actor=colleague, task_id=cast.sign_off(title="claimed").id)


def test_each_account_sees_what_it_may_take(mixed, lawyer, colleague, machine):
    assert views(lawyer) == {"available": {"open", "machines too"}, "done": {"Sign off", "half", "both", "refused"}}
    assert views(colleague) == {
        "available": {"open", "machines too", "named", "own", "own review", "half"},
        "mine": {"claimed"},
        "rework": {"kept"},
        "done": {"both"},
    }
    assert views(machine) == {"available": {"machines too", "own review"}}
    assert views(lawyer, project="acme") == {"available": {"machines too"}, "done": {"half"}}


def test_the_counts_of_staff_agree_too(mixed, staff, administrator):
    assert views(staff) == {}
    assert "named" not in views(administrator)["available"]


def test_done_can_be_narrowed_by_status(mixed, lawyer):
    assert titles(lawyer, view="done", status="submitted") == {"Sign off", "both", "refused"}
    assert titles(lawyer, view="done", status="pending") == {"half"}
    assert titles(lawyer, view="done", assigned_to_me=True) == {"Sign off", "refused"}


def test_a_reviewer_is_shown_their_own_work_only_where_the_role_allows_it(db):
    solo = cast.account("solo", "legal", reviewer=True)
    Role.objects.update(review_policy="all")
    cast.answered(cast.parked(title="mine"), solo)
    assert "review" not in views(solo)
    Role.objects.update(own_work_allowed=True)
    assert views(solo)["review"] == {"mine"}
