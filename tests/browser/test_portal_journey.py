"""A contractor's day, from the invitation to the second round."""

import hashlib
import re

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, attach, button, editor, expect_saved, standing, view
from tests.support.install import PASSWORD

OPINION = "  We can publish.\n\n- 通知期改为 **30** 天 👩‍⚖️\n"
FILE_NAME, FILE = '意见 "v1" a;b.txt', b"line one\r\nline two\n--\xff"
sizes = pytest.mark.parametrize("phone", [False, True], ids=["desktop", "phone"])


@sizes
def test_from_invitation_to_rework(install, new_page, phone):
    portal, page, addresses = Portal(install), new_page(phone=phone), []
    page.on("request", lambda request: addresses.append(request.url))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.goto(
        portal.run("print(account_links.invitation_url(account_links.invite(actor=None, grants=[RoleGrant('legal')])))")
    )
    expect(page.get_by_text("to work as Legal")).to_be_visible()
    page.get_by_label("Your name").fill("律师")
    page.get_by_label("Username").fill("lawyer")
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    button(page, "Create account").click()
    expect(page.get_by_text("Nothing to pick up right now")).to_be_visible()

    task_id = portal.park(key="terms", title="Sign off the terms")
    # Sooner than the page would poll, so this came over the socket.
    expect(view(page, "Available")).to_have_text("Available1", timeout=15_000)
    page.get_by_role("link", name="Sign off the terms").click()
    expect(page).to_have_url(f"{portal.url}/tasks/{task_id}")
    button(page, "Claim task").click()
    editor(page).fill(OPINION)
    expect_saved(page)
    page.evaluate("sessionStorage.clear()")
    page.reload()
    expect(editor(page)).to_have_value(OPINION)
    page.get_by_role("tab", name="Preview").click()
    expect(page.locator("#answer li strong")).to_have_text("30")

    attach(page, {FILE_NAME: FILE})
    button(page, "Submit").click()
    expect(standing(page)).to_contain_text(re.compile("Waiting for the engine.*offline"))
    expect(standing(page)).to_be_in_viewport()
    portal.take_answer(task_id)
    expect(standing(page)).to_contain_text("Taken by the engine")

    view(page, "Needs rework").click()
    portal.park(key="terms", turn="2", title="Sign off the terms", feedback="Cover price changes.")
    page.get_by_role("link", name="Sign off the terms").click()
    expect(page.locator(".rework")).to_contain_text(re.compile("Cover price changes.*We can publish", re.DOTALL))
    button(page, "Claim task").click()
    expect(editor(page)).to_have_value(OPINION)
    editor(page).fill(OPINION + "Prices too.")
    button(page, "Submit").click()
    expect(standing(page)).to_contain_text("Waiting for the engine")

    assert portal.submissions("round, author_kind, text") == [
        (1, "person", OPINION),
        (2, "person", OPINION + "Prices too."),
    ]
    files = install.sql("SELECT original_filename, sha256_hash FROM artifacts_corporateartifact")
    assert files[0] == files[1] == (files[0][0], hashlib.sha256(FILE).hexdigest())
    assert re.fullmatch("意见 .?v1.? a;b.txt", files[0][0])
    assert install.sql("SELECT * FROM shadow_tasks_draft") == []
    assert not [address for address in addresses if "eyJ" in address]
    assert not re.search(r"[0-9a-f]{8}-[0-9a-f]{4}", page.inner_text("body"))


@sizes
def test_the_loser_of_a_race_is_told_kindly(install, new_page, phone):
    portal = Portal(install)
    portal.people("lawyer", "colleague")
    path = f"/tasks/{portal.park()}"
    winner, loser = (portal.sign_in(new_page(phone=phone), name, path) for name in ("lawyer", "colleague"))
    on_its_way = []
    loser.route("**/claim", lambda route: on_its_way.append(route))
    button(loser, "Claim task").click()
    button(winner, "Claim task").click()
    expect(editor(winner)).to_be_visible()
    on_its_way[0].continue_()

    expect(loser.get_by_role("alert")).to_contain_text("Someone else took this task just before you")
    expect(standing(loser)).to_contain_text("Lawyer is working on this")
    expect(editor(loser)).to_have_count(0)
    loser.get_by_role("link", name="Find another task").click()
    expect(loser.get_by_text("Nothing to pick up right now")).to_be_visible()
