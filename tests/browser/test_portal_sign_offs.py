"""Sign-offs, and work that others wait for. Nothing goes ahead unless someone chose that, about what they saw."""

import hashlib
import json
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, attach, button, editor, expect_saved, option, standing, view

DRAFT = "Cancel with 60 days' notice. See [the prices](https://example.test/other)."
WAITING = {"a": {"title": "Publish", "role": "web"}, "b": {"title": "Announce", "role": "press"}}
APPROVE = "Approve, and let 2 items go ahead"
SUBMIT = "Submit, and let 2 items go ahead"


@pytest.fixture
def portal(install):
    portal = Portal(install)
    portal.people("ada", "ben")
    return portal


def piece(title="Terms", text=DRAFT, more="returnable=True"):
    return f"Ancestor({title!r}, 'writer', {text!r}, item_id={title.lower()!r}, {more})"


def ask(portal, *pieces, turn=1, terms="Terms()", before=(), **fields):
    """Park a round, and return the task's path. `pieces`, `terms` and `before` are source for the server's side."""
    fields = {"kind": "sign_off", "key": "terms", "turn": str(turn), "dependants": WAITING, **fields}
    ancestors = ", ".join(pieces or [piece()])
    return "/tasks/" + portal.run(*before, f"print(cast.parked(ancestors=[{ancestors}], terms={terms}, **{fields}).id)")


def reasons(page):
    return editor(page, "Your reasons")


def decide(page, name, confirm, text=""):
    option(page, name).check()
    reasons(page).fill(text)
    button(page, confirm).click()


def hold(page, address, action):
    """The request that `action` causes, stopped on its way. Playwright hands it over only while it is being called."""
    held = []
    page.route(address, lambda route: held.append(route), times=1)
    with page.expect_request(address):
        action()
    while not held:
        page.wait_for_timeout(20)
    return held[0]


def expect_no_choice(page):
    expect(button(page, "Choose an action first")).to_be_disabled()
    expect(page.get_by_role("radio", checked=True)).to_have_count(0)


def expect_locked(page):
    expect(page.get_by_role("radio", disabled=True)).to_have_count(3)
    expect(page.locator("#answer > .actions button")).to_be_disabled()


