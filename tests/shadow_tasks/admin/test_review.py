"""The review page, and the policies that send work to it."""

import io
import zipfile

import pytest
from django.urls import reverse

from shadow_tasks.admin.base import url_of
from shadow_tasks.errors import Forbidden
from shadow_tasks.models import Review, Role
from shadow_tasks.tasks import claims, engine
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast
from tests.support.console import last_entry, next_for_worker, words


def decide(console, submission, decision, comment=""):
    form = {"submission": submission.id, "decision": decision, "comment": comment}
    return console.post(reverse("admin:review", args=[submission.task_id]), form, follow=True)


def set_policy(console, **policy):
    return console.do("set_policies", Role.objects.get(name="legal"), **{"review_policy": "none"} | policy)


@pytest.mark.parametrize(
    ("policy", "by_person", "by_machine"),
    [("none", "submitted", "submitted"), ("machine", "submitted", "in_review"), ("all", "in_review", "in_review")],
)
def test_one_setting_decides_whose_work_is_reviewed(as_admin, lawyer, machine, policy, by_person, by_machine):
    set_policy(as_admin, review_policy=policy)
    for author, status in [(lawyer, by_person), (machine, by_machine)]:
        task = cast.parked()
        cast.answered(task, author)
        assert task.status == status
        assert (engine.answer_for(key=task.key, turn="1") is None) == (status == "in_review")


def test_a_policy_change_is_audited_and_approves_nothing(as_admin, administrator, machine, task):
    set_policy(as_admin, review_policy="machine")
    cast.answered(task, machine)

    set_policy(as_admin, review_policy="none", due_hours=8)

    actor, details = last_entry("role_changed")
    assert (actor, details["role"], details["due_hours"]) == (administrator.id, "legal", 8)
    assert (details["before"]["review_policy"], details["review_policy"]) == ("machine", "none")
    task.refresh_from_db()
    assert task.status == "in_review"


def test_people_only_frees_machines_claims_and_refuses_new_ones(as_admin, machine, lawyer):
    by_machine, by_worker, by_hand = cast.parked(priority=2), cast.parked(priority=1), cast.parked()
    claims.claim(actor=machine, task_id=by_machine.id)
    assert next_for_worker(lawyer) == by_worker
    claims.claim(actor=lawyer, task_id=by_hand.id)

    set_policy(as_admin, people_only="on")

    assert list(lawyer.tasks.all()) == [by_hand] and not machine.tasks.exists()
    with pytest.raises(Forbidden):
        claims.claim(actor=machine, task_id=by_machine.id)


def test_policies_that_make_no_sense_are_refused_or_flagged(as_admin, lawyer, outsider):
    assert "its own fallback" in words(set_policy(as_admin, fallback_role="legal"))
    assert set_policy(as_admin, due_hours=0).status_code == set_policy(as_admin, due_hours=10**9).status_code == 400
    set_policy(as_admin, review_policy="all", fallback_role="design")
    assert "will not move to design" in as_admin.read(url_of(Role.objects.get(name="legal")))
    assert as_admin.add(Role, name="legal", review_policy="none").status_code == 409
    assert Role.objects.get(name="legal").review_policy == "all"


@pytest.mark.parametrize("name", ["法务/合同 #1?", "a_2Fb", "add"])
def test_a_role_of_any_name_has_a_page(as_admin, name):
    assert as_admin.add(Role, name=name, review_policy="all").context["role"].name == name


@pytest.fixture
def draft(machine, task):
    Role.objects.update(review_policy="machine")
    return cast.answered(task, machine, "Pay in 30 days.", files=[cast.upload("a.txt"), cast.upload("b.txt")])


def test_rework_then_approval(as_staff, staff, machine, task, draft):
    assert decide(as_staff, draft, "rework").status_code == 400
    decide(as_staff, draft, "rework", "Make it 60.")
    files = [cast.upload("a.txt", b"new"), cast.upload("c.txt")]
    second = cast.answered(task, machine, "Pay in 60 days.", files=files)

    page = as_staff.get(url_of(task))
    assert "Pay in <del>30</del><ins>60</ins> days." in words(page)
    assert page.context["file_changes"] == [("a.txt", "changed"), ("b.txt", "removed"), ("c.txt", "added")]
    assert engine.answer_for(key=task.key, turn="1") is None

    assert "Approved by staff" in words(decide(as_staff, second, "approve"))
    assert engine.answer_for(key=task.key, turn="1") == second
    assert last_entry("approved")[0] == staff.id


