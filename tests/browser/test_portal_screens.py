"""Every screen, in both themes, on a phone and in Chinese. Set SCREENSHOTS to a folder to keep pictures of them."""

import json
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.portal import Portal, attach, enter
from tests.support.install import Install

LOOKS = {
    "light": {},
    "dark": {"color_scheme": "dark"},
    "phone": {"phone": True},
    "phone-dark-chinese": {"phone": True, "color_scheme": "dark", "locale": "zh-CN"},
}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("scene")) as install:
        portal = Portal(install)
        yield portal.url, json.loads(portal.run("from tests.browser.scene import build", "build()"))


@pytest.mark.parametrize("look", LOOKS)
def test_every_screen_is_accessible_and_fits(scene, new_page, serious_violations, look):
    url, paths = scene
    page, faults = new_page(**LOOKS[look]), []

    def check(name, shows, path=None):
        if path:
            page.goto(url + path)
        expect(page.locator(shows).first).to_be_visible()
        expect(page.locator(".loading")).to_have_count(0)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{look}-{name}.png"), full_page=True)
        faults.extend(f"{name}: {violation}" for violation in serious_violations(page))
        if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
            faults.append(f"{name}: scrolls sideways")

    check("invite", "[name=username]", paths["invite"])
    check("reset", "[name=password]", paths["reset"])
    check("bad-link", ".auth-card > a", "/invite#cut-short")
    check("forgot", ".auth-card", "/forgot")
    check("sign-in", "[name=username]", "/")
    enter(page, "lawyer")
    check("queue", ".row")
    page.locator(".account").click()
    check("menu", ".menu")
    page.get_by_role("menuitem").nth(1).click()
    check("password", ".modal")
    check("done", ".row", "/?view=done")
    check("empty", ".empty", "/?view=rework")
    page.keyboard.press("?")
    check("shortcuts", ".modal")
    check("missing", ".empty", "/tasks/no-such-task")
    for name in ("open", "taken", "judging", "reviewing", "rework", "waiting", "resumed", "cancelled"):
        check(name, ".timeline li", paths[name])
    for name in ("half-signed", "not-named", "rejected", "signing"):
        check(name, ".piece", paths[name])
    page.locator(".option").nth(1).click()
    page.locator(".piece .lucide-code").last.click()
    check("sending-back", ".pieces-back")

    page.goto(url + paths["managing"])
    page.locator("#answer .lucide-plus").click()
    check("managing", "#answer [type=checkbox]")
    expect(page.locator(".answer-head .lucide-check")).to_be_visible()

    page.on("dialog", lambda leaving: leaving.accept())  # The attached file is not sent.
    page.goto(url + paths["held"])
    page.locator("#answer textarea").fill("We can publish, once the notice period is cut to **30 days**.")
    attach(page, {"opinion.docx": b"x" * 48_000})
    page.locator("#ancestor-1 .lucide-eye").click()
    expect(page.locator(".preview pre")).to_be_visible()
    page.locator(".option").first.click()
    check("held", ".answer-head .lucide-check")
    page.goto(url + paths["managing"])
    page.locator("#answer > .actions .quiet").click()
    check("decline", ".modal")
    assert faults == []