def test_all_that_is_signed_is_shown_and_only_a_named_button_approves_it(portal, page):
    steps = [piece(f"Step {n}", f"Finding {n}.\u200b", "direct=False") for n in range(7)]
    files = "returnable=True, files=[cast.upload('notes.md', b'[a](https://example.test/b)')]"
    ask(portal, *steps, piece(more=files))
    portal.sign_in(page, "ada")
    expect(page.locator(".row .badge")).to_have_text("Sign-off")
    page.locator(".row").click()
    expect(page.locator(".piece .markdown").locator("visible=true")).to_have_count(8)
    expect(button(page, "Claim task")).to_have_count(0)
    expect(option(page, "Approve")).to_have_accessible_description(re.compile("“Publish” .Web. and “Announce”"))

    terms, step = page.get_by_role("article", name="Terms"), page.get_by_role("article", name="Step 0")
    expect(terms).to_contain_text(re.compile("Writer.*AI.*Formatting hides part of this text"))
    expect(terms.locator(".hash").first).to_have_text(hashlib.sha256(DRAFT.encode()).hexdigest()[:8])
    for card, exact in [(terms, DRAFT), (step, "Finding 0.U+200B")]:
        button(card, "Show exact text").click()
        expect(card.locator("pre")).to_have_text(exact)
    button(terms, "Preview notes.md").click()
    expect(terms.locator(".preview")).to_have_text("[a](https://example.test/b)")

    sent = []
    page.on("request", lambda request: request.url.endswith("/submit") and sent.append(request))
    button(page, "Go to decision").click()
    for key in ("Enter", "Space", "a", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(option(page, "Approve")).to_be_focused()
    expect_no_choice(page)
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    for key in ("Control+Enter", "Meta+Enter"):
        reasons(page).press(key)
    reasons(page).fill("Fine by me.")
    expect_saved(page)
    page.reload()
    expect(reasons(page)).to_have_value("Fine by me.")
    expect_no_choice(page)
    assert sent == []

    option(page, "Approve").dblclick()
    button(page, APPROVE).dblclick()
    expect(standing(page)).to_contain_text(re.compile("^Approved.*1 of 1 approval"))
    page.go_back()
    page.go_forward()
    expect(page.locator("#decisions")).to_contain_text("Fine by me.")
    expect(page.get_by_role("radio")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert portal.submissions("outcome, round, text") == [("approve", 1, "Fine by me.")]


def test_a_rejection_needs_reasons_and_work_that_began_anyway_is_shown(portal, page):
    portal.sign_in(page, "ada", ask(portal, piece(more="")))
    expect(option(page, "Request changes")).to_have_accessible_description(re.compile("to the manager.*This stops"))
    decide(page, "Reject", "Send my rejection")
    expect(page.get_by_role("alert")).to_have_text("Give your reason first.")
    decide(page, "Reject", "Send my rejection", "No, do not publish.")
    expect(standing(page)).to_contain_text(re.compile("^Rejected"))
    assert portal.submissions("outcome, text") == [("reject", "No, do not publish.")]

    portal.run(
        "from shadow_tasks import audit; from shadow_tasks.db.writing import writing",
        "with writing(): audit.record(audit.Action.WENT_AHEAD, None, Task.objects.get(), note='Web began <b>it</b>.')",
    )
    for place in (page.get_by_role("alert"), page.locator(".timeline .alarm")):
        expect(place).to_contain_text(re.compile("New work began without this sign-off.*Web began <b>it</b>"))
    expect(page.locator(".timeline")).not_to_contain_text("claimed")


def test_chosen_pieces_go_back_and_the_next_round_opens_with_the_difference(portal, page):
    def pieces(text, prices):
        terms = piece(text=text, more=f"returnable=True, files=[cast.upload('prices.csv', {prices})]")
        return terms, piece("Banner", "Buy now."), piece("Poster", "Coffee.")

    portal.sign_in(page, "ada", ask(portal, *pieces(DRAFT, b"14")))
    decide(page, "Request changes", "Send my request for changes")
    expect(page.get_by_role("alert")).to_have_text("Say what needs to change first.")
    reasons(page).fill("30 days at most.")
    for name in ("Terms", "Banner", "Poster"):
        page.get_by_role("checkbox", name=name).uncheck()
    expect(button(page, "Send my request for changes")).to_be_disabled()
    for name in ("Terms", "Poster"):
        page.get_by_role("checkbox", name=name).check()
    expect(page.get_by_text("This returns “Terms” to Writer and “Poster” to Writer")).to_be_visible()
    attach(page, {"marked-up.txt": b"30"})
    button(page, "Send my request for changes").click()
    expect(standing(page)).to_contain_text(re.compile("^Changes requested"))
    [(outcome, send_back)] = portal.submissions("outcome, send_back")
    assert (outcome, json.loads(send_back)) == ("request_changes", ["terms", "poster"])

    ask(portal, *pieces(DRAFT.replace("60", "30"), b"15"), turn=2)
    page.reload()
    expect(page.locator(".desk-main h2").first).to_have_text("What changed since round 1")
    expect(page.locator("#changes h3")).to_have_text(["Terms"])
    expect(page.locator("#changes pre del")).to_have_text(["60"])
    expect(page.locator("#changes pre ins")).to_have_text(["30"])
    expect(page.locator("#changes .file")).to_have_text("prices.csvChanged")
    earlier = page.locator("details[open]", has_text="Decisions in round 1")
    expect(earlier).to_contain_text(re.compile("Ada.*30 days at most.*marked-up.txt.*Sent back: Terms; Poster", re.S))
    expect(reasons(page)).to_have_value("")
    decide(page, "Approve", APPROVE)
    expect(standing(page)).to_contain_text(re.compile("^Approved"))
    assert portal.submissions("round, outcome")[1:] == [(2, "approve")]


def test_two_people_approve_and_the_first_may_still_refuse(portal, new_page):
    portal.people("cy")
    named = "Terms(2, frozenset(Account.objects.exclude(username='cy').values_list('id', flat=True)))"
    path = ask(portal, terms=named)
    ada, ben, cy = (portal.sign_in(new_page(), name, path) for name in ("ada", "ben", "cy"))
    expect(standing(cy)).to_contain_text(re.compile("for the named signers only.*0 of 2 approvals.*Named: Ada"))
    expect(cy.get_by_role("radio")).to_have_count(0)

    expect(option(ada, "Approve")).to_have_accessible_description(re.compile("needs 1 more approval"))
    option(ada, "Approve").check()
    button(ada, "Send my approval").dblclick()
    expect(standing(ada)).to_contain_text("You have approved this round")
    expect(option(ada, "Approve")).to_have_count(0)
    expect_no_choice(ada)
    expect(ben.locator(".approvals")).to_have_text(re.compile("1 of 2 approvals Approved by Ada Named: Ben"))
    view(ada, "Done").click()
    expect(ada.locator(".row")).to_contain_text("Waiting for others")
    ada.go_back()
    decide(ada, "Request changes", "Send my request for changes", "I missed the notice period.")
    expect(standing(ben)).to_contain_text(re.compile("^Changes requested"))

    ask(portal, piece(text="Cancel at any time."), turn=2, terms=named)
    for signer, confirm, progress in [(ben, "Send my approval", "1 of 2"), (ada, APPROVE, "2 of 2")]:
        button(signer, "Show what changed").click()
        decide(signer, "Approve", confirm)
        expect(standing(cy)).to_contain_text(progress)
    expect(standing(cy)).to_contain_text(re.compile("^Approved"))
    expect(cy.locator("#decisions article")).to_have_text([re.compile("^Ben"), re.compile("^Ada")])
    earlier = cy.locator("details", has_text="Decisions in round 1").locator("article")
    expect(earlier).to_have_text([re.compile("^Ada.*Approved"), re.compile("^Ada.*Changes requested")])
    assert portal.submissions("round, outcome") == [(1, "approve"), (1, "request_changes"), *[(2, "approve")] * 2]


@pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])
def test_a_new_round_in_mid_read_clears_the_choice_and_keeps_the_words(portal, new_page, serious_violations, phone):
    page = portal.sign_in(new_page(phone=phone), "ada", ask(portal, piece(text="A clause.\n\n" * 60)))
    option(page, "Approve").check()
    attach(page, {"notes.txt": b"notes"})
    reasons(page).fill("Looks")
    ask(portal, piece(text="A clause.\n\n" * 60 + "We may sell your data."), turn=2)

    warning = page.get_by_role("alert").filter(has_text="Round 2 has replaced what you were reading")
    expect(warning).to_be_in_viewport(ratio=1)
    expect(page.locator(".piece")).to_contain_text("We may sell your data.")
    page.keyboard.type(" fine so far")
    expect(reasons(page)).to_have_value("Looks fine so far")
    expect_locked(page)
    assert serious_violations(page) == []
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{'phone' if phone else 'light'}-new-round.png"))

    button(warning, "Show what changed").click()
    expect(page.locator("#changes")).to_be_focused()
    expect(page.locator("#changes pre ins")).to_be_in_viewport()
    expect_no_choice(page)
    expect(page.locator("#answer .file")).to_contain_text("notes.txt")
    decide(page, "Reject", "Send my rejection", "Not with that clause.")
    expect(standing(page)).to_contain_text(re.compile("^Rejected"))
    assert portal.submissions("round, outcome, late") == [(2, "reject", 0)]


