"""Tokens expire, sockets drop and servers restart. None of it may cost text or leave the page wrong."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, button, choose, editor, enter, expect_saved, standing, view
from tests.shadow_tasks.notifications.receivers import mail_server
from tests.support.install import PASSWORD, wait_for


@pytest.fixture
def portal(install, request):
    portal = Portal(install, **getattr(request, "param", {}))
    portal.people("lawyer")
    return portal


def drafts(portal):
    return [text for (text,) in portal.install.sql("SELECT text FROM shadow_tasks_draft")]


@pytest.mark.parametrize("portal", [{"SHADOW_ACCESS_TOKEN_SECONDS": "4"}], indirect=True)
def test_tokens_expire_unnoticed_in_two_tabs(portal, page):
    portal.claimed(page, "lawyer")
    second = page.context.new_page()
    second.goto(portal.url)
    for tab in (page, second, page, second):
        editor(page).press_sequentially("word ")
        with tab.expect_response("**/auth/refresh") as refresh:
            pass
        assert refresh.value.ok
    expect(editor(page)).to_be_focused()
    button(page, "Submit").click()
    expect(view(second, "Done")).to_have_text("Done1")
    assert portal.submissions() == [("word " * 4,)]
    assert "eyJ" not in page.evaluate("JSON.stringify([document.cookie, localStorage, sessionStorage])")
    assert [cookie["httpOnly"] for cookie in page.context.cookies()] == [True]


def test_deactivation_stops_the_retries_and_keeps_the_text(portal, page):
    portal.people("boss", admin=True)
    page.clock.install()
    portal.claimed(page, "lawyer")
    page.route("**/draft", lambda route: route.abort())
    editor(page).fill("Typed, and never saved")
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    change = "from shadow_tasks.accounts import staffing; boss, who = Account.objects.order_by('username'); staffing."
    portal.run(change + "deactivate(actor=boss, account_id=who.id)")
    expect(page.get_by_text("You were signed out")).to_be_visible()
    page.unroute("**/draft")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.clock.run_for(120_000)
    portal.run(change + "reactivate(actor=boss, account_id=who.id)")
    expect(button(page, "Sign in")).to_be_visible()
    assert requests == []
    enter(page, "lawyer")
    button(page, "Claim task").click()
    expect(editor(page)).to_have_value("Typed, and never saved")
    expect_saved(page)


def test_the_page_catches_up_after_a_restart_and_saves_what_was_typed(portal, page):
    portal.claimed(page, "lawyer")
    portal.install.server.kill()
    editor(page).fill("Typed while the server was down")
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    expect(page.get_by_text("Not saved yet")).to_be_visible()
    portal.run("park([cast.work() for _ in range(150)])")
    portal.install.serve(port=portal.install.port)
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    expect(view(page, "Available")).to_have_text("Available150")
    expect_saved(page)
    assert drafts(portal) == ["Typed while the server was down"]


def test_the_page_is_right_even_if_every_event_is_dropped(portal, page):
    page.clock.install()
    page.route_web_socket("**/ws/v1/queue", lambda socket: None)
    task_id = portal.claimed(page, "lawyer")
    portal.run(f"engine.withdraw(task_id={task_id!r}, reason='No longer needed.')")
    page.clock.fast_forward(31_000)
    expect(standing(page)).to_contain_text("Cancelled")


def test_a_reload_straight_after_typing_loses_nothing(portal, page):
    portal.claimed(page, "lawyer")
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/draft", lambda route: route.abort())
    editor(page).fill("The last few words")
    page.reload()
    expect(editor(page)).to_have_value("The last few words")


def test_two_tabs_never_overwrite_each_others_draft_unasked(portal, page):
    portal.claimed(page, "lawyer")
    second = page.context.new_page()
    second.goto(page.url)
    expect(editor(second)).to_be_visible()
    editor(page).fill("A long opinion")
    expect_saved(page)
    editor(second).fill("x")
    button(second, "Load the other one").click()
    expect(editor(second)).to_have_value("A long opinion")
    assert drafts(portal) == ["A long opinion"]


def test_changing_and_resetting_a_password_and_signing_out(portal, new_page):
    here, elsewhere = (portal.sign_in(new_page(), "lawyer") for _ in range(2))
    choose(here, "Change password")
    here.get_by_label("Current password").fill(PASSWORD)
    here.get_by_label("New password").fill("password")
    button(here, "Save password").click()
    expect(here.get_by_role("alert")).to_contain_text("isn't a common one")
    here.get_by_label("New password").fill("a second pass phrase")
    button(here, "Save password").click()
    expect(here.get_by_text("Your password is changed")).to_be_visible()
    elsewhere.get_by_role("link", name="Forgot your password?").click()
    expect(elsewhere.get_by_text("Ask the person who invited you")).to_be_visible()

    elsewhere.goto(portal.run("print(account_links.reset_url(account_links.issue_reset(None, Account.objects.get())))"))
    elsewhere.get_by_label("New password").fill("a third pass phrase")
    button(elsewhere, "Save password").click()
    expect(here.get_by_text("You were signed out")).to_be_visible()
    choose(elsewhere, "Sign out")
    expect(button(elsewhere, "Sign in")).to_be_visible()
    assert elsewhere.context.cookies() == []
    enter(here, "lawyer", "a third pass phrase")


@pytest.mark.parametrize("portal", [{"SHADOW_DEMO": "1"}], indirect=True)
def test_theme_and_language_are_remembered_and_a_demo_says_so(portal, page):
    portal.sign_in(page, "lawyer")
    expect(page.get_by_text("Demo: this company is simulated")).to_be_visible()
    choose(page, "Dark")
    page.get_by_role("menuitemradio", name="简体中文").click()
    page.reload()
    expect(page.get_by_text("暂时没有可领取的任务")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 21, 24)")


def test_a_forgotten_password_is_replaced_by_a_mailed_link_that_works_once(install, page):
    with mail_server() as mailbox:
        portal = Portal(install, SHADOW_EMAIL_URL=f"smtp://127.0.0.1:{mailbox.port}")
        portal.people("lawyer", email="lawyer@example.com")
        for name in ("stranger@example.com", "Lawyer@Example.com"):
            page.goto(portal.url)
            page.get_by_role("link", name="Forgot your password?").click()
            page.get_by_label("Username or email").fill(name)
            button(page, "Email me a link").click()
            expect(page.get_by_text("a link is on its way")).to_be_visible()
        [mail] = wait_for(lambda: mailbox.messages)
    assert mail.to == ["lawyer@example.com"]

    [link] = re.findall(r"http\S+", mail.text)
    page.goto(link)
    page.get_by_label("New password").fill("a second pass phrase")
    button(page, "Save password").click()
    choose(page, "Sign out")
    enter(page, "lawyer", "a second pass phrase")
    page.goto(link)
    expect(page.get_by_text("This link doesn't work")).to_be_visible()
