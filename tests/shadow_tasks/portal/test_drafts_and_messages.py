import pytest

from shadow_tasks import limits
from shadow_tasks.tasks import claims, ending
from tests.support import cast


def save(who, task, text, **more):
    return cast.api(who).put(f"/api/v1/tasks/{task.id}/draft", {"text": text, **more}, format="json")


def read(who, task):
    return cast.api(who).get(f"/api/v1/tasks/{task.id}/draft").json()


def test_a_draft_is_kept_as_typed_for_its_author_alone(lawyer, colleague, administrator, outsider, task):
    unfinished = {"role": "", "title": " ", "brief": "", "deliverables": "a\n", "acceptance_criteria": "", "after": []}
    saved = save(lawyer, task, "  草稿\n\n", delegations=[unfinished]).json()
    assert read(lawyer, task) == {"text": "  草稿\n\n", "delegations": [unfinished], "updated_at": saved["updated_at"]}
    assert read(colleague, task)["text"] == read(administrator, task)["text"] == ""
    assert read(outsider, task)["code"] == save(outsider, task, "x").json()["code"] == "not_found"


def test_a_draft_outlives_the_claim_and_the_task(lawyer, staff, task):
    claims.claim(actor=lawyer, task_id=task.id)
    first = save(lawyer, task, "one").json()
    ending.cancel(actor=staff, task_id=task.id, reason="Dropped.")
    assert save(lawyer, task, "two", replaces=first["updated_at"]).status_code == 200
    assert read(lawyer, task)["text"] == "two"


def test_a_stale_window_overwrites_nothing_but_a_retry_succeeds(lawyer, task):
    seen = save(lawyer, task, "one").json()["updated_at"]
    newer = save(lawyer, task, "two", replaces=seen).json()
    assert save(lawyer, task, "from the stale window", replaces=seen).json()["code"] == "draft_changed"
    assert save(lawyer, task, "two", replaces=seen).json() == newer == read(lawyer, task)


def test_an_oversized_draft_is_refused(lawyer, task):
    assert save(lawyer, task, "x" * (limits.TEXT_BYTES + 1)).status_code == 413


def say(who, task, text):
    return cast.api(who).post(f"/api/v1/tasks/{task.id}/messages", {"text": text}, format="json").status_code


def test_messages_take_their_place_in_the_timeline(lawyer, staff, outsider, task):
    assert say(lawyer, task, "Which country?") == 204
    claims.claim(actor=lawyer, task_id=task.id)
    assert (say(staff, task, "德国"), say(outsider, task, "Hello")) == (204, 404)
    timeline = cast.api(lawyer).get(f"/api/v1/tasks/{task.id}/audit").json()
    assert [(entry["action"], entry["actor_name"], entry["note"]) for entry in timeline[1:]] == [
        ("message", "lawyer", "Which country?"),
        ("claimed", "lawyer", ""),
        ("message", "staff", "德国"),
    ]


@pytest.mark.parametrize("text", [" \n", "a\0b", "x" * (limits.NOTE_CHARACTERS + 1)], ids=["blank", "nul", "long"])
def test_a_bad_message_is_refused(lawyer, task, text):
    assert say(lawyer, task, text) == 400
