"""Sign-offs in the console: their page, their run, and those that too few can decide."""

import io
import re
from zipfile import ZipFile

import orjson
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from shadow_tasks.accounts import staffing
from shadow_tasks.admin.base import url_of
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.db import triggers
from shadow_tasks.models import AuditEntry, Role, Task
from shadow_tasks.tasks import claims, ending, policies
from shadow_tasks.tasks.parking import park
from tests.support import cast
from tests.support.console import Console, words
from tests.support.scene import launch


@pytest.fixture
def run(administrator):
    return launch(administrator)


def section(page, name):
    return re.search(rf'id="{name}".*?</section>', page, re.DOTALL)[0]


def test_the_page_shows_what_is_signed_the_difference_and_every_decision(as_staff, run):
    page = as_staff.read(url_of(run.sign_off))
    signed = section(page, "signed")
    assert "Acme Sleep may help you rest." in signed and "prices.csv" in signed and "<details" not in signed
    assert "<del>cures</del>" in section(page, "changes") and "File changed" in section(page, "changes")
    first, second = section(page, "round-1"), section(page, "round-2")
    assert first.index("Ada Okafor") < first.index("Mei Lin") < first.index("We cannot say that it cures anything.")
    assert "Work to send back: The press release" in first
    assert "1 of 2 approvals" in second and "Ada Okafor" not in second
    assert "2 approvals. People only." in page and "Signed off" not in page

    cast.decided(run.sign_off, run.ada)
    assert "Signed off" in as_staff.read(url_of(run.sign_off))


@pytest.mark.parametrize("ended", ["rejected", "waived", "superseded"])
def test_the_page_never_says_signed_off_of_what_is_not(as_staff, staff, lawyer, colleague, ended):
    task = cast.sign_off(2)
    cast.decided(task, lawyer)
    if ended == "waived":
        ending.waive(actor=staff, task_id=task.id, reason="No time")
    else:
        cast.decided(task, colleague, "reject" if ended == "rejected" else "approve", "Because")
    if ended == "superseded":
        cast.sign_off(2, key=task.key, turn="2")
    page = as_staff.read(url_of(task))
    assert {"rejected": "Rejected", "waived": "No sign-off was given", "superseded": "Superseded"}[ended] in page
    assert "Signed off" not in page


def test_users_text_stays_text(as_staff):
    mark = "<img src=x>"
    signer = cast.account("signer", "legal", display_name=mark)
    for turn in "12":
        task = cast.sign_off(1, [signer], key="k", turn=turn, run_id=f'{mark}"/?', ancestors=[cast.draft(mark + turn)])
        cast.decided(task, signer, "request_changes", mark)
    for url in (url_of(task), Tasks.list_url(run=task.run_id)):
        page = as_staff.get(url).content.decode()
        assert "&lt;img src=x&gt;" in page and mark not in page
    link = re.search(r'href="([^"]+)">Download the run', page)[1]
    assert re.fullmatch(r'attachment; filename="[\w .=-]+"', as_staff.get(link)["Content-Disposition"])


def test_the_page_costs_the_same_however_many_rounds_it_has(as_staff, run, django_assert_num_queries):
    def next_round(turn):
        cast.sign_off(2, key=run.sign_off.key, role="counsel", turn=turn)
        cast.decided(run.sign_off, run.ada)

    next_round("3")
    next_round("4")
    with CaptureQueriesContext(connection) as made:
        as_staff.read(url_of(run.sign_off))
    before = len(made)
    for turn in "567":
        next_round(turn)
    with django_assert_num_queries(before):
        as_staff.read(url_of(run.sign_off))


def test_a_task_leads_to_its_run_and_the_runs_evidence(as_staff, run):
    cast.parked(run_id="another", project="acme")
    listing = as_staff.get(as_staff.get(url_of(run.logo)).context["run_url"] + "&project=acme").context
    assert (set(listing["cl"].result_list), listing["cl"].result_count) == ({run.sign_off, run.logo}, 2)
    [(_, url)] = listing["shortcuts"]
    assert url in as_staff.read(url_of(run.logo))
    with ZipFile(io.BytesIO(as_staff.get(url).getvalue())) as archive:
        assert orjson.loads(archive.read("manifest.json"))["run_id"] == "run-7"
    assert as_staff.get(url.replace("run-7", "run-8")).status_code == 404


def test_an_answered_task_shows_the_policy_of_its_day(as_staff, administrator, lawyer):
    work, sign_off = cast.parked(), cast.sign_off()
    cast.answered(work, lawyer)
    cast.decided(sign_off, lawyer)
    policies.set_role_policy(actor=administrator, name="legal", review_policy="all", own_work_allowed=True)
    page = as_staff.read(url_of(work))
    assert "No review here" in page and "A second person" not in page
    assert "1 approval. People only. Nobody decides on their own work." in as_staff.read(url_of(sign_off))
    assert "A second person" in as_staff.read(url_of(cast.parked()))


