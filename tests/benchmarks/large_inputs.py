"""Each way of reading or answering a task, on a small one and on large ones. The portal's column needs Chromium."""

import shutil
import statistics
import sys
import tempfile
import time

import httpx
from playwright.sync_api import sync_playwright

from tests.benchmarks.content import BRIEF, DELIVERABLE
from tests.support.install import PASSWORD, Install

SHAPES = ("small", "1 MB brief", "200 ancestors", "50 rounds")


def markdown(size, salt=0):
    sections = (f"## Clause {number}\n\n{BRIEF}\n\n- **Term** {salt * number}\n- `note`\n" for number in range(10**6))
    return "\n".join(next(sections) for _ in range(size // len(BRIEF) or 1))


def make_tasks():
    """Runs in the install's own process. Prints the id of a task of each shape."""
    from shadow_tasks.tasks.parking import Ancestor
    from tests.support.cast import account, answered, parked, upload

    root = account("root", admin=True)
    ancestors = [Ancestor(f"Step {number}", "analyst", markdown(5000, number)) for number in range(150)]
    for number in range(50):
        signed = answered(parked(), root, markdown(5000, number), files=[upload()])
        ancestors.append(Ancestor(f"Sign-off {number}", "legal", submission_id=signed.id))
    reworked = parked(key="reworked")
    for number in range(2, 51):
        answered(reworked, root, markdown(20_000, number), files=[upload()])
        parked(key="reworked", turn=str(number), feedback=DELIVERABLE)
    print(parked(brief=BRIEF).id, parked(brief=markdown(10**6)).id, parked(ancestors=ancestors).id, reworked.id)


def median_ms(work, task, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work(task)
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


def main():
    with tempfile.TemporaryDirectory() as folder, Install(folder) as site, sync_playwright() as playwright:
        tasks = site.python("from tests.benchmarks.large_inputs import make_tasks; make_tasks()").split()
        site.serve()
        api, admin = site.client("root"), httpx.Client(base_url=f"{site.url}/admin/", trust_env=False, timeout=60)
        admin.get("login/")
        person = {"username": "root", "password": PASSWORD}
        admin.post("login/", data=person | {"csrfmiddlewaretoken": admin.cookies["shadow_csrf"]})
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(site.url)
        page.get_by_label("Username").fill("root")
        page.get_by_role("textbox", name="Password").fill(PASSWORD)
        with page.expect_response("**/tasks/counts*"):
            page.keyboard.press("Enter")

        def get(path, client=api):
            return lambda task: client.get(path.format(task)).raise_for_status()

        def claim_and_release(task):
            for verb in ("claim", "unclaim"):
                api.post(f"/tasks/{task}/{verb}").raise_for_status()

        def open_in_portal(task):
            page.goto(f"{site.url}/tasks/{task}")
            page.wait_for_function(
                "() => document.querySelector('.timeline li') && !document.querySelector('.loading')"
            )
            page.evaluate("new Promise(done => requestIdleCallback(done))")

        def bundle(task):
            site.manage("audit", "bundle", task, "--output", f"{time.monotonic()}.zip")

        def worker(task):
            site.sql("UPDATE shadow_tasks_task SET priority = 0, reserved_until = NULL WHERE id = ?", task)
            flags = [f"--server-url={site.url}", "--username=root", f"--password={PASSWORD}", "--role=legal", "--once"]
            program = "from shadow_tasks.worker.cli import main; main()"
            site.run(sys.executable, "-c", program, *flags, "--handler=pprint:saferepr", "--state-dir=state")

        rows = [
            ("REST: detail", get("/tasks/{}"), 9),
            ("REST: ancestors", get("/artifacts/context/{}"), 9),
            ("REST: workspace", get("/tasks/{}/workspace"), 9),
            ("REST: timeline", get("/tasks/{}/audit"), 9),
            ("REST: claim and release", claim_and_release, 9),
            ("Admin: review page", get("shadow_tasks/task/{}/change/", admin), 5),
            ("Portal: load the task's page", open_in_portal, 3),
            ("Command: evidence bundle", bundle, 1),
            ("Worker: start, answer, exit", worker, 1),
        ]
        print(f"{'Milliseconds':32}" + "".join(f"{shape:>15}" for shape in SHAPES))
        for name, work, repeats in rows:
            print(f"{name:32}" + "".join(f"{median_ms(work, task, repeats):15.1f}" for task in tasks), flush=True)


if __name__ == "__main__":
    main()