def test_a_decision_on_a_replaced_submission_is_refused_and_its_comment_kept(as_staff, as_admin, machine, task, draft):
    decide(as_admin, draft, "rework", "Again.")
    assert "My long comment" in words(decide(as_staff, draft, "rework", "My long comment"))
    second = cast.answered(task, machine, "Pay never.")

    refused = decide(as_staff, draft, "approve", "My long comment")

    assert refused.status_code == 409
    assert "decided or replaced" in words(refused) and "My long comment" in words(refused)
    assert not Review.objects.filter(submission=second).exists()


def test_a_form_that_names_no_decision_decides_nothing(as_staff, draft):
    assert decide(as_staff, draft, "", "Fine").status_code == 400
    assert not Review.objects.exists()


def test_not_even_an_administrator_approves_their_own_work(as_admin, administrator, task):
    Role.objects.update(review_policy="all")
    own = cast.answered(task, administrator)
    assert 'value="approve"' not in as_admin.read(url_of(task))
    assert decide(as_admin, own, "approve").status_code == 403
    assert not Review.objects.exists()


def test_a_refusal_to_do_the_work_is_shown_as_one(as_staff, machine, task):
    Role.objects.update(review_policy="machine")
    cast.answered(task, machine, "Looks fine", outcome="decline")
    assert "<b>Decline</b>. Approving this submission confirms that decision." in as_staff.read(url_of(task))


def test_a_managers_assignments_are_shown_in_full(as_staff, lawyer):
    task = cast.parked(kind="delegate", reports=[{"role": "paralegal", "name": "Paralegal"}])
    first = {"role": "paralegal", "title": "Collect", "brief": "All NDAs", "acceptance_criteria": ["None missing"]}
    cast.answered(task, lawyer, "", outcome="delegate", delegations=[first, first | {"after": [0]}])
    page = as_staff.read(url_of(task))
    assert all(text in page for text in ["Collect", "All NDAs", "None missing", "for paralegal, after 1"])


def test_peoples_text_stays_text(as_staff, machine):
    markup = "<img src=x onerror=1>"
    task = cast.parked(title=markup, brief=markup, project=markup, ancestors=[Ancestor(markup, markup, markup)])
    Role.objects.update(review_policy="machine")
    decide(as_staff, cast.answered(task, machine, markup, provenance={"model": markup}), "rework", markup)
    cast.answered(task, machine, f"{markup}\n\n{markup}")
    pages = [
        url_of(task),
        "/admin/",
        *(f"/admin/shadow_tasks/{name}/" for name in ["task", "submission", "auditentry"]),
    ]
    for response in [*map(as_staff.get, pages), as_staff.ask("cancel", task), as_staff.do("retry", task)]:
        assert b"&lt;img src=x" in response.content and markup.encode() not in response.content


def test_downloads_are_attachments_and_are_audited(as_staff, staff, task, draft):
    file = draft.attachments.first().artifact
    response = as_staff.get(reverse("admin:download", args=[file.id]))
    assert response.getvalue() == b"fine"
    assert response["Content-Disposition"].startswith("attachment")
    actor, details = last_entry("downloaded")
    assert (actor, details["file"]) == (staff.id, file.id)

    bundle = zipfile.ZipFile(io.BytesIO(as_staff.get(reverse("admin:evidence", args=[task.id])).getvalue()))
    assert b"Pay in 30 days." in [bundle.read(name) for name in bundle.namelist()]
    assert task.id.encode() in as_staff.get(reverse("admin:export", args=["csv"])).getvalue()


def test_erasing_a_task_needs_a_tick_and_leaves_its_page_working(as_admin, task, draft):
    as_admin.do("cancel", task, reason="Private matter")
    engine.mark_told(task_id=task.id)
    assert as_admin.do("erase", task).status_code == 400
    assert "Pay in 30 days." in as_admin.read(url_of(task))

    as_admin.do("erase", task, understood="on")

    page = as_admin.read(url_of(task))
    assert "Task erased" in page
    assert not any(text in page for text in ["Pay in 30 days.", "Private matter", "a.txt"])
