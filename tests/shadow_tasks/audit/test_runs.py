"""The evidence of a whole run, and the record of sign-offs."""

import hashlib
import json
from zipfile import ZipFile

import pytest

from shadow_tasks.audit import Action, erasing, evidence
from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Forbidden, NotFound
from shadow_tasks.models import AuditEntry, Submission, Task
from shadow_tasks.signoffs import gates
from shadow_tasks.tasks import ending, engine, policies
from tests.support import cast
from tests.support.scene import launch


@pytest.fixture
def run(administrator, staff):
    """It is over: the release was signed off in its second round, and the logo was waived."""
    run = launch(administrator)
    engine.post_mail(task_id=run.sign_off.id, message_id="1", text="A post was begun.", action=Action.WENT_AHEAD)
    last = cast.decided(run.sign_off, run.ada, files=[cast.upload("stamp.txt")])
    engine.mark_taken(submission=last)
    ending.waive(actor=staff, task_id=run.logo.id, reason="The old logo will do.")
    engine.mark_told(task_id=run.logo.id)
    return run


def opened(actor=None):
    with evidence.run_evidence(actor=actor, run_id="run-7") as file, ZipFile(file) as archive:
        assert len(set(archive.namelist())) == len(archive.namelist())
        members = {name: archive.read(name) for name in archive.namelist()}
    return members, json.loads(members["manifest.json"])


def digest(content):
    return hashlib.sha256(content).hexdigest()


def test_one_list_of_sums_covers_every_task_of_the_run(run, staff):
    cast.parked(run_id="another")
    members, manifest = opened(staff)
    sums = dict(reversed(line.split("  ", 1)) for line in members.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: digest(content) for name, content in members.items()}
    assert [task["id"] for task in manifest["tasks"]] == [run.sign_off.id, run.logo.id]
    folder = manifest["tasks"][0]["folder"]
    own = json.loads(members[f"{folder}manifest.json"])
    assert [members.get(f"{folder}{one['text']}") for one in own["submissions"]] == [
        None,
        b"We cannot say that it cures anything.",
        b"Fine now.",
        None,
    ]
    assert members[f"{folder}round-2/submission-2/files/stamp.txt"] == b"fine"
    assert AuditEntry.objects.filter(action="exported", actor_id=staff.id).count() == 2
    assert manifest["problems"] == list(problems()) == []


def test_each_decision_has_its_policy_and_the_digests_of_what_was_shown(run, administrator):
    policies.set_role_policy(actor=administrator, name="counsel", own_work_allowed=True)
    members, manifest = opened()
    names = {key: account["username"] for key, account in manifest["accounts"].items()}
    assert [
        (one["round"], names[one["author"]], one["outcome"], one["send_back"]) for one in manifest["decisions"]
    ] == [
        (1, "ada", "approve", []),
        (1, "mei", "request_changes", ["draft"]),
        (2, "mei", "approve", []),
        (2, "ada", "approve", []),
    ]
    for one in manifest["decisions"]:
        assert (one["kind"], one["policy"]["approvals"], one["policy"]["own_work_allowed"]) == ("sign_off", 2, False)
        paths = ("brief.md", "upstream-1/text.md", "upstream-1/files/prices.csv")
        brief, text, file = (digest(members[f"tasks/{one['task']}/round-{one['round']}/{path}"]) for path in paths)
        assert one["shown"] == {"brief": brief, "work": [{"text": text, "files": [file]}]}


def test_it_says_who_waived_what_and_why_and_what_went_ahead(run):
    _, manifest = opened()
    [waiver], [went_ahead] = manifest["waivers"], manifest["went_ahead"]
    assert (waiver["task"], waiver["role"], waiver["reason"]) == (run.logo.id, "brand", "The old logo will do.")
    assert manifest["accounts"][waiver["by"]]["username"] == "staff"
    assert (went_ahead["task"], went_ahead["reason"]) == (run.sign_off.id, "A post was begun.")


