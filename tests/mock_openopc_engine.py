"""The demo's story, unattended: a script plays the contractor over REST while the simulated company runs.

The bridge is tested on the real engine in tests/engine.
"""

import sys
import time
from pathlib import Path

import httpx

sys.path[0] = str(Path(__file__).resolve().parents[1])  # The checkout, in place of this folder.

from shadowproject import config
from shadowproject.demo import CONTRACTOR, run_demo

ANSWERS = {
    "legal_counsel": "Approved, if the notice period drops to 30 days.",
    "designer": "A paper bag of beans on a doorstep, in morning light.",
}


def main():
    config.override(SHADOW_API_HOST="127.0.0.1", SHADOW_API_PORT=0)
    with run_demo() as demo, httpx.Client(base_url=f"{demo.url}/api/v1", trust_env=False, timeout=30) as api:
        login = api.post("/auth/login", json={"username": CONTRACTOR, "password": demo.password}).raise_for_status()
        api.headers["Authorization"] = f"Bearer {login.json()['access_token']}"
        give_up = time.monotonic() + 120
        while not demo.finished.wait(0.3):
            if time.monotonic() > give_up:
                sys.exit("The simulated company did not finish.")
            for task in api.get("/tasks", params={"status": "pending"}).raise_for_status().json():
                api.post(f"/tasks/{task['id']}/claim").raise_for_status()
                text = ANSWERS[task["assigned_role"]]
                print(f"[scripted contractor] Claimed {task['title']!r}, and submits: {text}", flush=True)
                api.post(f"/tasks/{task['id']}/submit", json={"deliverable_text": text}).raise_for_status()


if __name__ == "__main__":
    main()
