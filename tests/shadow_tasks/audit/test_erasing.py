import pytest
from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command

from shadow_tasks.accounts import account_links, sessions
from shadow_tasks.audit import erased, erasing
from shadow_tasks.audit.verify import problems
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden, NotSignedIn
from shadow_tasks.models import AuditEntry, Notice, Role
from shadow_tasks.notifications.outbox import queue_email
from shadow_tasks.tasks import claims, drafts, ending, engine, files
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast
from tests.support.install import PASSWORD


def holding(words, upload_folder):
    """The tables and the files, the database's own included, that hold these words."""
    tables = [model.__name__ for model in apps.get_models() if words in str(list(model._base_manager.values_list()))]
    paths = [*upload_folder.rglob("*"), *settings.SHADOW_DATA_DIR.glob("shadow.db*")]
    return tables + [path.name for path in paths if path.is_file() and words.encode() in path.read_bytes()]


def test_nothing_of_a_task_is_left_anywhere(committed_db, story, administrator, upload_folder):
    Notice.objects.create(task=story.task, channel="email", topic="reply", account=administrator)
    assert {"Task", "Round", "Upstream", "Submission", "Review", "Note", "Draft"} < set(
        holding("classified", upload_folder)
    )

    erasing.erase_task(actor=administrator, task_id=story.task.id)

    assert holding("classified", upload_folder) == holding("王秘密", upload_folder) == []
    assert not Notice.objects.exists()
    assert cast.api(administrator).get("/api/v1/tasks?q=classified").json() == []
    assert list(problems()) == []
    assert AuditEntry.objects.get(action="task_erased").actor_id == administrator.id


def test_who_signed_what_outlives_the_content(story, administrator, lawyer):
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    kept = story.task.submissions.get(id=story.final.id)
    assert (kept.author, kept.text_sha256, kept.review.approved) == (lawyer, story.final.text_sha256, True)
    assert cast.api(lawyer).get(f"/api/v1/tasks/{story.task.id}").json()["deliverable_text"] == erased.TEXT
    assert list(problems()) == []


def test_other_tasks_keep_their_content(story, administrator, lawyer):
    other = cast.answered(cast.parked(), lawyer, "Kept.", files=[cast.upload("classified.txt", b"classified")])
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    other.refresh_from_db()
    assert other.text == "Kept."
    assert default_storage.exists(other.attachments.get().artifact.storage_path)


def test_an_engine_that_asks_again_gets_a_new_answer_from_a_person(story, administrator, lawyer):
    Role.objects.update(review_policy="none")
    assert engine.answer_for(key="story", turn="1") == story.final
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    assert engine.answer_for(key="story", turn="1") is None

    again = cast.parked(key="story", turn="1")
    assert (again.id, again.status, again.round) == (story.task.id, "pending", 3)
    cast.answered(again, lawyer, "Afresh.")
    assert engine.answer_for(key="story", turn="1").text == "Afresh."
    assert list(problems()) == []


def test_refused_while_open_or_while_the_engine_needs_it(task, lawyer, staff, administrator):
    with pytest.raises(Conflict, match="Only a finished one"):
        erasing.erase_task(actor=administrator, task_id=task.id)
    cast.answered(task, lawyer)
    cancelled = ending.cancel(actor=staff, task_id=cast.parked().id, reason="Not needed.")
    for waiting in (task, cancelled):
        with pytest.raises(Conflict, match="engine has yet"):
            erasing.erase_task(actor=administrator, task_id=waiting.id)
    assert task.submissions.get().text == "Approved."


def test_a_downstream_brief_never_passes_erased_text_as_the_answer(story, administrator):
    fed = {"ancestors": [Ancestor("Opinion", "legal", submission_id=story.final.id)]}
    reader = cast.parked(**fed)
    with pytest.raises(Conflict, match=reader.id):
        erasing.erase_task(actor=administrator, task_id=story.task.id)
    engine.withdraw(task_id=reader.id, reason="Dropped.")
    erasing.erase_task(actor=administrator, task_id=story.task.id)

    brief = cast.api(administrator).get(f"/api/v1/tasks/{cast.parked(**fed).id}").json()["brief_md"]
    assert erased.TEXT in brief
    assert "classified" not in brief
    assert list(problems()) == []


def test_the_title_goes_from_the_tasks_that_it_fed(story, administrator):
    reader = cast.parked(ancestors=[Ancestor(story.task.title, "legal", submission_id=story.final.id)])
    engine.withdraw(task_id=reader.id, reason="Dropped.")
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    assert reader.upstream.get().title == erased.TITLE
    assert list(problems()) == []


def test_verify_lists_each_erasure(story, administrator, lawyer, capsys):
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    erasing.erase_account(actor=administrator, account_id=lawyer.id)
    call_command("audit", "verify")
    of_task, of_account = [line for line in capsys.readouterr().out.splitlines() if line.startswith("Note:")]
    assert story.task.id in of_task and lawyer.id in of_account


def test_files_that_the_storage_could_not_remove_go_in_the_next_sweep(story, administrator, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(default_storage, "delete", lambda _: (_ for _ in ()).throw(OSError("unreachable")))
        erasing.erase_task(actor=administrator, task_id=story.task.id)
    assert default_storage.exists(story.file.storage_path)
    files.sweep_abandoned_files()
    assert not default_storage.exists(story.file.storage_path)


def test_nothing_of_a_person_is_left_anywhere(committed_db, administrator, upload_folder, settings):
    settings.EMAIL_CONFIGURED = True
    person = cast.account("marguerite", "legal", display_name="marguerite M.", email="marguerite@example.com")
    submission, held = cast.answered(cast.parked(), person), cast.parked()
    claims.claim(actor=person, task_id=held.id)
    drafts.save_draft(actor=person, task_id=held.id, text="by marguerite", delegations=[], replaces=None)
    sessions.issue_api_token(actor=administrator, account=person, name="marguerite's laptop")
    account_links.invite(actor=administrator, grants=[], email="marguerite@example.com")
    with writing():
        queue_email(to="marguerite@example.com", subject="Reset", body="A link")

    erasing.erase_account(actor=administrator, account_id=person.id)

    assert holding("marguerite", upload_folder) == []
    held.refresh_from_db()
    assert (held.status, held.holder) == ("pending", None)
    assert type(submission).objects.get(author=person).text == "Approved."
    with pytest.raises(NotSignedIn):
        sessions.sign_in(username=f"erased-{person.id}", password=PASSWORD, address="127.0.0.1")
    assert person.id in AuditEntry.objects.get(action="account_erased", actor_id=administrator.id).details
    assert list(problems()) == []


def test_only_administrators_erase_and_never_the_last_of_them(story, staff, lawyer, administrator):
    with pytest.raises(Forbidden):
        erasing.erase_task(actor=staff, task_id=story.task.id)
    with pytest.raises(Forbidden):
        erasing.erase_account(actor=staff, account_id=lawyer.id)
    with pytest.raises(Conflict, match="last administrator"):
        erasing.erase_account(actor=administrator, account_id=administrator.id)