@pytest.mark.parametrize(("policy", "said"), [("all", "went to review"), ("none", "accepted with no review here")])
def test_an_entry_with_no_policy_shows_only_what_it_proves(as_staff, lawyer, task, policy, said):
    Role.objects.update(review_policy=policy)
    cast.answered(task, lawyer)
    Role.objects.update(review_policy="machine")
    entry = AuditEntry.objects.get(action="submitted")
    details = {name: value for name, value in orjson.loads(entry.details).items() if name != "policy"}
    connection.check_constraints()  # PostgreSQL drops no trigger while checks are pending.
    triggers.remove()
    AuditEntry.objects.filter(id=entry.id).update(details=orjson.dumps(details).decode())
    page = as_staff.read(url_of(task))
    assert "Not recorded." in page and said in page and "A machine drafts" not in page


def test_the_review_form_follows_the_roles_rule_on_own_work(administrator, lawyer, task):
    Role.objects.update(review_policy="all")
    submission, console = cast.answered(task, administrator), Console(administrator)
    assert 'value="approve"' not in console.read(url_of(task))
    Role.objects.update(own_work_allowed=True)
    assert 'value="approve"' in console.read(url_of(task))
    decision = {"submission": submission.id, "decision": "approve"}
    assert "its own author" in words(console.post(f"{Tasks.list_url()}{task.id}/review/", decision, follow=True))


def test_assign_lists_only_those_who_may_decide(as_staff, administrator, lawyer, colleague, machine):
    def listed(*tasks):
        return set(as_staff.ask("assign", *tasks).context["form"].fields["account"].queryset)

    own, half = [cast.written_by(lawyer)], cast.sign_off(2, machines=True)
    cast.decided(half, colleague)
    assert listed(cast.sign_off(ancestors=own)) == {colleague}
    assert listed(half) == {lawyer, machine}
    assert listed(cast.sign_off(named=[lawyer]), cast.sign_off(named=[colleague])) == {lawyer, colleague}
    assert listed(cast.parked(kind="review", ancestors=own)) == {colleague, machine, administrator}


def unstaffed(console):
    [concern] = [one for one in console.get("/admin/").context["concerns"] if one["about"].name == "unstaffed"]
    listed = console.get(concern["url"]).context["cl"].result_list
    assert concern["count"] == len(listed)
    assert [task for task, _ in concern["tasks"]] == list(listed)[:5]
    return {task.title for task in listed}


def test_triage_catches_what_too_few_accounts_can_decide(as_staff, administrator, lawyer, colleague):
    solo = cast.account("solo", "tax", "audit")
    cast.account("gpu", "design", machine=True)
    cast.account("elsewhere", "legal", project="globex")
    own = [cast.written_by(solo, "tax")]
    cast.sign_off(title="own", role="audit", ancestors=own)
    cast.parked(title="own review", role="audit", kind="review", ancestors=own)
    claims.claim(actor=administrator, task_id=cast.parked(role="audit", kind="review", ancestors=own).id)
    claims.claim(actor=lawyer, task_id=cast.sign_off(3, title="three").id)
    cast.sign_off(3, title="three there", project="globex")
    cast.sign_off(title="no person", role="design")
    cast.sign_off(role="design", machines=True)
    cast.parked(title="no role", role="sales")
    named = cast.sign_off(title="named", named=[colleague])
    cast.decided(cast.sign_off(2, title="needs the leaver"), lawyer)
    cast.decided(cast.sign_off(2, title="the leaver has approved"), colleague)
    always = {"own", "own review", "three", "no person", "no role"}
    assert unstaffed(as_staff) == always

    staffing.deactivate(actor=administrator, account_id=colleague.id)
    assert unstaffed(as_staff) == always | {"named", "needs the leaver", "three there"}
    page = as_staff.read(url_of(named))
    assert "Cannot: deactivated" in page and "Cannot: not named" in page


def test_a_task_stopped_for_its_rounds_is_not_blamed_on_workers(as_staff, lawyer, settings):
    settings.SHADOW_MAX_ROUNDS = 1
    cast.sign_off(key=cast.sign_off().key, turn="2")
    failed = section(as_staff.read("/admin/"), "failed")
    assert "rounds without agreement" in failed and "orkers" not in failed


if connection.vendor == "sqlite":

    def test_finished_sign_offs_cost_triage_and_a_runs_list_nothing(as_staff, run, lawyer):
        def steps(url):
            counted = []
            connection.connection.set_progress_handler(lambda: counted.append(1), 10)
            as_staff.read(url)
            connection.connection.set_progress_handler(None, 0)
            return len(counted)

        urls, costs = ["/admin/", Tasks.list_url(attention="unstaffed"), Tasks.list_url(run="run-7")], []
        cast.sign_off(2, title="Too few")
        for more in (100, 1500):
            finished = park([cast.work(kind="sign_off", run_id="earlier") for _ in range(more)])
            Task.objects.filter(id__in=[task.id for task in finished]).update(status="resumed", recused=lawyer.id)
            costs.append([steps(url) for url in urls])
        assert all(many <= 1.2 * few + 10 for few, many in zip(*costs, strict=True)), costs
