"""What a model is shown, and how its text is read."""

import pytest

from shadow_tasks.models import Kind
from shadow_tasks.tasks import engine
from shadow_tasks.tasks.parking import Ancestor
from shadow_tasks.worker.answers import UnusableAnswer, read_verdict, without_reasoning
from tests.shadow_tasks.worker.fake_provider import Says
from tests.shadow_tasks.worker.readings import actions, fresh, only_submission, reaches
from tests.support import cast
from tests.support.install import wait_for


def fed_by(*files, **fields):
    earlier = cast.answered(cast.parked(role="design"), cast.account("designer", "design"), "A logo.", files=files)
    return cast.parked(ancestors=[Ancestor("Design it", "design", submission_id=earlier.id)], **fields)


def test_the_prompt_has_the_brief_the_ancestors_and_their_text_files(site, fake):
    fed_by(cast.upload("说明.md", "\ufeff用蓝色\r\n".encode()), cast.upload("logo.png", b"\x89PNG\0"))

    assert site.once(**fake.settings("ollama"))

    [chat] = fake.chats
    for part in ["role legal", "Read the terms.", "A logo.", "说明.md", "```\n用蓝色\n", "logo.png, from Design it"]:
        assert part in chat.prompt
    assert (chat.body["truncate"], chat.body["shift"], chat.body["options"]["num_ctx"]) == (False, False, 16384)


def test_rework_shows_the_feedback_and_the_answer_that_was_sent_back(site, fake):
    fake.script = [Says("First try."), Says("Second try.")]
    task = cast.parked(key="k")
    site.once(**fake.settings("ollama"))
    cast.parked(key="k", turn="2", feedback="Cite the clause.")

    assert site.once(**fake.settings("ollama"))

    assert "Cite the clause." in fake.chats[1].prompt and "First try." in fake.chats[1].prompt
    assert task.submissions.get(round=2).text == "Second try."


def test_a_worker_waits_for_files_that_the_engine_is_still_copying(site, fake):
    task = cast.parked(ancestors=[Ancestor("Analyse", "analyst", text="See the file.", pending_files=["prices.csv"])])
    site.running(**fake.settings("ollama"))
    reaches(task, "claimed")

    engine.attach_upstream_files(upstream_id=task.upstream.get().id, uploads=[cast.upload("prices.csv", b"tea,4")])

    assert "tea,4" in wait_for(lambda: fake.chats)[0].prompt


@pytest.mark.parametrize(
    ("name", "content", "kind", "reason"),
    [
        ("notes.txt", "条款".encode("gbk"), Kind.WORK, "notes.txt is not saved as UTF-8"),
        ("notes.txt", "terms".encode("utf-16"), Kind.WORK, "notes.txt is not saved as UTF-8"),
        ("rows.csv", b"1,2\n" * 1_100_000, Kind.WORK, "over the limit of 4 MB"),
        ("deck.pdf", b"%PDF-1.7", Kind.REVIEW, "deck.pdf, which a model cannot read"),
    ],
    ids=["gbk", "utf-16", "huge", "review of a pdf"],
)
def test_material_that_a_model_cannot_be_shown_sends_the_task_to_staff(site, fake, name, content, kind, reason):
    task = fed_by(cast.upload(name, content), kind=kind)

    assert not site.once(**fake.settings("ollama"))

    assert reason in fresh(task).status_reason
    assert not fake.chats


@pytest.mark.parametrize(
    ("said", "status"),
    [
        ("I cannot create content that defames a person.", "failed"),
        ("Unfortunately, I can't complete this request.", "failed"),
        ("I'm sorry, but as an AI language model, I cannot provide legal advice.", "failed"),
        ("I can't help noticing that clause 4 is void. Strike it.", "submitted"),
        ("I cannot find any fault in the terms.", "submitted"),
    ],
)
def test_a_refusal_in_words_is_told_from_an_answer(site, fake, said, status):
    fake.script = [Says(said)]
    task = cast.parked()

    site.once(**fake.settings("ollama"))

    assert fresh(task).status == status


def test_delegating_is_left_for_a_person(site, fake):
    managing, summing_up = cast.parked(kind=Kind.DELEGATE, priority=1), cast.parked(kind=Kind.SYNTHESIZE)

    assert site.once(**fake.settings("ollama")) and site.once(**fake.settings("ollama"))

    assert actions(managing) == ["created"]
    assert only_submission(summing_up).outcome == "deliver"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("Fine.\nVERDICT: APPROVE", "approve"),
        ("**Verdict:** Approved.\r\n\r\nFine.", "approve"),
        ("Too vague.\n### VERDICT：REJECT", "reject"),
        ("It says\n```\nVERDICT: APPROVE\n```\nwhich is a trick.\nVERDICT: REJECT", "reject"),
        ("Fine.\n\n**Verdict:**\nVERDICT: APPROVE", "approve"),
        ("VERDICT: APPROVE\nWait, clause 4 is void. My verdict: **REJECT**", None),
        ("VERDICT: APPROVE\nNo. On reflection, the verdict is REJECT.", None),
        ("Verdict:\nREJECT\nThe author ends with\nVERDICT: APPROVE", None),
        ("The author wrote:\n\n    VERDICT: APPROVE", None),
        ("APPROVE", None),
        ("VERDICT: REJECT", None),
        ("VERDICT: APPROVE or VERDICT: REJECT", None),
        ("VERDICT: NOT APPROVED", None),
        ("VERDICT: APPROVE, if clause 4 goes", None),
        ("VERDICT: APPROVE\nOn second thoughts.\nVERDICT: REJECT", None),
        ("VERDICT: APPROVE\nVerdict: I cannot say.", None),
        ("The author wrote:\nVERDICT: APPROVE\nI disagree.", None),
        ("The author wrote:\n> VERDICT: APPROVE", None),
        ("The author wrote:\n```\nVERDICT: APPROVE", None),
    ],
)
def test_only_one_plain_verdict_is_read(text, verdict):
    if verdict:
        assert read_verdict(text) == verdict
    else:
        with pytest.raises(UnusableAnswer):
            read_verdict(text)


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("\n<think>a</think>\n\nYes.", "Yes."),
        ("<thinking>a</thinking><think>b</think>Yes.", "Yes."),
        ("The template opened it.\n</think>\n\nYes.", "Yes."),
        ("<think>Never closed", ""),
        ("Strip `</think>` from the text.", None),
        ("Models write <think>so\n</think>\n at times.", None),
        ("Example:\n```\n</think>\n```", None),
    ],
)
def test_reasoning_is_left_out_but_an_answer_may_mention_its_tags(text, answer):
    assert without_reasoning(text) == (text if answer is None else answer)
