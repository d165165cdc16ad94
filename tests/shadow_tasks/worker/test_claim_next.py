"""Which task a worker gets, and the life of its lease."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from shadow_tasks.accounts import nodes
from shadow_tasks.models import Kind, Role, Submission, Task, WorkerNode
from shadow_tasks.tasks import claims, ending
from shadow_tasks.tasks.work import Wanted, next_task, with_expired_leases, with_reservations_ending
from tests.shadow_tasks.worker.readings import actions, fresh
from tests.support import cast

URL = "/api/v1/tasks/claim-next"


@pytest.fixture(autouse=True)
def no_sightings_left_over():
    yield
    nodes._sightings.clear()


def poll(account, **body):
    return cast.api(account).post(URL, body, format="json")


def tell(account, offer, verb, **body):
    body = {"claim_token": offer["claim_token"], **body}
    return cast.api(account).post(f"/api/v1/tasks/{offer['task']['id']}/{verb}", body, format="json")


def drain(account, **body):
    titles = []
    while (response := poll(account, **body)).status_code == 200:
        titles.append(response.json()["task"]["title"])
    assert response.status_code == 204
    return titles


def run_out(task):
    Task.objects.filter(id=task.id).update(lease_expires_at=timezone.now() - timedelta(seconds=1))


def test_tasks_come_by_priority_and_then_age_across_roles_and_rework(db):
    node = cast.account("node", "legal", "design", machine=True)
    cast.parked(title="old", role="design")
    cast.parked(title="rework", key="k")
    cast.parked(title="rework", key="k", turn="2", feedback="Again.")
    cast.parked(title="new")
    cast.parked(title="urgent", role="design", priority=1)
    cast.parked(title="not ours", role="sales", priority=0)

    assert drain(node) == ["urgent", "old", "rework", "new"]


def test_a_worker_gets_only_its_projects_roles_and_kinds(db):
    node = cast.account("node", "legal", "design", project="a", machine=True)
    cast.parked(title="other project", project="b")
    cast.parked(title="other role", project="a", role="design")
    cast.parked(title="other kind", project="a", kind=Kind.DELEGATE)
    cast.parked(title="ours", project="a")

    assert drain(node, roles=["legal"], kinds=["work", "review"]) == ["ours"]


def test_a_role_that_the_account_lacks_is_named_beside_those_it_has(machine):
    response = poll(machine, roles=["legal", "lgeal"])

    assert (response.status_code, response.json()["code"]) == (403, "role_not_granted")
    assert "does not hold the role lgeal. Its roles: legal." in response.json()["detail"]


def test_an_administrators_worker_takes_only_roles_that_it_names(administrator, task):
    assert poll(administrator).status_code == 403
    assert drain(administrator, roles=["legal"]) == [task.title]


@pytest.mark.parametrize("machine_account", [True, False])
def test_a_people_only_role_is_closed_to_a_worker_on_any_account(db, machine_account):
    account = cast.account("both", "legal", "design", machine=machine_account)
    Role.objects.filter(name="legal").update(people_only=True)
    cast.parked(title="for people")
    cast.parked(title="for anyone", role="design")

    assert poll(account, roles=["legal"]).json()["code"] == "people_only"
    assert drain(account) == ["for anyone"]


def test_rework_is_kept_for_its_last_holder_until_the_reservation_ends(machine, lawyer):
    cast.answered(task := cast.parked(key="k"), lawyer)
    cast.parked(key="k", turn="2", feedback="Again.")
    assert drain(machine) == []

    Task.objects.update(reserved_until=timezone.now())
    assert drain(machine) == [task.title]


@pytest.mark.parametrize(
    "body", [{"wait": 51}, {"wait": "nan"}, {"role": "legal"}, {"kinds": ["all"]}, {"kinds": []}, {"task_id": "x"}]
)
def test_a_bad_poll_is_refused_and_claims_nothing(machine, task, body):
    assert poll(machine, **body).status_code == 400
    assert fresh(task).status == "pending"


def test_an_expired_lease_is_claimable_with_no_sweeper_and_its_token_is_refused(machine, task):
    first = poll(machine).json()
    assert poll(machine).status_code == 204
    run_out(task)

    second = poll(machine).json()

    assert second["task"]["attempts"] == 1
    for verb, body in [("heartbeat", {}), ("unclaim", {}), ("fail", {"reason": "No."})]:
        assert tell(machine, first, verb, **body).json()["code"] == "stale_claim"
    assert tell(machine, first, "submit", deliverable_text="First.").status_code == 409
    assert tell(machine, second, "submit", deliverable_text="Second.").status_code == 200
    assert dict(Submission.objects.values_list("text", "late")) == {"First.": True, "Second.": False}


def test_a_submit_that_beats_the_sweeper_counts_and_a_repeat_has_no_effect(machine, task):
    offer = poll(machine).json()
    run_out(task)

    receipts = [tell(machine, offer, "submit", deliverable_text="Done.").json() for _ in range(2)]
    claims.expire_leases()

    assert receipts[0]["submission_id"] == receipts[1]["submission_id"]
    assert actions(task) == ["created", "claimed", "submitted"]


def test_a_task_that_kills_every_worker_goes_to_staff(machine, task, settings):
    for _ in range(settings.SHADOW_MAX_ATTEMPTS):
        assert poll(machine).status_code == 200
        run_out(task)

    assert poll(machine).status_code == 204
    assert fresh(task).status == "failed"
    assert task.status_reason == "3 attempts by workers came to nothing. The last worker stopped answering."


def test_giving_a_task_back_over_passing_faults_counts_but_releasing_it_does_not(machine, task):
    tell(machine, poll(machine).json(), "unclaim")
    statuses = [tell(machine, poll(machine).json(), "fail", reason="Busy.", retry=True).json()["status"] for _ in "123"]

    assert statuses == ["pending", "pending", "failed"]
    assert fresh(task).status_reason.endswith("The last: Busy.")


def test_a_heartbeat_renews_the_lease_and_brings_word_of_cancellation(machine, staff, task):
    offer = poll(machine).json()
    run_out(task)

    assert tell(machine, offer, "heartbeat").status_code == 200
    assert fresh(task).lease_expires_at > timezone.now() + timedelta(seconds=20)
    ending.cancel(actor=staff, task_id=task.id, reason="Not needed.")
    assert tell(machine, offer, "heartbeat").json()["code"] == "cancelled"


def test_a_worker_can_take_again_only_the_round_that_it_was_working_on(machine):
    task = cast.parked(key="k")
    cast.parked(title="more urgent", priority=1)

    assert poll(machine, task_id=task.id, round=1).json()["task"]["id"] == task.id
    cast.parked(key="k", turn="2")
    assert poll(machine, task_id=task.id, round=1).status_code == 204


def test_a_node_is_saved_when_new_or_stale_and_by_its_heartbeats(machine, task):
    about = {"machine": "gpu-1", "provider": "ollama", "model": "tiny"}
    long_ago = timezone.now() - timedelta(days=31)
    WorkerNode.objects.create(account=machine, machine="gone", last_seen_at=long_ago)
    offer = poll(machine, **about).json()
    nodes.save_sightings()
    assert list(WorkerNode.objects.values(*about)) == [about]
    assert fresh(task).node == "gpu-1"

    for sign_of_life in (lambda: tell(machine, offer, "heartbeat"), lambda: poll(machine, **about)):
        WorkerNode.objects.update(last_seen_at=long_ago)
        sign_of_life()
        nodes.save_sightings()
        assert WorkerNode.objects.get().online


def test_a_deeply_nested_body_is_bad_input(machine):
    body = '{"roles": ' + "[" * 500 + "]" * 500 + "}"
    assert cast.api(machine).post(URL, body, content_type="application/json").status_code == 400


def test_an_empty_poll_only_reads(committed_db):
    machine = cast.account("node", "legal", machine=True)
    client = cast.api(machine)
    with CaptureQueriesContext(connection) as queries:
        assert client.post(URL, {"machine": "gpu-1"}, format="json").status_code == 204

    assert {query["sql"].split()[0] for query in queries} == {"SELECT"}


def rows_or_steps(look_up):
    """SQLite counts the steps that it runs, and PostgreSQL the rows that it reads."""
    if connection.vendor == "sqlite":
        counted = []
        connection.connection.set_progress_handler(lambda: counted.append(1), 10)
        look_up()
        connection.connection.set_progress_handler(None, 0)
        return len(counted)
    read = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'shadow_tasks_task'"
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE shadow_tasks_task")
        before = cursor.execute(read).fetchone()[0]
        look_up()
        return cursor.execute(read).fetchone()[0] - before


def test_no_lookup_reads_more_of_a_longer_queue(db):
    wanted = Wanted("node", frozenset([("legal", "small"), ("design", "")]), ("work",))
    cast.parked(project="small", priority=9)

    def look_up():
        assert next_task(wanted)
        with_expired_leases()
        with_reservations_ending(timezone.now(), timezone.now())

    def grow(count):
        cast.park([cast.work(role=role, project="large") for role in ("legal", "design") for _ in range(count)])

    grow(5)
    short = rows_or_steps(look_up)
    grow(500)
    assert rows_or_steps(look_up) < short * 1.2


@pytest.mark.django_db
@given(
    queues=st.frozensets(st.tuples(st.sampled_from(["legal", "design"]), st.sampled_from(["", "a", "b"])), min_size=1),
    kinds=st.lists(st.sampled_from(Kind.values), min_size=1, unique=True),
    state=st.fixed_dictionaries(
        {
            "status": st.sampled_from(["pending", "rework_requested", "failed"]),
            "project": st.sampled_from("ab"),
            "kind": st.sampled_from(Kind.values),
        }
    ),
    reserved_minutes=st.sampled_from([None, -5, 5]),
    ours=st.booleans(),
)
def test_the_rule_that_wakes_a_poll_agrees_with_the_query(machine, task, queues, kinds, state, reserved_minutes, ours):
    reserved_until = reserved_minutes and timezone.now() + timedelta(minutes=reserved_minutes)
    Task.objects.update(**state, reserved_until=reserved_until, holder=machine if ours else None)
    wanted = Wanted(machine.id, queues, tuple(kinds))

    assert wanted.allows(fresh(task)) == (next_task(wanted) is not None)
