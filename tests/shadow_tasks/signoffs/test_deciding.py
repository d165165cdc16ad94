"""Who may decide on a sign-off or a review, and what a decision does. Mostly over REST."""

import threading
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from django.db import connection

from shadow_tasks.accounts import staffing
from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Refused
from shadow_tasks.models import Role, Submission
from shadow_tasks.tasks import claims, due_times, ending, engine, policies, reviewing, triaging
from shadow_tasks.tasks.answers import Answer
from shadow_tasks.tasks.parking import Ancestor
from shadow_tasks.tasks.submitting import submit
from shadow_tasks.text import sha256
from tests.support import cast
from tests.support.console import last_entry
from tests.support.scene import aged


def post(who, task, verb, **body):
    response = cast.api(who).post(f"/api/v1/tasks/{task.id}/{verb}", body, format="json")
    task.refresh_from_db()
    return response


def decide(who, task, outcome="approve", text="", round=1, **body):
    return post(who, task, "submit", outcome=outcome, deliverable_text=text, round=round, **body)


def refusal(response):
    return response.status_code, response.json()["code"]


def counted(task):
    found = task.submissions.filter(late=False).order_by("round", "place")
    return [(one.author.username, one.outcome) for one in found]


def taken_by_engine(task, turn="1"):
    answer = engine.answer_for(key=task.key, turn=turn)
    return answer and answer.outcome


def allowed(who, task):
    return cast.api(who).get(f"/api/v1/tasks/{task.id}/workspace").json()["allowed"]


@pytest.fixture
def third(db):
    return cast.account("third", "legal")


@pytest.fixture(autouse=True)
def the_trail_stays_clean(request):
    request.getfixturevalue("committed_db" if "committed_db" in request.fixturenames else "db")
    yield
    assert list(problems()) == []


@pytest.mark.parametrize("claim", [False, True])
@pytest.mark.parametrize("body", [{}, {"outcome": "deliver"}, {"outcome": "decline"}])
def test_there_is_no_default_outcome(lawyer, claim, body):
    task = cast.sign_off()
    if claim:
        post(lawyer, task, "claim")
    response = post(lawyer, task, "submit", deliverable_text="No, do not publish.", round=1, **body)
    assert refusal(response) == (400, "wrong_outcome")
    assert not task.submissions.exists()


@pytest.mark.parametrize("outcome", ["reject", "request_changes"])
@pytest.mark.parametrize("text", ["", " \u200b\n"])
def test_a_refusal_needs_reasons(lawyer, outcome, text):
    assert refusal(decide(lawyer, cast.sign_off(), outcome, text)) == (400, "reason_required")


@pytest.mark.parametrize("outcome", ["approve", "request_changes", "reject"])
def test_one_decision_reaches_the_engine_with_no_claim(lawyer, outcome):
    task = cast.sign_off()
    assert decide(lawyer, task, outcome, "Because").json()["status"] == "submitted"
    assert (task.holder, task.engine_due, taken_by_engine(task)) == (lawyer, True, outcome)


def test_without_a_claim_the_round_must_be_named(lawyer):
    task = cast.sign_off()
    assert refusal(post(lawyer, task, "submit", outcome="approve")) == (409, "not_claimed")
    post(lawyer, task, "claim")
    assert post(lawyer, task, "submit", outcome="approve").json()["status"] == "submitted"


def test_a_claim_keeps_others_out_when_one_approval_is_enough(lawyer, colleague):
    task = cast.sign_off()
    post(lawyer, task, "claim")
    assert decide(colleague, task).json()["kept"]
    assert (task.status, task.holder, counted(task)) == ("claimed", lawyer, [])