def test_an_approval_that_a_new_round_outran_does_not_count(portal, page):
    page.route_web_socket("**/ws/**", lambda socket: None)  # The page hears nothing of the new round.
    portal.sign_in(page, "ada", ask(portal))
    option(page, "Approve").check()
    on_its_way = hold(page, "**/submit", button(page, APPROVE).click)
    ask(portal, piece(text="Something else."), turn=2)
    on_its_way.continue_()
    expect(page.get_by_text("the answer wasn't used")).to_be_visible()
    expect(page.get_by_text("Round 2 has replaced")).to_be_visible()
    expect(standing(page)).to_contain_text("0 of 1 approval")
    expect(page.locator("details", has_text="Decisions in round 1")).to_contain_text("Arrived too late; not used")
    assert portal.submissions("round, late") == [(1, 1)]


def test_no_decision_while_the_work_is_loading_lost_or_of_another_round(portal, page):
    page.route_web_socket("**/ws/**", lambda socket: None)
    path, context = ask(portal), "**/artifacts/context/*"
    held = hold(page, context, lambda: portal.sign_in(page, "ada", path))
    expect(page.get_by_text("You can decide once the work has loaded.")).to_be_visible()
    expect_locked(page)

    # The task that the page has is of round 1, and the work that it now gets is of round 2.
    ask(portal, piece(text="The second version."), turn=2)
    page.route("**/workspace", lambda route: route.abort())
    held.continue_()
    expect(page.get_by_text("This round's work couldn't be loaded")).to_be_visible()
    expect(page.get_by_text("The second version.")).to_have_count(0)
    expect_locked(page)

    page.unroute_all()
    page.route(context, lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("This round's work couldn't be loaded")).to_be_visible()
    expect_locked(page)
    page.unroute_all()
    button(page.locator("#answer"), "Try again").dispatch_event("click")
    decide(page, "Approve", APPROVE)
    expect(standing(page)).to_contain_text(re.compile("^Approved"))
    assert portal.submissions("round, late") == [(2, 0)]


