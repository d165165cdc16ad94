"""The console in a real browser. Set SCREENSHOT_DIR to keep a picture of each step."""

import json
import os
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from tests.support.install import PASSWORD


@pytest.fixture
def inspect(serious_violations):
    """In light and in dark, a page fits its window and passes axe."""

    def inspect(page, name):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            assert serious_violations(page) == []
            assert page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
            if folder := os.environ.get("SCREENSHOT_DIR"):
                page.screenshot(path=Path(folder, f"console-{name}-{scheme}.png"), full_page=True)

    return inspect


def sign_in(page, install, username):
    page.goto(f"{install.url}/admin/")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Log in")
    expect(page.get_by_role("heading", name="Triage")).to_be_visible()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=True).first.click()


def test_triage(install, new_page, inspect):
    install.python("from tests.support import cast, scene; scene.busy_day(); cast.account('staff', staff=True)")
    install.serve()
    page = new_page(timezone_id="Asia/Shanghai")
    sign_in(page, install, "staff")
    expect(page.locator("#depth").get_by_role("img", name="Claimed: 1. Failed: 1.")).to_be_visible()
    expect(page.locator("#workers")).to_contain_text("Working on Survey the competitors' pricing")
    expect(page.locator("#engine-down")).to_contain_text("Sign off the Globex invoice")
    inspect(page, "triage")

    follow(page, "Clear the press release")
    inspect(page, "alarm")
    press(page, "Acknowledge the alarm")
    page.get_by_label("Reason").fill("Held back until counsel has read it.")
    press(page, "Acknowledge the alarm")
    expect(page.locator("#timeline")).to_contain_text("Held back until counsel has read it.")

    follow(page, "Triage")
    follow(page, "Summarise the 2026 filings")
    press(page, "Retry")
    press(page, "Retry")

    follow(page, "Triage")
    follow(page, "Approve the Q1 budget")
    press(page, "Set due date")
    page.get_by_label("Due (Asia/Shanghai)").fill("2100-03-01T09:00")
    press(page, "Set due date")
    expect(page.locator("time[datetime='2100-03-01T01:00:00+00:00']")).to_be_visible()

    follow(page, "Triage")
    follow(page, "审核品牌手册")
    press(page, "Waive")
    inspect(page, "waive")
    page.get_by_label("Reason").fill("The client has dropped the brand book.")
    page.get_by_label("I understand").check()
    press(page, "Waive")
    expect(page.get_by_text("No answer was delivered for this round.")).to_be_visible()

    follow(page, "Tasks")
    inspect(page, "tasks")
    page.get_by_role("searchbox").fill("supplier")
    press(page, "Filter")
    page.locator("#action-toggle").check()
    page.get_by_label("Action:").select_option(label="Assign")
    press(page, "Go")
    page.get_by_label("To", exact=True).select_option(label="Contract lawyer (lawyer)")
    inspect(page, "assign")
    press(page, "Assign")
    expect(page.get_by_text("Assigned: 2 of 2 tasks.")).to_be_visible()
    expect(page.get_by_role("searchbox")).to_have_value("supplier")
    held = install.client("lawyer").get("/tasks", params={"assigned_to_me": "true", "q": "supplier"}).json()
    assert [task["status"] for task in held] == ["claimed", "claimed"]

    follow(page, "Triage")
    expect(page.locator("#bypassed, #failed, #overdue, #unstaffed")).to_have_count(0)
    phone = new_page(phone=True)
    sign_in(phone, install, "staff")
    inspect(phone, "phone-triage")
    follow(phone, "Legal opinion on the Acme supply agreement")
    inspect(phone, "phone-review")
    follow(phone, "Tasks")
    inspect(phone, "phone-tasks")


