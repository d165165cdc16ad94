"""What the owner sees in OpenOPC's own Office UI, started with the stock `opc ui` on loopback."""

import json
from urllib.parse import urlsplit

import pytest
from websockets.sync.client import connect

from tests.engine.harness.company import GOAL
from tests.engine.harness.stock import StockCompany


@pytest.fixture
def company(tmp_path):
    with StockCompany(tmp_path) as company:
        company.tasks()
        yield company


@pytest.fixture
def office(browser, tmp_path):
    """Not `new_page`, which would hold the engine's page to our portal's rules."""
    context = browser.new_context(viewport={"width": 1500, "height": 1100}, locale="en-GB")
    context.set_default_timeout(120_000)
    context.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda route: route.abort())
    page = context.new_page()
    yield page
    page.screenshot(path=tmp_path / "last.png")
    context.close()


def create_chat(ui, title, **settings):
    with connect(f"ws{ui.url.removeprefix('http')}/ws", max_size=None, proxy=None) as socket:
        socket.send(json.dumps({"type": "create_session", "project_id": "demo", "title": title, **settings}))
        next(frame for frame in map(json.loads, socket) if frame["type"] == "ack")


def open_chat(office, ui, title):
    office.goto(ui.url)
    office.get_by_text(title, exact=True).first.click()


def say(office, text):
    office.locator("textarea").last.fill(text)
    office.keyboard.press("Enter")


def test_the_owner_follows_a_run_from_park_to_delivery(company, office, tmp_path):
    from playwright.sync_api import expect

    ui = company.office_ui()
    create_chat(ui, "Launch", exec_mode="org", company_profile="custom", org_id="acme")
    open_chat(office, ui, "Launch")
    say(office, GOAL)
    office.get_by_role("button", name="Approve Selections").click()

    task = company.open_task("B")
    expect(office.get_by_text("The run is waiting for:").last).to_be_visible()
    expect(office.locator(f'li a[href="{company.url}/tasks/{task["id"]}"]').last).to_be_visible()
    expect(office.get_by_text("Answer the pending approval")).to_have_count(0)
    office.screenshot(path=tmp_path / "parked.png")
    assert company.hosts() == ["opc ui"]

    say(office, "OWNER-NOTE: approve it for them")
    company.wait(lambda: "OWNER-NOTE" in company.llm.prompts_of("boss"))
    expect(office.get_by_text("Routed the latest user follow-up")).to_be_visible()
    expect(office.get_by_text("The run is waiting for:")).to_be_visible()
    assert company.task(task)["status"] == "pending"

    writer_may_finish = company.hold("writer")
    company.submit(task, "OPINION")
    company.wait(lambda: writer_may_finish.calls)
    expect(office.locator(".composer-stop-btn")).to_be_visible()
    notice = office.locator(".msg-row.agent", has_text='Resuming "ITEM<B>" of role legal')
    expect(notice.locator(".msg-sender")).to_have_text("OpenOPC Shadow")
    expect(office.get_by_text("Delivered by ada (a person) in role legal").first).to_be_attached()
    writer_may_finish.set()

    office.get_by_role("button", name="Fully Agree").scroll_into_view_if_needed()
    assert company.item("B")["deliverable_summary"].endswith("OPINION")
    assert not company.llm.calls_as("legal")


def test_a_run_begun_in_a_terminal_resumes_here_and_can_be_stopped(company, office):
    company.launch_with_exec()
    standby = company.runengine()
    ui = company.office_ui()
    open_chat(office, ui, GOAL)
    company.wait_for_output(standby, "Standing by")
    writer_may_finish = company.hold("writer")
    company.submit(company.open_task("B"), "OPINION")
    company.wait(lambda: writer_may_finish.calls)

    office.locator(".composer-stop-btn").click()
    carry_on = office.locator(".task-resume-btn")  # Continue. In a narrow panel it has no label.
    carry_on.wait_for()
    writer_may_finish.set()
    ui.terminate()
    company.wait_for_output(standby, "Resuming the runs", times=2)
    open_chat(office, company.office_ui(), GOAL)
    carry_on.wait_for()
    assert writer_may_finish.calls == 1
    carry_on.click()

    office.get_by_role("button", name="Fully Agree").scroll_into_view_if_needed()
    assert "OPINION" in company.llm.prompts_of("writer")


def test_task_mode_passes_the_owners_words_on_and_shows_the_answer(company, office):
    from playwright.sync_api import expect

    ui = company.office_ui()
    create_chat(ui, "Contract", exec_mode="task", preferred_agent="shadow")
    open_chat(office, ui, "Contract")
    say(office, "Review contract ITEM<T>.")
    task = company.open_task("T")
    expect(office.get_by_text(f"/tasks/{task['id']}").first).to_be_visible()

    say(office, "OWNER-NOTE: clause 7 matters")
    company.wait(lambda: "OWNER-NOTE" in company.notes(task))
    assert company.task(task)["status"] == "pending"
    company.submit(task, "THE-OPINION")

    expect(office.get_by_text("THE-OPINION").first).to_be_visible()
    assert not company.llm.calls_as("assistant")