def test_approval_waits_for_files_that_are_still_being_copied(portal, page):
    portal.sign_in(page, "ada", ask(portal, piece(more="pending_files=['prices.csv']")))
    expect(option(page, "Reject")).to_be_enabled()
    expect(option(page, "Approve")).to_be_disabled()
    portal.run("engine.attach_upstream_files(upstream_id=Upstream.objects.get().id, uploads=[cast.upload('a.csv')])")
    expect(option(page, "Approve")).to_be_enabled()
    expect(page.locator(".piece")).to_contain_text("a.csv")


def test_nobody_is_offered_a_decision_on_their_own_work_or_for_being_an_administrator(portal, new_page):
    written = ["own = cast.answered(cast.parked(), Account.objects.get(username='ada'), 'My draft.')"]
    own = "Ancestor('Terms', 'legal', submission_id=own.id, item_id='terms')"
    paths = [ask(portal, own, before=written, kind=kind, key=kind) for kind in ("sign_off", "review")]
    page = portal.sign_in(new_page(), "ada")
    for path in paths:
        page.goto(portal.url + path)
        expect(standing(page)).to_contain_text("this includes your own work, so someone else must")
        expect(page.get_by_text("My draft.")).to_be_visible()
        expect(page.locator("#answer").or_(button(page, "Claim task"))).to_have_count(0)

    portal.people("root", roles=(), admin=True)
    administrator = portal.sign_in(new_page(), "root", paths[0])
    expect(standing(administrator)).to_contain_text("Being an administrator isn't enough")
    expect(administrator.locator("#answer")).to_have_count(0)


def test_a_sign_off_that_goes_round_too_often_stops_for_staff(install, page):
    portal = Portal(install, SHADOW_MAX_ROUNDS="2")
    portal.people("ada")
    paths = [ask(portal, piece(text=f"Version {turn}."), turn=turn) for turn in (1, 2, 3)]
    portal.sign_in(page, "ada", paths[-1])
    expect(standing(page)).to_contain_text(re.compile("With staff.*2 rounds without agreement"))
    expect(page.locator("#answer")).to_have_count(0)


def held_work(portal, page, **fields):
    portal.sign_in(page, "ada", ask(portal, kind="work", **fields))
    button(page, "Claim task").click()


@pytest.mark.parametrize(
    ("action", "says", "outcome", "send_back"),
    [
        (SUBMIT, "lets “Publish” .Web. and “Announce” .Press. go ahead", "deliver", []),
        ("Send the draft back", "returns “Terms” to Writer", "request_changes", ["terms"]),
        ("Stop here", "stops “Publish”", "decline", []),
    ],
    ids=["submit", "send back", "stop"],
)
def test_work_that_others_wait_for_names_each_action(portal, page, action, says, outcome, send_back):
    held_work(portal, page)
    editor(page).fill("No, do not publish")
    page.keyboard.press("Control+Enter")
    expect_no_choice(page)
    expect(button(page, "Submit")).to_have_count(0)
    assert portal.submissions() == []

    expect(option(page, action)).to_have_accessible_description(re.compile(says))
    option(page, action).check()
    button(page, action).dblclick()
    expect(standing(page)).to_contain_text("Waiting for the engine")
    [(sent, text, returned)] = portal.submissions("outcome, text, send_back")
    assert (sent, text.strip(), json.loads(returned)) == (outcome, "No, do not publish", send_back)


def test_a_choice_is_cleared_when_more_work_comes_to_wait(portal, page):
    held_work(portal, page, dependants={"a": WAITING["a"]})
    editor(page).fill("Fine for the web.")
    option(page, "Submit, and let 1 item go ahead").check()
    portal.run(
        f"Round.objects.update(dependants={list(WAITING.values())})",
        "from shadow_tasks.tasks.messages import post_message",
        "post_message(actor=Account.objects.first(), task_id=Task.objects.get().id, text='This wakes the page.')",
    )
    expect(page.get_by_role("alert")).to_have_text("The work that waits on this has changed. Choose again.")
    expect(option(page, SUBMIT)).to_be_visible()
    expect_no_choice(page)
    expect(editor(page)).to_have_value("Fine for the web.")
