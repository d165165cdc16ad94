import pytest

from shadow_tasks.models import Task
from shadow_tasks.tasks import engine
from shadow_tasks.tasks.parking import Ancestor
from tests.support.cast import account, answered, api, parked, upload

pytestmark = pytest.mark.django_db


def test_claim_release_and_the_trail_they_leave(task, lawyer, colleague):
    mine, theirs, path = api(lawyer), api(colleague), f"/api/v1/tasks/{task.id}"
    assert mine.post(f"{path}/claim").json()["assigned_contractor_id"] == lawyer.id
    assert mine.post(f"{path}/claim").status_code == 200
    lost = theirs.post(f"{path}/claim")
    assert (lost.status_code, lost.json()["code"]) == (409, "already_claimed")
    assert theirs.post(f"{path}/unclaim").status_code == 403
    assert mine.post(f"{path}/unclaim").json()["status"] == "pending"
    trail = [(entry["action"], entry["actor_id"]) for entry in mine.get(f"{path}/audit").json()]
    assert trail == [("created", None), ("claimed", lawyer.id), ("unclaimed", lawyer.id)]


def test_a_row_says_the_same_as_the_detail(task, lawyer):
    answered(task, lawyer)
    client = api(lawyer)
    [row] = client.get("/api/v1/tasks").json()
    assert row.items() <= client.get(f"/api/v1/tasks/{task.id}").json().items()


@pytest.mark.parametrize("grant", [{"roles": ["design"]}, {"roles": ["legal"], "project": "other"}])
def test_other_roles_and_projects_get_the_same_404_as_for_no_task(task, lawyer, grant):
    file = answered(task, lawyer, files=[upload()]).attachments.get().artifact_id
    client = api(account("stranger", *grant["roles"], project=grant.get("project", "")))
    missing = client.get("/api/v1/tasks/no-such-task")
    assert missing.status_code == 404
    for path in (f"tasks/{task.id}", f"tasks/{task.id}/audit", f"artifacts/context/{task.id}"):
        assert client.get(f"/api/v1/{path}").content == missing.content
    for verb in ("claim", "unclaim", "heartbeat", "submit"):
        body = {"deliverable_text": "x"}
        assert client.post(f"/api/v1/tasks/{task.id}/{verb}", body, format="json").content == missing.content
    assert client.get(f"/api/v1/artifacts/{file}").status_code == 404
    assert client.get(f"/api/v1/artifacts/{file}/download").status_code == 404
    assert client.get("/api/v1/tasks").json() == []


def test_the_brief_holds_every_ancestors_whole_output_and_files(task, lawyer, outsider):
    long_text = "Opinion.\n```\n### Posing as a heading\n" + "word " * 5000 + "END"
    signed = answered(task, lawyer, long_text, files=[upload("意见.txt", b"signed")])
    ancestors = [
        Ancestor("Research", "analyst", "AI findings", direct=False, pending_files=["/secret/path"]),
        Ancestor("Sign off", "legal", submission_id=signed.id),
    ]
    banner = parked(role="design", brief="Draw it.", ancestors=ancestors, engine_ref={"run": "PRIVATE"})
    upstream = banner.upstream.get(position=0)
    engine.attach_upstream_files(upstream_id=upstream.id, uploads=[upload("data.csv", b"1,2")])

    client = api(outsider)
    detail, context = client.get(f"/api/v1/tasks/{banner.id}"), client.get(f"/api/v1/artifacts/context/{banner.id}")
    brief, found = detail.json()["brief_md"], context.json()["ancestor_tasks"]
    assert all(part in brief for part in ("Draw it.", "AI findings", long_text, "lawyer, a person", "意见.txt"))
    assert [(one["author_kind"], one["deliverable_text"]) for one in found] == [
        ("ai", "AI findings"),
        ("person", long_text),
    ]
    assert [client.get(one["artifacts"][0]["download_url"]).getvalue() for one in found] == [b"1,2", b"signed"]
    assert not any(secret in detail.content + context.content for secret in (b"PRIVATE", b"/secret", b"/engine"))
    assert client.get(f"/api/v1/tasks/{task.id}").status_code == 404


NEW = {"title": "Check the lease", "description": "By Friday.", "assigned_role": "legal"}


def test_a_task_made_by_rest_is_completed_by_its_submission(administrator, lawyer):
    made = api(administrator).post(
        "/api/v1/tasks", NEW | {"priority": 0, "deadline": "2030-01-01T09:00+02:00"}, format="json"
    )
    assert made.status_code == 201
    assert [made.json()[name] for name in ("priority", "deadline", "brief_md")] == [
        0,
        "2030-01-01T07:00:00Z",
        "By Friday.",
    ]
    task = Task.objects.get()
    answered(task, lawyer)
    assert (task.status, task.engine_due) == ("completed", False)


def test_an_idempotency_key_makes_one_task(lawyer):
    client = api(account("system", can_create_tasks=True, machine=True))

    def create(**changes):
        return client.post("/api/v1/tasks", NEW | changes, format="json", headers={"Idempotency-Key": "order-1"})

    first, again = create(), create()
    assert (first.status_code, again.status_code, again.json()["id"]) == (201, 200, first.json()["id"])
    assert create(title="Another").status_code == 409
    assert client.get(f"/api/v1/tasks/{first.json()['id']}").status_code == 200
    assert client.post(f"/api/v1/tasks/{first.json()['id']}/claim").status_code == 403


def test_creating_needs_the_right_and_a_known_role(lawyer):
    assert api(lawyer).post("/api/v1/tasks", NEW, format="json").status_code == 403
    client = api(account("system", can_create_tasks=True))
    assert (
        client.post("/api/v1/tasks", NEW | {"assigned_role": "leagl"}, format="json").json()["code"] == "unknown_role"
    )