def test_it_takes_as_many_different_people_as_the_terms_say(lawyer, colleague, third):
    task = cast.sign_off(3)
    post(lawyer, task, "claim")
    for number, signer in enumerate([colleague, lawyer], 1):
        assert decide(signer, task).json()["message"] == f"Saved. This is approval {number} of 3."
        assert (task.engine_due, taken_by_engine(task)) == (False, None)
    assert (task.status, task.holder) == ("pending", None)
    assert decide(third, task).json()["status"] == "submitted"
    approvers = cast.api(third).get(f"/api/v1/tasks/{task.id}").json()["sign_off"]["approved_by"]
    assert [one["name"] for one in approvers] == ["colleague", "lawyer", "third"]


def test_one_person_cannot_approve_twice(lawyer):
    task = cast.sign_off(2)
    decide(lawyer, task)
    assert refusal(decide(lawyer, task, text="And again")) == (403, "already_approved")
    assert refusal(post(lawyer, task, "claim")) == (403, "already_approved")
    assert (task.status, counted(task)) == ("pending", [("lawyer", "approve")])


@pytest.mark.parametrize("claim", [False, True])
def test_a_retry_has_no_further_effect_at_any_stage(lawyer, colleague, claim):
    task = cast.sign_off(2)
    if claim:
        post(lawyer, task, "claim")
    first = decide(lawyer, task).json()["submission_id"]
    assert decide(lawyer, task).json()["submission_id"] == first
    last = decide(colleague, task).json()["submission_id"]
    assert [decide(one, task).json()["submission_id"] for one in (lawyer, colleague)] == [first, last]
    cast.sign_off(2, key=task.key, turn="2")
    assert decide(lawyer, task).json()["submission_id"] == first
    assert (task.submissions.count(), task.status, task.recused) == (2, "pending", "")


def test_a_refusal_ends_the_round_even_from_one_who_has_approved(lawyer, colleague):
    task = cast.sign_off(2)
    decide(lawyer, task)
    assert allowed(lawyer, task)["outcomes"] == ["request_changes", "reject"]
    post(colleague, task, "claim")
    assert decide(lawyer, task, "reject", "I misread it.").json()["status"] == "submitted"
    assert decide(colleague, task).json()["kept"]
    assert (counted(task), taken_by_engine(task)) == ([("lawyer", "approve"), ("lawyer", "reject")], "reject")


def test_approvals_do_not_carry_into_a_new_round(lawyer, colleague):
    task = cast.sign_off(2)
    decide(lawyer, task)
    cast.sign_off(2, key=task.key, ancestors=[cast.draft("Launch today.")], outdated=True)
    stale = decide(colleague, task)
    assert (*refusal(stale), stale.json()["kept"]) == (409, "stale_round", True)
    assert decide(colleague, task, round=2).json()["status"] == "pending"
    assert decide(lawyer, task, round=2).json()["status"] == "submitted"


def test_a_round_that_has_not_begun_cannot_be_approved(lawyer):
    task = cast.sign_off()
    assert refusal(decide(lawyer, task, round=2)) == (409, "stale_round")
    assert (task.status, counted(task)) == ("pending", [])


def test_only_named_signers_count(lawyer, colleague, third):
    task = cast.sign_off(2, named=[lawyer, colleague])
    assert refusal(decide(third, task)) == refusal(decide(third, task, "reject", "No")) == (403, "not_named")
    assert [decide(one, task).json()["status"] for one in (lawyer, colleague)] == ["pending", "submitted"]


def test_being_staff_or_an_administrator_is_not_enough(staff, administrator, lawyer):
    task = cast.sign_off()
    assert refusal(decide(administrator, task)) == refusal(decide(staff, task)) == (403, "role_not_granted")
    assert refusal(post(administrator, task, "claim")) == (403, "role_not_granted")
    with_file = {"outcome": "approve", "round": 1, "files": BytesIO(b"stamp")}
    response = cast.api(administrator).post(f"/api/v1/tasks/{task.id}/submit", with_file, format="multipart")
    assert refusal(response) == (403, "role_not_granted")
    decide(lawyer, task)
    assert decide(administrator, task).status_code == 409
    assert Submission.objects.get().author == lawyer