def test_a_machine_drafts_and_a_person_sends_it_back_then_signs(install, page, inspect):
    install.adduser("owner", "--admin")
    install.serve()
    sign_in(page, install, "owner")
    expect(page.get_by_text("Nothing needs attention.")).to_be_visible()
    inspect(page, "empty")

    follow(page, "Roles")
    follow(page, "Add a role")
    page.get_by_label("Name").fill("legal")
    page.get_by_label("A machine drafts, a person signs").check()
    press(page, "Add a role")
    inspect(page, "role")

    follow(page, "People and machines")
    follow(page, "Add an account")
    page.get_by_label("Username").fill("drafter")
    page.get_by_label("A machine").check()
    page.get_by_label("legal").check()
    inspect(page, "new-account")
    press(page, "Add an account")
    press(page, "Issue a token")
    page.get_by_label("Name").fill("gpu-1")
    press(page, "Issue a token")
    machine = install.client()
    machine.headers["Authorization"] = f"Bearer {page.get_by_label('API token for drafter').input_value()}"

    follow(page, "Triage")
    follow(page, "Create a task")
    page.get_by_label("Title").fill("Payment terms")
    page.get_by_label("Role").select_option("legal")
    page.get_by_label("Brief").fill("Draft the **payment** clause. ![pixel](https://tracker.invalid/pixel.png)")
    press(page, "Create a task")
    expect(page.locator("#brief strong")).to_have_text("payment")
    task = f"/tasks/{machine.get('/tasks').json()[0]['id']}"

    def draft(text):
        machine.post(f"{task}/claim").raise_for_status()
        files = {"files": ("条款.txt", text.encode())}
        machine.post(f"{task}/submit", data={"deliverable_text": text}, files=files).raise_for_status()

    draft("Payment is due in 90 days.")
    follow(page, "Triage")
    page.locator("#review").get_by_role("link", name="Payment terms").click()
    expect(page.get_by_label("Submission")).to_contain_text("Machine")
    left_open = page.context.new_page()
    left_open.goto(page.url)
    page.get_by_label("Comment").fill("Ninety days is too long.")
    press(page, "Request rework")
    assert machine.get(task).json()["feedback"] == "Ninety days is too long."

    draft("Payment is due in 30 days.")
    press(left_open, "Approve")
    expect(left_open.get_by_role("alert")).to_contain_text("decided or replaced")
    inspect(left_open, "stale")
    assert machine.get(task).json()["status"] == "in_review"

    page.reload()
    expect(page.locator("pre del")).to_have_text("90")
    expect(page.locator("pre ins")).to_have_text("30")
    with page.expect_download() as download:
        page.get_by_label("Submission").get_by_role("link", name="条款.txt").click()
    assert download.value.path().read_bytes() == b"Payment is due in 30 days."
    press(page, "Approve")
    expect(page.get_by_label("Submission")).to_contain_text("Approved by owner")
    inspect(page, "approved")
    assert machine.get(task).json()["status"] == "completed"
    assert "intact" in install.manage("audit", "verify").stdout


def test_gates_a_sign_off_and_the_evidence_of_its_run(install, new_page, inspect):
    install.python("from tests.support import cast, scene; scene.launch(cast.account('owner', admin=True))")
    install.serve()
    page = new_page()
    sign_in(page, install, "owner")
    expect(page.locator("#dropped li").filter(has_text="counsel")).to_contain_text("still held as a signer")
    inspect(page, "dropped")
    with page.expect_navigation():
        page.locator("#dropped li").filter(has_text="brand").get_by_role("button", name="Acknowledge").click()
    press(page, "Acknowledge")
    expect(page.locator("#dropped li")).to_have_count(1)

    follow(page, "Roles")
    follow(page, "Org files")
    inspect(page, "org-files")
    follow(page, "Gates")
    follow(page, "Add a gate")
    page.get_by_label("Who signs").select_option("counsel")
    page.get_by_label("Before").select_option(label="The final delivery")
    page.get_by_label("Mei Lin").check()
    inspect(page, "new-gate")
    press(page, "Add a gate")
    expect(page.get_by_role("row", name="The final delivery")).to_contain_text("1 approval, from Mei Lin.")
    inspect(page, "gates")

    follow(page, "counsel")
    press(page, "Change policies")
    page.get_by_label("Signs off").check()
    inspect(page, "policies")
    press(page, "Change policies")
    expect(page.get_by_text("each of its items is a sign-off")).to_be_visible()
    inspect(page, "signer-role")
    with page.expect_navigation():
        page.locator("#gates li").filter(has_text="final delivery").get_by_role("button", name="Remove gate").click()
    page.get_by_label("I understand").check()
    inspect(page, "remove-gate")
    press(page, "Remove gate")
    expect(page.locator("#gates li")).to_have_count(1)

    follow(page, "its tasks")
    follow(page, "Sign off before: Publish the press release")
    expect(page.locator("#signed pre")).to_contain_text("Acme Sleep may help you rest.")
    expect(page.locator("#round-2")).to_contain_text("1 of 2 approvals")
    expect(page.locator("#deciders")).to_have_text("Ada Okafor")
    inspect(page, "sign-off")
    task_id = page.url.split("/")[-3]
    install.client("ada").post(f"/tasks/{task_id}/submit", json={"outcome": "approve", "round": 2}).raise_for_status()
    page.reload()
    expect(page.locator("#round-2")).to_contain_text("Signed off")
    phone = new_page(phone=True)
    sign_in(phone, install, "owner")
    phone.goto(page.url)
    inspect(phone, "phone-signed-off")

    follow(page, "The run's tasks")
    expect(page.get_by_text("2 in all")).to_be_visible()
    inspect(page, "run")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the run's evidence").click()
    with ZipFile(download.value.path()) as archive:
        manifest = json.loads(archive.read("manifest.json"))
    assert (len(manifest["decisions"]), len(manifest["gates"]), manifest["problems"]) == (4, 3, [])
