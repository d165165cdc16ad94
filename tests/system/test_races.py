"""Many clients in several processes, against two servers that share one SQLite file."""

import sys
from collections import Counter

from tests.support.install import wait_for

TASKS = 10
CLIENTS = """
import pathlib, sys, threading, time
from concurrent.futures import ThreadPoolExecutor
import httpx

url, tasks, tokens = sys.argv[1], sys.argv[2].split(), sys.argv[3:]
together = threading.Barrier(len(tokens))
options = {"base_url": url, "trust_env": False, "timeout": 60}
clients = [httpx.Client(headers={"Authorization": f"Bearer {token}"}, **options) for token in tokens]
print("ready", flush=True)
while not pathlib.Path("go").exists():
    time.sleep(0.001)

def race(client):
    lines = []
    for task in tasks:
        together.wait()
        claim = client.post(f"/api/v1/tasks/{task}/claim")
        submit = client.post(f"/api/v1/tasks/{task}/submit", json={"deliverable_text": "Mine"})
        lines.append(f"{task} {claim.status_code} {submit.is_success} {submit.is_server_error}")
    return lines

with ThreadPoolExecutor(len(clients)) as threads:
    print("\\n".join(line for lines in threads.map(race, clients) for line in lines))
"""


def test_of_32_clients_one_wins_each_task(install):
    tasks, *tokens = install.python(f"""
        from shadow_tasks.accounts.accounts import RoleGrant, create_account
        from shadow_tasks.accounts.sessions import issue_api_token
        from tests.support.cast import parked
        print(*(parked().id for _ in range({TASKS})))
        for number in range(32):
            account = create_account(actor=None, username=f"c{{number}}", password=None, grants=[RoleGrant("legal")])
            print(issue_api_token(actor=None, account=account))
    """).splitlines()
    urls = [install.serve(), install.serve()]
    racers = [install.start(sys.executable, "-c", CLIENTS, urls[n % 2], tasks, *tokens[n::4]) for n in range(4)]
    wait_for(lambda: all("ready" in racer.output() for racer in racers))
    (install.folder / "go").touch()
    assert [racer.wait(180) for racer in racers] == [0] * 4

    results = Counter(line for racer in racers for line in racer.output().splitlines()[1:])
    expected = {f"{task} 200 True False": 1 for task in tasks.split()}
    assert results == expected | {f"{task} 409 False False": 31 for task in tasks.split()}
    assert install.sql("SELECT COUNT(*) FROM shadow_tasks_submission") == [(TASKS,)]
    assert not any("locked" in process.output() for process in install.processes)
    install.manage("audit", "verify")