def test_an_administrator_who_loses_the_grant_loses_the_claim(administrator):
    owner, task = cast.account("owner", "legal", admin=True), cast.sign_off()
    post(owner, task, "claim")
    staffing.remove_grant(actor=administrator, grant_id=owner.grants.get().id)
    task.refresh_from_db()
    assert (task.status, task.holder) == ("pending", None)


def test_a_grant_in_another_project_shows_nothing(lawyer):
    assert decide(cast.account("other", "legal", project="globex"), cast.sign_off()).status_code == 404


def test_machines_sign_only_where_the_terms_say_so(machine, lawyer):
    task = cast.sign_off()
    assert refusal(decide(machine, task)) == refusal(post(machine, task, "claim")) == (403, "people_only")
    assert refusal(decide(lawyer, task, provenance={"model": "llama"})) == (403, "people_only")

    task = cast.sign_off(2, machines=True)
    decide(machine, task)
    decide(lawyer, task, provenance={"model": "llama"})
    assert (task.status, [one.author_kind for one in task.submissions.all()]) == ("submitted", ["machine"] * 2)


@pytest.mark.parametrize(
    ("policy", "needed"), [({"people_only": True}, 1), ({"review_policy": "machine"}, 1), ({"review_policy": "all"}, 2)]
)
def test_the_roles_policy_tightens_the_terms_and_no_review_follows(machine, lawyer, colleague, policy, needed):
    Role.objects.update(**policy)
    task = cast.sign_off(machines=True)
    assert refusal(decide(machine, task)) == (403, "people_only")
    statuses = [decide(one, task).json()["status"] for one in (lawyer, colleague)[:needed]]
    assert statuses == ["pending", "submitted"][-needed:]


@pytest.mark.parametrize("kind", ["sign_off", "review"])
def test_nobody_decides_on_their_own_work_unless_the_role_allows_it(lawyer, administrator, kind):
    task = cast.parked(kind=kind, ancestors=[cast.written_by(lawyer)])
    assert refusal(post(lawyer, task, "claim")) == (403, "own_work")
    assert (allowed(lawyer, task)["barred"], allowed(lawyer, task)["outcomes"]) == ("own_work", [])

    policies.set_role_policy(actor=administrator, name="legal", own_work_allowed=True)
    assert post(lawyer, task, "claim").status_code == 200
    policies.set_role_policy(actor=administrator, name="legal")
    assert decide(lawyer, task).status_code >= 400
    assert (task.status, task.holder, counted(task)) == ("pending", None, [])

    policies.set_role_policy(actor=administrator, name="legal", own_work_allowed=True)
    post(lawyer, task, "claim")
    assert decide(lawyer, task).json()["status"] == "submitted"
    assert last_entry("submitted")[1]["policy"]["own_work_allowed"]


def test_a_sign_off_covers_distant_work_and_a_review_does_not(lawyer):
    ancestors = [cast.written_by(lawyer, direct=False), cast.draft()]
    assert refusal(decide(lawyer, cast.sign_off(ancestors=ancestors))) == (403, "own_work")
    assert post(lawyer, cast.parked(kind="review", ancestors=ancestors), "claim").status_code == 200


def test_allowing_own_work_does_not_let_one_person_approve_twice(lawyer, administrator):
    task = cast.sign_off(2)
    decide(lawyer, task)
    policies.set_role_policy(actor=administrator, name="legal", own_work_allowed=True)
    assert refusal(decide(lawyer, task, text="Again")) == (403, "already_approved")


def test_a_review_that_is_sent_back_can_be_redone_after_a_change_of_policy(lawyer, administrator):
    policies.set_role_policy(actor=administrator, name="legal", review_policy="all")
    task = cast.parked(kind="review")
    first = cast.answered(task, lawyer, outcome="approve")
    policies.set_role_policy(actor=administrator, name="legal", review_policy="all", own_work_allowed=True)
    reviewing.review(actor=administrator, task_id=task.id, submission_id=first.id, approve=False, comment="Reread it.")
    assert post(lawyer, task, "claim").status_code == 200


