"""Briefs come from models and files from strangers. They are shown, and never run."""

import hashlib
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.portal import Portal, button

RUN = "window.ran = true"
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"><script>{RUN}</script></svg>'.encode()
HTML = f"<h1>Invoice</h1><script>{RUN}</script>".encode()


def test_nothing_in_a_brief_a_deliverable_or_a_file_runs(install, page):
    portal, requests = Portal(install), []
    portal.people("lawyer")
    page.set_content("<p>A picture</p>")
    png = page.locator("p").screenshot()
    text = f'<img src=x onerror="{RUN}">\n\n[Open](javascript:window.ran=true) ![pixel]({portal.url}/pixel.png)'
    files = {
        "logo.svg": SVG,
        "invoice.html": HTML,
        "disguised.png": SVG,
        "real.png": png,
        "gbk.txt": "合同".encode("gbk"),
    }
    task_id = portal.run(
        "author = cast.account('designer', 'design', display_name='<b>Designer</b>')",
        f"files = [cast.upload(*file) for file in {files!r}.items()]",
        f"made = cast.answered(cast.parked(role='design'), author, {text!r}, files=files)",
        "ancestors = [Ancestor('Draw a logo', 'design', submission_id=made.id)]",
        f"print(cast.parked(title='<i>Check</i>', brief={text!r}, ancestors=ancestors).id)",
    )
    page.on("request", lambda request: requests.append(request.url))
    portal.sign_in(page, "lawyer", f"/tasks/{task_id}")

    expect(page.get_by_role("heading", level=1)).to_have_text("<i>Check</i>")
    expect(page.get_by_text("<b>Designer</b>, Design")).to_be_visible()
    expect(page.get_by_text(f'<img src=x onerror="{RUN}">')).to_have_count(2)
    expect(page.locator(".markdown :is(a, img)")).to_have_count(0)
    for name in ("logo.svg", "invoice.html", "gbk.txt"):
        button(page, f"Preview {name}").click()
    expect(page.locator(".preview pre")).to_have_text([SVG.decode(), HTML.decode()])
    expect(page.get_by_text("isn't UTF-8 text")).to_be_visible()
    expect(page.get_by_text("can't be previewed")).to_be_visible()
    expect(page.get_by_alt_text("real.png")).to_have_js_property("naturalWidth", int.from_bytes(png[16:20], "big"))

    digest = hashlib.sha256(SVG).hexdigest()
    button(page, digest[:8]).first.click()
    expect(page.get_by_text(f"SHA-256 {digest}")).to_be_visible()
    with page.expect_download() as download:
        button(page, "Download logo.svg").click()
    assert (download.value.suggested_filename, Path(download.value.path()).read_bytes()) == ("logo.svg", SVG)
    assert page.evaluate("window.ran") is None
    assert not [url for url in requests if "pixel" in url]


def test_the_policy_stops_a_script_that_reached_the_page(install, browser):
    """In a page of its own, since the shared fixture counts a violation as a failure."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(install.serve())
        with page.expect_console_message(lambda message: "Content Security Policy" in message.text):
            page.evaluate(f"""document.body.insertAdjacentHTML("beforeend", '<img src="/x" onerror="{RUN}">')""")
        assert page.evaluate("window.ran") is None
