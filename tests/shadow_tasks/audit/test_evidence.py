"""Exports and bundles are checked as an auditor would check them: with the standard library, and none of our code."""

import csv
import hashlib
import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage

from shadow_tasks import audit
from shadow_tasks.audit import erasing, evidence, export
from shadow_tasks.errors import Forbidden
from shadow_tasks.models import AuditEntry, Submission
from tests.support import cast

FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\r=1", "＝1", "'=1"]


def link(previous, entry):
    columns = [value for name, value in entry.items() if name != "hash"]
    text = previous + json.dumps(columns, ensure_ascii=False, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def opened(actor, task):
    with evidence.evidence_bundle(actor=actor, task_id=task.id) as file, ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return members, json.loads(members["manifest.json"])


def test_json_lines_hold_the_whole_chain(story, staff, monkeypatch):
    monkeypatch.setattr(export, "PAGE", 4)
    cast.parked(role='法务 "x"\n😀')
    with evidence.export_trail(actor=staff, format="jsonl") as file:
        entries = [json.loads(line) for line in file]
    previous = "0" * 64
    for entry in entries:
        assert entry["hash"] == (previous := link(previous, entry))
    assert (len(entries), previous) == audit.head()
    assert (entries[-1]["action"], entries[-1]["actor_id"]) == ("exported", staff.id)
    assert "classified" not in str(entries)


def test_csv_cells_never_become_formulas(staff):
    for name in [*FORMULAS, "法务"]:
        cast.parked(project=name)
    with evidence.export_trail(actor=staff, format="csv") as file:
        entries = list(csv.DictReader(io.StringIO(file.read().decode("utf-8-sig"), newline="")))
    projects = [entry["project"] for entry in entries if entry["action"] == "created"]
    assert projects == [*(f"'{name}" for name in FORMULAS), "法务"]


def test_a_bundle_holds_the_brief_answers_files_decisions_and_hashes(story, staff, lawyer):
    members, manifest = opened(staff, story.task)
    sums = dict(reversed(line.split("  ", 1)) for line in members.pop("SHA256SUMS").decode().splitlines())
    assert sums == {name: hashlib.sha256(content).hexdigest() for name, content in members.items()}
    assert members["round-1/brief.md"] == b"classified brief"
    assert members["round-2/feedback.md"] == b"classified feedback"
    assert members["round-1/upstream-1/files/classified prices.csv"] == b"classified prices"

    first, late, final = manifest["submissions"]
    assert (first["review"]["approved"], late["late"], final["review"]["approved"]) == (False, True, True)
    assert manifest["accounts"][final["author"]]["username"] == lawyer.username
    assert manifest["accounts"][final["review"]["reviewer"]]["username"] == staff.username
    entries = [json.loads(line) for line in members["audit.jsonl"].splitlines()]
    assert all(entry["hash"] == link(manifest["previous_hashes"][str(entry["id"])], entry) for entry in entries)
    last = {entry["action"]: entry for entry in entries}
    assert final["recorded_at"] == last["submitted"]["created_at"]
    assert final["review"]["recorded_at"] == last["approved"]["created_at"]
    signed = json.loads(last["submitted"]["details"])
    assert sums[final["text"]] == signed["text_sha256"]
    assert {file["id"]: sums[file["path"]] for file in final["files"]} == signed["files"]
    assert manifest["problems"] == []


def test_files_of_one_name_are_all_kept_inside_their_folder(task, lawyer, staff):
    uploads = [cast.upload(name, name.encode()) for name in ("a.txt", "A.txt", "../a.txt", "意见.txt")]
    cast.answered(task, lawyer, files=uploads)
    members, _ = opened(staff, task)
    files = {
        name.removeprefix("round-1/submission/files/"): members[name].decode() for name in members if "/files/" in name
    }
    assert files == {"a.txt": "a.txt", "A (2).txt": "A.txt", "a (3).txt": "../a.txt", "意见.txt": "意见.txt"}


def test_a_bundle_says_what_was_tampered_with(story, staff):
    Submission.objects.filter(id=story.final.id).update(text="Refused.")
    default_storage.delete(story.file.storage_path)
    found = "\n".join(opened(staff, story.task)[1]["problems"])
    assert f"submission {story.final.id} was altered: text." in found
    assert f"File {story.file.id} is not in this bundle" in found


def test_the_bundle_of_an_erased_task_has_its_record_and_no_content(story, administrator):
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    members, manifest = opened(administrator, story.task)
    assert "classified" not in str(members)
    assert (manifest["submissions"][-1]["text_sha256"], manifest["problems"]) == (story.final.text_sha256, [])


def test_only_staff_take_evidence(story, lawyer):
    with pytest.raises(Forbidden):
        evidence.evidence_bundle(actor=lawyer, task_id=story.task.id)
    with pytest.raises(Forbidden):
        evidence.export_trail(actor=lawyer, format="csv")
    assert not AuditEntry.objects.filter(action="exported").exists()


def test_the_command_from_head_to_a_caught_cut(local_install):
    install = local_install
    task_id = install.python("""
        from tests.support import cast
        print(cast.answered(cast.parked(), cast.account("lawyer", "legal"), files=[cast.upload()]).task_id)
    """)
    assert json.loads(install.manage("audit", "export").stdout.splitlines()[0])["id"] == 1
    install.manage("audit", "export", "-o", "trail.csv")
    assert (install.folder / "trail.csv").read_text(encoding="utf-8-sig").startswith('"id","created_at"')
    assert "exists" in install.manage("audit", "export", "-o", "trail.csv", check=False).stderr
    install.manage("audit", "bundle", task_id)
    with ZipFile(install.folder / f"evidence-{task_id}.zip") as archive:
        assert archive.read("round-1/submission/files/opinion.txt") == b"fine"
    assert "no such task" in install.manage("audit", "bundle", "unknown", check=False).stderr

    head = install.manage("audit", "head").stdout
    assert "intact" in install.manage("audit", "verify", "--head", head).stdout
    assert "64 hex digits" in install.manage("audit", "verify", "--head", head[:-5], check=False).stderr
    install.sql("DROP TRIGGER shadow_audit_no_delete")
    install.sql("DELETE FROM shadow_tasks_auditentry WHERE id = ?", head.split(":")[0])
    (install.data / "shadow_uploads" / install.stored_files()[0]).write_bytes(b"fake")
    caught = install.manage("audit", "verify", "--head", head, check=False)
    assert caught.returncode == 1
    assert "cut off" in caught.stdout
    assert "was altered in the storage" in caught.stdout