@pytest.mark.parametrize("change", ["not named", "machine", "no grant", "two approvals", "none"])
def test_a_new_round_is_kept_only_for_one_who_could_finish_it(lawyer, colleague, machine, administrator, change):
    holder = {"machine": machine, "no grant": administrator}.get(change, lawyer)
    task = cast.parked()
    cast.answered(task, holder)
    terms = {"not named": {"named": [colleague]}, "two approvals": {"approvals": 2}}.get(change, {})
    task = cast.sign_off(key=task.key, turn="2", **terms)
    assert task.holder == (lawyer if change == "none" else None)
    assert post(colleague, task, "claim").status_code == (409 if change == "none" else 200)


@pytest.mark.parametrize(("chosen", "sent"), [([], ["draft", "prices"]), (["prices"], ["prices"])])
def test_a_request_for_changes_names_the_work_that_goes_back(lawyer, chosen, sent):
    ancestors = [cast.draft(), cast.draft(item_id="prices"), cast.draft(item_id="fixed", returnable=False)]
    task = cast.sign_off(ancestors=ancestors)
    assert decide(lawyer, task, "request_changes", "Wrong", send_back=["fixed"]).status_code == 400
    assert decide(lawyer, task, "approve", send_back=["draft"]).status_code == 400
    decide(lawyer, task, "request_changes", "Wrong", send_back=chosen)
    assert Submission.objects.get().send_back == last_entry("submitted")[1]["send_back"] == sent


def test_ordinary_work_requests_changes_only_to_what_can_go_back(lawyer):
    alone, fed = cast.parked(), cast.parked(ancestors=[cast.draft()])
    for task in (alone, fed):
        post(lawyer, task, "claim")
    assert refusal(decide(lawyer, alone, "request_changes", "Wrong")) == (400, "wrong_outcome")
    decide(lawyer, fed, "request_changes", "Wrong")
    assert Submission.objects.get().send_back == ["draft"]


def test_a_decision_records_the_terms_and_all_that_was_shown(lawyer):
    task = cast.sign_off(named=[lawyer], ancestors=[cast.draft("Text", files=[cast.upload("a.txt", b"File")])])
    decide(lawyer, task)
    details = last_entry("submitted")[1]
    assert details["shown"] == {
        "brief": sha256("Read the terms."),
        "work": [{"text": sha256("Text"), "files": [sha256("File")]}],
    }
    terms = {"approvals": 1, "named": [lawyer.id], "machines_may_sign": False}
    assert details["policy"] == terms | {"people_only": False, "own_work_allowed": False}


def test_nobody_approves_files_that_have_not_arrived(lawyer):
    task = cast.sign_off(ancestors=[cast.draft(pending_files=["prices.csv"])])
    assert refusal(decide(lawyer, task)) == (409, "files_pending")
    engine.attach_upstream_files(upstream_id=task.upstream.get().id, uploads=[cast.upload("prices.csv", b"9")])
    assert decide(lawyer, task).json()["status"] == "submitted"
    assert last_entry("submitted")[1]["shown"]["work"][0]["files"] == [sha256("9")]


def test_the_next_round_shows_a_change_in_any_piece(lawyer):
    def ask(turn, first):
        return cast.sign_off(key="k", turn=turn, ancestors=[Ancestor("A", "writer", first), Ancestor("B", "x", "Same")])

    ask("1", "Monday")
    [changed] = cast.api(lawyer).get(f"/api/v1/artifacts/context/{ask('2', 'Friday').id}").json()["differences"]
    assert (changed["title"], changed["text"][1]) == ("A", {"kind": "added", "text": "Friday"})


@pytest.mark.parametrize("end", [ending.cancel, ending.waive])
def test_the_last_approval_does_not_revive_an_ended_sign_off(lawyer, colleague, staff, end):
    task = cast.sign_off(2)
    decide(lawyer, task)
    end(actor=staff, task_id=task.id, reason="Overtaken")
    assert refusal(decide(colleague, task)) == (409, "cancelled")
    assert (task.status, taken_by_engine(task)) == ("cancelled", None)


