"""The other things that can be done with a task."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, attach, button, editor, expect_saved, standing, view


@pytest.fixture
def portal(install):
    portal = Portal(install, SHADOW_MAX_FILE_SIZE_MB="2", SHADOW_MAX_FILES_PER_SUBMISSION="2")
    portal.people("lawyer")
    return portal


def test_releasing_and_declining_both_keep_the_draft(portal, page):
    portal.claimed(page, "lawyer")
    editor(page).fill("Half an opinion")
    page.keyboard.press("Control+a")
    button(page, "Bold").click()
    button(page, "Release").click()
    button(page.get_by_role("dialog"), "Release").click()
    expect(page.locator("details", has_text="Your unsent draft")).to_contain_text("**Half an opinion**")
    button(page, "Claim task").click()
    button(page, "Decline").click()
    page.get_by_label("Reason").fill("I act for the other side.")
    with page.expect_response(lambda reply: reply.request.method == "PUT" and bool(portal.submissions())):
        button(page.get_by_role("dialog"), "Decline").click()
    page.reload()
    expect(page.get_by_text("Lawyer declined it")).to_be_visible()
    expect(page.locator("details", has_text="Your unsent draft")).to_contain_text("Half an opinion")
    assert portal.submissions("outcome, text") == [("decline", "I act for the other side.")]


def test_a_review_task_is_approved_or_rejected_with_a_reason(portal, page):
    portal.claimed(page, "lawyer", kind="review")
    button(page, "Reject").click()
    expect(page.get_by_role("alert")).to_have_text("Give your reason first.")
    editor(page, "Your verdict").fill("Clause 3\nis void.")
    button(page, "Reject").click()
    expect(standing(page)).to_contain_text("Waiting for the engine")
    page.goto(f"{portal.url}/tasks/{portal.park(kind='review')}")
    button(page, "Claim task").click()
    button(page, "Approve").click()
    expect(page.get_by_text("Lawyer approved the work")).to_be_visible()
    assert portal.submissions("outcome, text") == [("reject", "Clause 3\nis void."), ("approve", "")]


def test_a_manager_delegates_and_the_form_survives_a_reload(portal, page):
    portal.claimed(page, "lawyer", kind="delegate", reports=[{"role": "clerk", "name": "Clerk"}])
    button(page, "Add an assignment").click()
    for number, title in enumerate(["Collect", "File"], 1):
        button(page, "Send assignments").click()
        expect(page.get_by_role("alert")).to_contain_text(f"Assignment {number} needs")
        form = page.get_by_role("group", name=f"Assignment {number}")
        form.get_by_label("Title").fill(title)
        form.get_by_label("Assign to").select_option("clerk")
        form.get_by_label("What to do").fill(f"{title} the papers.")
    form.get_by_label("Done when").fill("Stamped\nCopied")
    form.get_by_role("checkbox", name="Collect").check()
    expect_saved(page)
    page.reload()
    button(page, "Send assignments").click()
    expect(page.get_by_text("Starts after: Collect")).to_be_visible()
    [(outcome, delegations)] = portal.submissions("outcome, delegations")
    assert (outcome, json.loads(delegations)[1]) == (
        "delegate",
        {
            "role": "clerk",
            "title": "File",
            "brief": "File the papers.",
            "deliverables": [],
            "acceptance_criteria": ["Stamped", "Copied"],
            "after": [0],
        },
    )


def test_a_second_person_asks_sends_back_and_approves(portal, new_page):
    portal.people("reviewer", reviewer=True)
    portal.run("Role.objects.update(review_policy='all')")
    author, reviewer = new_page(), portal.sign_in(new_page(), "reviewer")
    portal.claimed(author, "lawyer")
    editor(author).fill("First try")
    button(author, "Submit").click()
    expect(standing(author)).to_contain_text("In review")
    expect(button(author, "Approve")).to_have_count(0)

    view(reviewer, "To review").click()
    reviewer.get_by_role("link", name="Sign off").click()
    editor(reviewer, "Message").fill("Which law applies?")
    button(reviewer, "Send").click()
    expect(author.locator(".message")).to_contain_text("Which law applies?")
    editor(reviewer, "Your review").fill("Name the law.")
    button(reviewer, "Request changes").click()
    expect(author.locator(".rework")).to_contain_text("Feedback from Reviewer")
    button(author, "Claim task").click()
    editor(author).fill("German law")
    button(author, "Submit").click()
    button(reviewer, "Approve").click()
    expect(author.get_by_text("Approved by Reviewer")).to_be_visible()
    expect(standing(author)).to_contain_text("Waiting for the engine")


def test_an_answer_that_the_task_outran_is_kept_and_marked(portal, page):
    portal.claimed(page, "lawyer", key="terms")
    on_its_way = []
    page.route("**/submit", lambda route: on_its_way.append(route))
    editor(page).fill("An answer to the old question")
    with page.expect_request("**/submit"):
        button(page, "Submit").click()
    portal.park(key="terms", turn="2", brief="A new question.")
    expect(page.get_by_text("A new question.")).to_be_visible()
    on_its_way[0].continue_()
    expect(page.get_by_role("alert")).to_contain_text("the answer wasn't used")
    expect(page.locator("details", has_text="Your unsent draft")).to_contain_text("An answer to the old question")
    assert portal.submissions("round, late") == [(1, 1)]


def test_dropped_files_are_checked_first_and_sent_with_progress(portal, page):
    portal.claimed(page, "lawyer")
    dropped = page.evaluate_handle(
        """() => {
            const transfer = new DataTransfer();
            for (const [name, size] of [["film.mov", 2 ** 21 + 1], ["scan.pdf", 2 ** 21], ["note.txt", 5]])
                transfer.items.add(new File([new Uint8Array(size)], name));
            return transfer;
        }"""
    )
    page.locator("h1").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("alert")).to_have_text("film.mov wasn't added: one file may be at most 2 MB.")
    attach(page, {"third.txt": b"3"})
    expect(page.get_by_role("alert")).to_have_text("third.txt wasn't added: the limit is 2 files.")

    slow = {"offline": False, "latency": 0, "downloadThroughput": -1, "uploadThroughput": 500_000}
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", slow)
    button(page, "Submit").click()
    page.locator("[role=progressbar]:not([aria-valuenow='0'], [aria-valuenow='100'])").wait_for()
    expect(standing(page)).to_contain_text("Waiting for the engine")
    assert sorted(portal.install.sql("SELECT file_size_bytes FROM artifacts_corporateartifact")) == [(5,), (2**21,)]


def test_a_file_edited_after_attaching_is_named_as_the_cause(portal, page, tmp_path):
    portal.claimed(page, "lawyer")
    (file := tmp_path / "opinion.txt").write_text("one")
    page.locator("input[type=file]").set_input_files(file)
    expect(page.get_by_text("3 B")).to_be_visible()
    file.write_text("a later version")
    button(page, "Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("opinion.txt was moved or changed")


def test_the_queue_by_keyboard_with_filters_and_pages_in_the_url(portal, page):
    portal.people("both", roles=("legal", "design"))
    portal.run(
        "park([cast.work(title=f'Contract {n:03}', priority=n) for n in range(120)])",
        "cast.parked(title='海报 poster', role='design', project='north', priority=500)",
        "cast.parked(title='Secret poster', role='finance')",
    )
    portal.sign_in(page, "both")
    titles = page.locator(".row-title")
    expect(page.get_by_role("heading", level=1)).to_have_text("Available121")
    for name, first in [("Next", "050"), ("Next", "100"), ("Previous", "050")]:
        button(page, name).click()
        expect(titles.first).to_have_text(f"Contract {first}")
    page.reload()
    expect(titles).to_have_count(50)

    for key in ("j", "j", "j", "k", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Contract 051")
    page.keyboard.press("Escape")
    expect(page.locator(".row:focus")).to_contain_text("Contract 051")
    page.keyboard.press("/")
    page.keyboard.type("poster")
    expect(titles).to_have_text(["海报 poster"])
    page.get_by_label("Role").select_option("legal")
    expect(page).to_have_url(f"{portal.url}/?role=legal&q=poster")
    page.reload()
    expect(page.get_by_text("No tasks match")).to_be_visible()
    expect(view(page, "Available")).to_have_text("Available120")
    page.keyboard.press("2")
    expect(page).to_have_url(f"{portal.url}/?view=mine&role=legal")
