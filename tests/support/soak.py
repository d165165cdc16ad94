"""People and workers empty a queue while the server, the workers and the parking process are killed at random."""

import hashlib
import random
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from tests.support.install import SERVE

# Stands where an engine would: parks, takes results, and starts from its notes after each death.
PARKER = """
import pathlib, sys, time
from shadowproject.boot import boot; boot()
from shadow_tasks.tasks import engine
from shadow_tasks.models import Task
from tests.support.cast import parked

count, notes = int(sys.argv[1]), pathlib.Path("acknowledged-parks")
with notes.open("a", buffering=1) as acknowledged:
    number = len(notes.read_text().splitlines())
    while True:
        if number < count:
            task = parked(key=f"item-{number}", title=f"item-{number}", role="nodes" if number % 3 else "people")
            acknowledged.write(task.id + "\\n")
            number += 1
        else:
            time.sleep(0.05)
        if number == count or number % 20 == 0:
            for due in Task.objects.filter(engine_due=True):
                engine.mark_taken(submission=engine.answer_for(key=due.key, turn="1"))
"""
HANDLER = 'def answer(task):\n    return "Answer to " + task["title"]\n'
ACCOUNTS = """
from shadow_tasks.accounts.accounts import RoleGrant, create_account
from shadow_tasks.accounts.sessions import issue_api_token
for name, role in [("node", "nodes"), ("first", "people"), ("second", "people"), ("third", "people")]:
    account = create_account(actor=None, username=name, password=None, machine=name == "node", grants=[RoleGrant(role)])
    print(issue_api_token(actor=None, account=account))
"""
SWEEP = """
from datetime import timedelta
from shadow_tasks.tasks import files
files.ABANDONED_AFTER = timedelta(0)
files.sweep_abandoned_files()
"""


def soak(install, tasks, seed=1, seconds_between_kills=3, patience=3000):
    """Asserts that nothing was lost, doubled or left behind. Returns how often each process was killed."""
    install.env |= {"SHADOW_LEASE_SECONDS": "3", "SHADOW_MAX_ATTEMPTS": "1000"}
    (install.folder / "soak_handler.py").write_text(HANDLER)
    install.env["SHADOW_WORKER_TOKEN"], *tokens = install.python(ACCOUNTS).split()
    install.serve()

    def worker(name):
        program = "from shadow_tasks.worker.cli import main; main()"
        flags = ["--handler=soak_handler:answer", "--concurrency=3", "--poll-interval=0.2", f"--state-dir={name}"]
        return [sys.executable, "-c", program, f"--server-url={install.url}", f"--name={name}", *flags]

    commands = {
        "server": [*SERVE, "--port", str(install.port)],
        "parker": [sys.executable, "-c", PARKER, str(tasks)],
        "worker-1": worker("worker-1"),
        "worker-2": worker("worker-2"),
    }
    running = {name: install.start(*command) for name, command in commands.items() if name != "server"}
    running["server"] = install.server
    chance, kills, done, give_up = random.Random(seed), Counter(), threading.Event(), time.monotonic() + patience

    with ThreadPoolExecutor(len(tokens)) as threads:
        people = [threads.submit(_person, install.client(), token, done) for token in tokens]
        try:
            while not _finished(install, tasks) or len(kills) < len(commands):
                assert time.monotonic() < give_up, install.sql("SELECT status, tasks FROM shadow_tasks_taskcount")
                assert not any(person.done() and person.result() for person in people)
                # Only what has been seen to work is killed, so that a slow machine is not kept restarting.
                _wait_for_progress(install, tasks)
                time.sleep(chance.uniform(0, 2 * seconds_between_kills))
                name = chance.choice(
                    [name for name in commands if kills[name] <= min(map(kills.__getitem__, commands))]
                )
                assert running[name].poll() is None, running[name].output()
                running[name].kill()
                running[name].wait()
                running[name] = install.start(*commands[name])
                kills[name] += 1
        finally:
            done.set()
        acknowledged = [submission for person in people for submission in person.result()]
    _check(install, tasks, acknowledged)
    return kills


def _finished(install, tasks):
    return install.sql("SELECT COUNT(*) FROM shadow_tasks_task WHERE status = 'resumed'") == [(tasks,)]


def _wait_for_progress(install, tasks, seconds=30):
    head, give_up = "SELECT COUNT(*) FROM shadow_tasks_submission", time.monotonic() + seconds
    before = install.sql(head)
    while install.sql(head) == before and not _finished(install, tasks) and time.monotonic() < give_up:
        time.sleep(0.1)


def _person(client, token, done):
    """Claims and submits, with a file now and then, and sends again whatever got no answer."""
    client.headers["Authorization"], chance, acknowledged = f"Bearer {token}", random.Random(token), []

    def insist(method, path, **body):
        while True:
            with suppress(httpx.TransportError):
                response = client.request(method, path, **body)
                assert not response.is_server_error, response.text
                return response
            if done.wait(0.1):
                raise InterruptedError

    with suppress(InterruptedError):
        while not done.is_set():
            if not (available := insist("GET", "/tasks?view=available").json()):
                time.sleep(0.1)
            elif insist("POST", f"/tasks/{(task := chance.choice(available))['id']}/claim").is_success:
                files = {"files": ("notes.txt", task["title"].encode())} if task["title"][-1] in "01234" else None
                text = {"deliverable_text": f"Answer to {task['title']}"}
                result = insist("POST", f"/tasks/{task['id']}/submit", data=text, files=files).raise_for_status()
                acknowledged.append(result.json()["submission_id"])
    return acknowledged


def _check(install, tasks, acknowledged):
    parks = (install.folder / "acknowledged-parks").read_text().split()
    assert sorted(parks) == sorted(task for (task,) in install.sql("SELECT id FROM shadow_tasks_task"))

    answers = install.sql(
        "SELECT s.id, t.title, s.text, t.role_id, s.author_kind FROM shadow_tasks_submission s "
        "JOIN shadow_tasks_task t ON t.id = s.task_id WHERE NOT s.late"
    )
    assert sorted(title for _, title, *_ in answers) == sorted(f"item-{number}" for number in range(tasks))
    assert all(text == f"Answer to {title}" for _, title, text, *_ in answers)
    assert {(role, kind) for *_, role, kind in answers} == {("people", "person"), ("nodes", "machine")}
    assert acknowledged and set(acknowledged) <= {submission for submission, *_ in answers}

    for action in ("created", "submitted", "resumed"):
        query = "SELECT COUNT(*), COUNT(DISTINCT task_id) FROM shadow_tasks_auditentry WHERE action = ?"
        assert install.sql(query, action) == [(tasks, tasks)], action

    install.python(SWEEP)
    files = install.sql("SELECT storage_path, sha256_hash FROM artifacts_corporateartifact")
    assert install.stored_files() == sorted(path for path, _ in files)
    sent = [title for _, title, _, role, _ in answers if role == "people" and title[-1] in "01234"]
    assert sorted(digest for _, digest in files) == sorted(hashlib.sha256(title.encode()).hexdigest() for title in sent)
    install.manage("audit", "verify")