def test_too_many_rounds_stop_for_staff_and_never_approve(lawyer, staff, settings):
    settings.SHADOW_MAX_ROUNDS = 2
    statuses = []
    for turn in range(1, 6):
        task = cast.sign_off(key="k", turn=str(turn))
        statuses.append(task.status)
        if task.status == "failed":
            assert f"through {turn - 1} rounds" in task.status_reason
            assert decide(lawyer, task, round=turn).status_code == 409
            assert taken_by_engine(task, str(turn)) is None
            triaging.retry(actor=staff, task_id=task.id)
        assert decide(lawyer, task, "request_changes", "Not yet", round=turn).status_code == 200
    assert statuses == ["pending", "pending", "failed", "pending", "failed"]


def escalated(task):
    aged(task, deadline=1)
    due_times.Clock().escalate_overdue()
    task.refresh_from_db()
    return task


def test_a_sign_off_never_moves_to_a_fallback_role_and_comes_back_from_one(lawyer, outsider):
    Role.objects.filter(name="legal").update(fallback_role="design")
    assert escalated(cast.sign_off()).role_id == "legal"
    moved = escalated(cast.parked())
    assert moved.role_id == "design"
    cast.answered(moved, outsider)
    task = cast.sign_off(key=moved.key, turn="2")
    assert (task.role_id, task.holder, decide(outsider, task, round=2).status_code) == ("legal", None, 404)


def test_a_fallback_role_is_no_way_to_review_ones_own_work(lawyer):
    author = cast.account("author", "writer", "design")
    ancestors = [cast.written_by(author, "writer")]
    Role.objects.filter(name="legal").update(fallback_role="design")
    assert escalated(cast.parked(kind="review", ancestors=ancestors)).role_id == "legal", "only its author is there"

    cast.account("designer", "design")
    Role.objects.filter(name="design").update(own_work_allowed=True)
    assert escalated(cast.parked(kind="review", ancestors=ancestors)).role_id == "legal", "its policy is weaker"

    Role.objects.update(own_work_allowed=False)
    Role.objects.filter(name="legal").update(own_work_allowed=True)
    moved = escalated(cast.parked(kind="review", ancestors=ancestors))
    assert (moved.role_id, refusal(post(author, moved, "claim"))) == ("design", (403, "own_work"))


def test_staff_cannot_assign_it_to_one_who_may_not_decide(lawyer, colleague, staff):
    task = cast.sign_off(named=[lawyer])
    with pytest.raises(Refused, match="named signers"):
        triaging.assign(actor=staff, task_id=task.id, account_id=colleague.id)
    assert claims.claim(actor=lawyer, task_id=task.id).holder == lawyer


@pytest.mark.parametrize("outcomes", [["approve"] * 4, ["approve", "reject", "approve", "request_changes"]])
def test_signers_who_race_end_a_round_once(committed_db, outcomes):
    signers = [cast.account(f"signer{number}", "legal") for number in range(len(outcomes))]
    tasks, together = [cast.sign_off(2) for _ in range(5)], threading.Barrier(2 * len(signers))

    def race(signer, outcome):
        for task in tasks:
            together.wait(60)
            try:
                submit(actor=signer, task_id=task.id, answer=Answer("Because", outcome), round=1)
            except Refused as error:
                assert error.status == 409
        connection.close()

    with ThreadPoolExecutor(together.parties) as threads:
        list(threads.map(race, signers * 2, outcomes * 2))  # Each sends twice at once.

    for task in tasks:
        *earlier, (last_signer, last) = counted(task)
        assert [outcome for _, outcome in earlier] in ([["approve"]] if last == "approve" else [[], ["approve"]])
        assert last_signer not in dict(earlier)
        assert (taken_by_engine(task), task.submissions.count()) == (last, len(signers))
