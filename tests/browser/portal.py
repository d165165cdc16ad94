"""A real server for the portal's tests, with the engine's side played from another process."""

import re

from playwright.sync_api import expect

from tests.support.install import PASSWORD

PRELUDE = """
from io import BytesIO
from artifacts.uploads import Upload
from shadow_tasks.accounts import account_links
from shadow_tasks.tasks import engine
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.tasks.parking import Ancestor, park
from shadow_tasks.signoffs.terms import Terms
from shadow_tasks.models import *
from tests.support import cast
"""


class Portal:
    def __init__(self, install, **settings):
        self.install = install
        install.env.update(settings)
        self.url = install.serve()

    def run(self, *lines):
        return self.install.python("\n".join([PRELUDE, *lines]))

    def people(self, *names, roles=("legal",), **options):
        self.run(
            *(f"cast.account({name!r}, *{roles!r}, display_name={name.title()!r}, **{options!r})" for name in names)
        )

    def park(self, **fields):
        return self.run(f"print(cast.parked(**{fields!r}).id)")

    def take_answer(self, task_id):
        self.run(f"engine.mark_taken(submission=Submission.objects.filter(task={task_id!r}).latest('round'))")

    def sign_in(self, page, name, path="/"):
        page.goto(self.url + path)
        enter(page, name)
        return page

    def claimed(self, page, name, **fields):
        """Park a task, and claim it in the page. Returns its id."""
        task_id = self.park(**fields)
        self.sign_in(page, name, f"/tasks/{task_id}")
        button(page, "Claim task").click()
        expect(page.locator("#answer")).to_be_visible()
        return task_id

    def submissions(self, columns="text"):
        return self.install.sql(f"SELECT {columns} FROM shadow_tasks_submission ORDER BY created_at")


def enter(page, name, password=PASSWORD):
    page.locator("[name=username]").fill(name)
    page.locator("[name=password]").fill(password)
    page.keyboard.press("Enter")
    expect(page.locator(".shell")).to_be_visible()


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def option(page, name):
    return page.get_by_role("radio", name=name, exact=True)


def editor(page, name="Your answer"):
    return page.get_by_role("textbox", name=name)


def standing(page):
    return page.locator(".standing")


def view(page, name):
    return page.get_by_role("navigation", name="Task lists").get_by_role("link", name=re.compile(f"^{name}"))


def choose(page, item):
    page.get_by_title("Account and settings").click()
    page.get_by_role("menu").get_by_text(item).click()


def attach(page, files):
    payloads = [{"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()]
    page.locator("input[type=file]").set_input_files(payloads)


def expect_saved(page):
    expect(page.get_by_text("Draft saved")).to_be_visible()
