"""A real Chromium for tests. Everything in this folder is marked `browser`."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

HERE = Path(__file__).parent
AXE = HERE.parents[1] / "frontend" / "node_modules" / "axe-core" / "axe.min.js"
PATIENCE_MS = 30_000
DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 375, "height": 740}, "is_mobile": True, "has_touch": True, "device_scale_factor": 2}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if HERE in item.path.parents:
            item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def browser():
    """For one module only: while Playwright runs, this thread has an event loop, and Django refuses queries."""
    from playwright.sync_api import expect, sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "The browser tests need chromium on PATH."
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(executable_path=chromium, args=[no_names, "--no-proxy-server"])
        yield browser
        browser.close()


@pytest.fixture
def new_page(browser):
    """`new_page(phone=False, **context_options)` opens a page with cookies of its own.

    The test fails if a page throws, breaks its Content-Security-Policy, or asks for anything beyond loopback.
    """
    contexts, faults = [], []

    def block(route):
        faults.append(f"Asked for {route.request.url}")
        route.abort()

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def new_page(phone=False, **options):
        context = browser.new_context(**{"locale": "en-GB", **(PHONE if phone else DESKTOP), **options})
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), block)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        context.on("console", note_violation)
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def serious_violations():
    """`serious_violations(page)` lists what axe rates serious or critical. It needs `npm ci` in frontend/."""

    def run(page):
        page.evaluate(AXE.read_text(encoding="utf-8"))
        page.evaluate("Promise.allSettled(document.getAnimations().map(one => one.finished))")
        found = page.evaluate("axe.run({preload: false})")["violations"]
        return [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in found
            for node in violation["nodes"]
            if node["impact"] in ("serious", "critical")
        ]

    return run
