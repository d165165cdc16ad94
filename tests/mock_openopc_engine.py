"""The demo's story, unattended: a script plays the people over REST while the simulated company runs.

The bridge is tested on the real engine in tests/engine.
"""

import sys
import time
from pathlib import Path

import httpx

sys.path[0] = str(Path(__file__).resolve().parents[1])  # The checkout, in place of this folder.

from shadowproject import config
from shadowproject.demo import CONTRACTOR, SECOND_SIGNER, run_demo

# Who answers, in which task and round, and what.
SCRIPT = [
    (CONTRACTOR, "Sign off", 1, "request_changes", "Let customers leave at any time, and warn them of price rises."),
    (CONTRACTOR, "Sign off", 2, "approve", ""),
    (SECOND_SIGNER, "Sign off", 2, "approve", "Good now."),
    (CONTRACTOR, "banner", 1, "deliver", "A paper bag of beans on a doorstep, in morning light."),
]


def waiting_task(api, title, number):
    for _ in range(400):
        for task in api.get("/tasks", params={"view": "available", "q": title}).raise_for_status().json():
            if task["round"] == number:
                return task
        time.sleep(0.1)
    sys.exit(f"Round {number} of {title!r} did not come.")


def main():
    config.override(SHADOW_API_HOST="127.0.0.1", SHADOW_API_PORT=0)
    with run_demo() as demo, httpx.Client(base_url=f"{demo.url}/api/v1", trust_env=False, timeout=30) as api:
        for name, title, number, outcome, text in SCRIPT:
            login = api.post("/auth/login", json={"username": name, "password": demo.password}).raise_for_status()
            api.headers["Authorization"] = f"Bearer {login.json()['access_token']}"
            task = waiting_task(api, title, number)
            api.post(f"/tasks/{task['id']}/claim").raise_for_status()
            print(f"[scripted {name}] {task['title']}, round {number}: {outcome}. {text}", flush=True)
            api.post(
                f"/tasks/{task['id']}/submit", json={"outcome": outcome, "deliverable_text": text}
            ).raise_for_status()
        if not demo.finished.wait(60):
            sys.exit("The simulated company did not finish.")


if __name__ == "__main__":
    main()
