"""The task, the draft or the text changes under the reader. What is sent must be what they saw and meant."""

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, button, editor, expect_saved, standing


@pytest.fixture
def portal(install):
    portal = Portal(install)
    portal.people("lawyer")
    return portal


def beside(page):
    second = page.context.new_page()
    second.goto(page.url)
    expect(second.locator("#answer")).to_be_visible()
    return second


@pytest.mark.parametrize("last_words", ["", " Signed."])
def test_a_window_with_an_older_draft_asks_before_it_submits(portal, page, last_words):
    portal.claimed(page, "lawyer")
    editor(page).fill("We may publish.")
    expect_saved(page)
    second = beside(page)
    with page.expect_response("**/draft"):
        editor(page).fill("We may NOT publish.")

    second.clock.install()
    second.clock.pause_at("2100-01-01")  # So that Submit comes before the autosave.
    editor(second).press("End")
    editor(second).press_sequentially(last_words)
    button(second, "Submit").click()
    second.clock.resume()
    expect(second.get_by_text("This draft was changed in another window")).to_be_visible()
    assert portal.submissions() == []
    button(second, "Load the other one").click()
    expect(editor(second)).to_have_value("We may NOT publish.")
    button(second, "Submit").click()
    expect(standing(second)).to_contain_text("Waiting for the engine")
    assert portal.submissions() == [("We may NOT publish.",)]


def test_rework_starts_from_the_submission_in_a_window_that_did_not_send_it(portal, page):
    portal.claimed(page, "lawyer", key="terms")
    editor(page).fill("First notes")
    expect_saved(page)
    second = beside(page)
    editor(page).fill("The whole opinion")
    button(page, "Submit").click()
    expect(standing(second)).to_contain_text("Waiting for the engine")
    portal.park(key="terms", turn="2", feedback="Name the law.")
    button(second, "Claim task").click()
    expect(editor(second)).to_have_value("The whole opinion")


def test_a_new_round_shows_its_own_brief_and_never_the_last_rounds_work(portal, page):
    def ask(turn):
        fields = f"key='review', turn='{turn}', kind='review', brief='Question {turn}'"
        return portal.run(f"print(cast.parked({fields}, ancestors=[Ancestor('Terms', 'writer', 'Version {turn}')]).id)")

    portal.sign_in(page, "lawyer", f"/tasks/{ask(1)}")
    button(page, "Claim task").click()
    button(page, "Approve").click()
    expect(standing(page)).to_contain_text("Waiting for the engine")
    page.reload()
    expect(page.get_by_text("Version 1")).to_be_visible()

    page.route("**/artifacts/context/*", lambda route: route.abort())
    ask(2)
    button(page, "Claim task").click()
    expect(page.get_by_text("Question 2")).to_be_visible()
    expect(page.get_by_text("Version 1")).to_have_count(0)
    expect(page.get_by_text("Can't reach the server")).to_be_visible()
    page.unroute("**/artifacts/context/*")
    button(page, "Try again").dispatch_event("click")
    expect(page.get_by_text("Version 2")).to_be_visible()


def test_keys_that_belong_to_a_chinese_input_method_send_and_close_nothing(portal, page):
    portal.claimed(page, "lawyer")
    keyboard = page.context.new_cdp_session(page)

    def compose(field, key, characters):
        field.focus()
        keyboard.send("Input.imeSetComposition", {"text": "he tong", "selectionStart": 7, "selectionEnd": 7})
        page.keyboard.press(key)
        keyboard.send("Input.insertText", {"text": characters})
        expect(field).to_have_value(characters)

    compose(editor(page, "Message"), "Control+Enter", "合同")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".message .markdown")).to_have_text(["合同"])
    button(page, "Decline").click()
    compose(page.get_by_label("Reason"), "Escape", "合同无效")
    button(page.get_by_role("dialog"), "Decline").click()
    expect(standing(page)).to_contain_text("Waiting for the engine")
    assert portal.submissions("outcome, text") == [("decline", "合同无效")]


def test_earlier_work_says_who_answered_and_how(portal, page):
    task_id = portal.run(
        "from shadow_tasks.tasks.ancestors import unanswered",
        "no = cast.answered(cast.parked(), Account.objects.get(), 'Too risky.', outcome='decline')",
        "waived = Ancestor('Privacy', 'dpo', unanswered('Staff waived this.'))",
        "earlier = [Ancestor('Terms', 'writer', 'Text'), Ancestor('Opinion', 'legal', submission_id=no.id), waived]",
        "task = cast.parked(ancestors=earlier)",
        "cast.answered(task, Account.objects.get(), provenance={'model': 'small'})",
        "print(task.id)",
    )
    portal.sign_in(page, "lawyer", f"/tasks/{task_id}")
    expect(page.locator("[id^=ancestor] > summary .badge")).to_have_text(["AI", "Person", "Declined", "No answer"])
    expect(page.locator(".timeline")).to_contain_text("Lawyer (Machine) handed in an answer")


def test_long_histories_are_laid_out_only_when_opened(portal, page):
    task_id = portal.run(
        "earlier = [Ancestor(f'Step {n}', 'analyst', f'Finding {n}.') for n in range(200)]",
        "for n in range(1, 6):",
        "    task = cast.parked(key='long', turn=str(n), ancestors=earlier)",
        "    n < 5 and cast.answered(task, Account.objects.get(), f'Attempt {n}.')",
        "print(task.id)",
    )
    portal.sign_in(page, "lawyer", f"/tasks/{task_id}")
    expect(page.locator(".flow")).to_contain_text("and 195 more")
    expect(page.locator(".markdown", has_text="Finding")).to_have_count(5)
    expect(page.locator(".markdown", has_text="Attempt")).to_have_count(0)
    page.get_by_text("Step 199").click()
    expect(page.get_by_text("Finding 199.")).to_be_visible()
    page.get_by_text("Past submissions").click()
    expect(page.get_by_text("Attempt 1.")).to_be_visible()
