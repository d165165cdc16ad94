"""Each kind of tampering is done in raw SQL or on disk, and verify must name what was touched."""

import threading

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import DatabaseError, connection, transaction

from shadow_tasks import audit
from shadow_tasks.audit import Action, chain, contents, erased, erasing, export
from shadow_tasks.audit.verify import problems
from shadow_tasks.db import triggers
from shadow_tasks.db.writing import writing
from shadow_tasks.models import AuditEntry, Review, Submission, Task
from shadow_tasks.tasks import ending, engine, triaging
from shadow_tasks.text import sha256
from tests.support import cast
from tests.support.scene import busy_day


def sql(*statements, **values):
    """`@` stands for the tables' prefix."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        triggers.remove()
        for statement in statements:
            cursor.execute(statement.replace("@", "shadow_tasks_").format(**values))


def report(head=None):
    return "\n".join(problems(head))


def rehash():
    previous = chain.GENESIS
    for *columns, _ in list(export.entry_rows()):
        previous = chain.link_hash(previous, columns)
        AuditEntry.objects.filter(id=columns[0]).update(hash=previous)


def test_an_honest_trail_has_no_problems(story):
    assert report(audit.head()) == ""


def test_an_empty_trail_has_no_problems(db):
    assert report(audit.head()) == ""


@pytest.mark.parametrize("statement", ["UPDATE {} SET actor_id = ''", "DELETE FROM {}"])
def test_the_database_refuses_to_change_an_entry(task, statement):
    with pytest.raises(DatabaseError, match="cannot be changed"), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(statement.format(AuditEntry._meta.db_table))


@pytest.mark.parametrize("column", export.COLUMNS[1:])
def test_an_edit_of_any_column_is_named(story, column):
    sql(f"UPDATE @auditentry SET {column} = 'edited' WHERE id = 3")
    assert report().startswith("Entry 3 (")


ENTRIES = {
    "removed": (["DELETE FROM @auditentry WHERE id = 3"], "Entry 3 was removed."),
    "first removed": (["DELETE FROM @auditentry WHERE id < 4"], "Entries 1 to 3 were removed."),
    "swapped": (
        [
            "UPDATE @auditentry SET id = -id WHERE id IN (2, 3)",
            "UPDATE @auditentry SET id = 5 + id WHERE id < 0",
        ],
        "Entry 2 (account_created) was edited or moved",
    ),
    "put before the first": (
        ["INSERT INTO @auditentry VALUES (0, '', 'granted', '', '', '', '', '{{}}', '')"],
        "Entry 0 was inserted",
    ),
    "garbled": (["UPDATE @auditentry SET details = '[1' WHERE id = {message}"], "entry {message} (message) cannot be"),
}
SUBMISSION = "UPDATE @submission SET %s WHERE id = '{final}'"
CONTENTS = {
    "text": ([SUBMISSION % "text = 'Refused.'"], "submission {final} was altered: text."),
    "text with its hash": (
        [SUBMISSION % f"text = 'Refused.', text_sha256 = '{sha256('Refused.')}'"],
        "submission {final} was altered: text; stated hash.",
    ),
    "author": ([SUBMISSION % "author_id = '{other}'"], "submission {final} was altered: author."),
    "outcome": ([SUBMISSION % "outcome = 'decline'"], "submission {final} was altered: outcome."),
    "machine passed off as a person": (
        ["UPDATE @submission SET author_kind = 'person'"],
        "submission {first} was altered: author's kind.",
    ),
    "provenance": (["UPDATE @submission SET provenance = '{{}}'"], "submission {first} was altered: delegations, prov"),
    "late answer swapped in": (
        [
            SUBMISSION % "late = true",
            "UPDATE @submission SET late = false, round = 2 WHERE text LIKE 'classified la_e work'",
        ],
        "was altered: round; late mark.",
    ),
    "submission removed": (["DELETE FROM @submission WHERE late"], "was removed."),
    "decision": (["UPDATE @review SET approved = true"], "review of submission {first} was altered: decision."),
    "reviewer": (["UPDATE @review SET reviewer_id = '{other}'"], "review of submission {final} was altered: reviewer."),
    "comment": (["UPDATE @review SET comment = ''"], "review of submission {final} was altered: comment."),
    "review removed": (["DELETE FROM @review WHERE approved"], "review of submission {final} was removed."),
    "brief": (["UPDATE @round SET brief = 'Other.' WHERE number = 1"], "round 1 was altered: brief."),
    "description": (["UPDATE @round SET description = 'Other.'"], "round 1 was altered: description."),
    "feedback": (["UPDATE @round SET feedback = ''"], "round 2 was altered: feedback."),
    "round removed": (["DELETE FROM @round WHERE number = 1"], "round 1 was removed."),
    "upstream text": (["UPDATE @upstream SET text = 'Other.'"], "upstream work of round 1 was altered: text."),
    "upstream hidden": (["UPDATE @round SET upstream_round = number"], "round 2 was altered: upstream."),
    "note": (["UPDATE @note SET text = 'Other.' WHERE entry_id = {message}"], "note on entry {message} was altered"),
    "note removed": (["DELETE FROM @note WHERE entry_id = {message}"], "note on entry {message} was removed."),
    "note forged": (["INSERT INTO @note (entry_id, task_id, text) VALUES (1, '{task}', 'Hi')"], "entry 1 has no audit"),
    "title": (["UPDATE @task SET title = 'Other'"], "Task {task} was altered: title."),
    "status": (["UPDATE @task SET status = 'submitted'"], "Task {task} was altered: status."),
    "kind": (["UPDATE @task SET kind = 'review'"], "Task {task} was altered: kind."),
    "reason forged": (["UPDATE @task SET status_reason = 'Fine.'"], "Task {task} was altered: reason."),
    "project": (["UPDATE @task SET project = 'other'"], "Task {task} was altered: project."),
    "file name": (
        ["UPDATE artifacts_corporateartifact SET original_filename = 'other.txt'"],
        "submission {final} was altered: delegations, provenance or file names.",
    ),
    "file detached": (["DELETE FROM @attachment WHERE artifact_id = '{file}'"], "file {file} was removed."),
    "erasure without an entry": ([SUBMISSION % f"text = '{erased.TEXT}'"], "submission {final} was altered: text."),
}


@pytest.mark.parametrize("kind", ENTRIES | CONTENTS)
def test_tampering_in_sql_is_named(story, colleague, kind):
    statements, expected = (ENTRIES | CONTENTS)[kind]
    ids = {name: thing.id for name, thing in vars(story).items()} | {"other": colleague.id}
    sql(*statements, **ids)
    assert expected.format(**ids) in report()


def test_bytes_in_place_of_text_are_named(story):
    if connection.vendor != "sqlite":
        with pytest.raises(DatabaseError), transaction.atomic():
            sql("UPDATE @submission SET text = convert_from('\\xff', 'UTF8')")
        return
    sql("UPDATE @submission SET text = CAST(x'ff' AS TEXT)", "UPDATE @auditentry SET details = x'ff' WHERE id = 2")
    assert "Entry 2 (" in report()
    assert f"submission {story.final.id} was altered: text." in report()


def test_a_forged_submission_is_named(task, lawyer):
    forged = Submission.objects.create(task=task, round=1, author=lawyer, outcome="deliver", text="Approved.")
    assert report() == f"Task {task.id}: submission {forged.id} has no audit entry, so the product did not write it."


def test_a_cancellation_turned_into_a_waiver_is_named(task, staff):
    ending.cancel(actor=staff, task_id=task.id, reason="Not needed.")
    assert report() == ""
    sql("UPDATE @task SET ending = 'waived'")
    assert report() == f"Task {task.id} was altered: ending."


def test_a_changed_reason_for_a_waiver_is_named(task, staff):
    ending.waive(actor=staff, task_id=task.id, reason="Nobody looked.")
    engine.mark_told(task_id=task.id)
    assert report() == ""
    sql("UPDATE @task SET status_reason = 'Counsel agreed by phone.'")
    assert report() == f"Task {task.id} was altered: reason."


def test_every_kind_of_trouble_leaves_an_honest_trail(administrator):
    day = busy_day()
    triaging.reprioritise(actor=administrator, task_id=day.failed.id, priority=1)
    triaging.acknowledge_alarm(actor=administrator, task_id=day.bypassed.id, reason="Seen.")
    assert report() == ""
    triaging.assign(actor=administrator, task_id=day.failed.id, account_id=day.drafter.id, reason="Again.")
    home = day.delayed.engine_home
    cast.parked(key=day.delayed.key, turn="2", role="finance", project="acme", kind="synthesize", engine_home=home)
    assert report() == ""


def test_a_forged_review_is_named(task, lawyer, staff):
    submission = cast.answered(task, lawyer)
    Review.objects.create(submission=submission, reviewer=staff, approved=True)
    assert f"review of submission {submission.id} has no audit entry" in report()


def test_forged_and_removed_tasks_are_named_in_every_batch(db, monkeypatch):
    monkeypatch.setattr(contents, "NEXT_TASKS", contents.NEXT_TASKS.replace(str(contents.BATCH), "3"))
    removed = [cast.parked().id for _ in range(10)]
    forged = [Task.objects.create(key=number, role_id="legal").id for number in range(10)]
    sql("DELETE FROM @round", "DELETE FROM @task WHERE engine_home <> ''")
    found = report()
    assert all(found.count(f"Task {task_id} was removed.") == 1 for task_id in removed)
    assert all(found.count(f"Task {task_id} has no audit entry") == 1 for task_id in forged)


def test_an_altered_file_is_named(story, upload_folder):
    (upload_folder / story.file.storage_path).write_bytes(b"CLASSIFIED")
    assert (
        report()
        == f"Task {story.task.id}: file {story.file.id} ({story.file.storage_path}) was altered in the storage."
    )
    sql(f"UPDATE artifacts_corporateartifact SET sha256_hash = '{sha256('CLASSIFIED')}' WHERE id = '{story.file.id}'")
    assert report() == f"Task {story.task.id}: file {story.file.id} was altered: stated hash."


def test_missing_and_replaced_files_are_named_in_any_storage(story):
    for attachment in story.task.attachments.all():
        default_storage.delete(attachment.artifact.storage_path)
    assert report().count("is missing from the storage") == 2
    default_storage.save(story.file.storage_path, ContentFile(b"CLASSIFIED"))
    assert f"({story.file.storage_path}) was altered in the storage." in report()


def test_only_an_earlier_head_shows_a_cut_off_tail(story):
    cast.account("latecomer")
    head = audit.head()
    sql(f"DELETE FROM @auditentry WHERE id = {head[0]}")
    assert report() == ""
    assert "cut off" in report(head)


def test_only_an_earlier_head_shows_a_rewrite(story, colleague):
    head = audit.head()
    sql(
        "UPDATE @submission SET author_id = '{other}' WHERE id = '{final}'",
        "UPDATE @auditentry SET actor_id = '{other}' WHERE action = 'submitted' AND actor_id = '{author}'",
        other=colleague.id,
        final=story.final.id,
        author=story.final.author_id,
    )
    rehash()
    assert report() == ""
    assert "rewritten" in report(head)


def test_an_earlier_head_still_holds_after_more_work(story):
    head = audit.head()
    cast.parked()
    assert report(head) == ""


def test_a_forged_erasure_entry_excuses_no_edit(story):
    with writing():
        audit.record(Action.TASK_ERASED, None, story.task)
    sql(SUBMISSION % "text = 'Refused.'", final=story.final.id)
    assert f"submission {story.final.id} was altered: text" in report()


def test_an_erasure_of_an_open_task_is_named(task):
    with writing():
        audit.record(Action.TASK_ERASED, None, task)
    assert "erases it while open" in report()


def test_an_erased_task_is_still_checked(story, administrator):
    erasing.erase_task(actor=administrator, task_id=story.task.id)
    sql(SUBMISSION % "text = 'Refused.', outcome = 'decline'", final=story.final.id)
    assert report() == f"Task {story.task.id}: submission {story.final.id} was altered: outcome; text."


def test_work_that_goes_on_meanwhile_is_no_problem(committed_db, lawyer):
    def work():
        for _ in range(40):
            cast.answered(cast.parked(), lawyer)
        connection.close()

    worker = threading.Thread(target=work)
    worker.start()
    found = []
    while worker.is_alive():
        found += problems()
    assert found == []
    assert Submission.objects.count() == 40