def test_it_lists_the_gates_that_stood_during_the_run(administrator, lawyer):
    def add(signer, **fields):
        return gates.add_gate(actor=administrator, signer=signer, before="", **fields)

    def listed():
        members, manifest = opened()
        assert [json.loads(line)["id"] for line in members["audit.jsonl"].splitlines()] == [
            one["entry"] for one in manifest["gates"]
        ]
        assert {one["by"] for one in manifest["gates"]} == {administrator.id} and lawyer.id in manifest["accounts"]
        return [(one["action"], one["signer"]) for one in manifest["gates"]]

    gates.remove_gate(actor=administrator, gate_id=add("earlier").id)
    add("elsewhere", project="globex")
    removed = add("legal", project="ACME", named=[lawyer])
    task = cast.parked(run_id="run-7", project="acme")
    gates.remove_gate(actor=administrator, gate_id=removed.id)
    add("meanwhile")
    during = [("gate_added", "legal"), ("gate_removed", "legal"), ("gate_added", "meanwhile")]
    assert listed() == during
    engine.mark_taken(submission=cast.answered(task, lawyer))
    add("later")
    assert listed() == during


def test_one_tasks_bundle_keeps_the_decisions_of_a_round_apart(lawyer, colleague):
    task = cast.sign_off(2)
    for signer in (lawyer, colleague):
        cast.decided(task, signer, text=signer.username)
    with evidence.evidence_bundle(actor=None, task_id=task.id) as file, ZipFile(file) as archive:
        texts = [archive.read(f"round-1/{folder}/text.md") for folder in ("submission", "submission-2")]
    assert texts == [b"lawyer", b"colleague"]


@pytest.mark.parametrize(
    ("edit", "named"),
    [({"place": 5}, "place in its round"), ({"send_back": []}, "work sent back"), ({"outcome": "approve"}, "outcome")],
)
def test_tampering_with_a_decision_is_named(run, edit, named):
    refusal = Submission.objects.get(outcome="request_changes")
    Submission.objects.filter(id=refusal.id).update(**edit)
    expected = [f"Task {run.sign_off.id}: submission {refusal.id} was altered: {named}."]
    assert list(problems()) == opened()[1]["problems"] == expected


def test_an_erased_sign_off_keeps_its_record_and_no_content(run, administrator, client):
    for task in (run.sign_off, run.logo):
        erasing.erase_task(actor=administrator, task_id=task.id)
    members, manifest = opened()
    client.force_login(administrator)
    page = client.get(f"/admin/shadow_tasks/task/{run.sign_off.id}/change/")
    rest = cast.api(run.ada).get(f"/api/v1/tasks/{run.sign_off.id}/workspace")
    left = str([members, page.content, rest.json(), list(Task.objects.values())])
    assert [word for word in ("Acme Sleep", "cures", "prices.csv", "press release", "old logo") if word in left] == []
    assert (page.status_code, len(manifest["decisions"]), manifest["waivers"][0]["reason"]) == (200, 4, None)
    assert manifest["problems"] == list(problems()) == []


def test_only_staff_take_it_and_only_of_a_known_run(run):
    cast.parked()
    with pytest.raises(Forbidden):
        evidence.run_evidence(actor=run.ada, run_id="run-7")
    for run_id in ("run-8", ""):
        with pytest.raises(NotFound):
            evidence.run_evidence(actor=None, run_id=run_id)
    assert not AuditEntry.objects.filter(action="exported").exists()


def test_the_command(local_install):
    install = local_install
    install.python("from tests.support import cast, scene; scene.launch(cast.account('root', admin=True))")
    install.manage("audit", "bundle", "--run", "run-7")
    with ZipFile(install.folder / "evidence-run-run-7.zip") as archive:
        assert len(json.loads(archive.read("manifest.json"))["decisions"]) == 3
    assert "exists" in install.manage("audit", "bundle", "--run", "run-7", check=False).stderr
    assert "no task of such a run" in install.manage("audit", "bundle", "--run", "other", check=False).stderr
    assert "required" in install.manage("audit", "bundle", check=False).stderr
    assert "intact" in install.manage("audit", "verify").stdout
