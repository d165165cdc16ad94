"""The commands that users really type, with nothing but this package installed beside the engine."""

import socket

import pytest

from tests.engine.harness import org
from tests.engine.harness.company import GOAL, PATIENCE
from tests.engine.harness.stock import OPC, StockCompany


@pytest.fixture
def company(tmp_path):
    with StockCompany(tmp_path) as company:
        yield company


def test_exec_parks_and_only_a_long_lived_host_resumes(company):
    company.adduser("lena", "--role", "legal")
    company.tasks()
    reply = company.launch_with_exec()
    task = company.open_task("B")
    assert f'Role legal, for "ITEM<B>": {company.url}/tasks/{task["id"]}' in reply
    assert "card" not in reply

    company.submit(task, "OPINION")
    company.opc("work-item", "list", "--project", "demo")
    waiting = company.task(task)
    assert (waiting["status"], waiting["engine_online"]) == ("submitted", False)
    assert company.phase("B") == "awaiting_human"
    diagnosis = company.doctor()
    assert diagnosis.returncode == 1
    for line in ("The hook is active", "It is admitted", "held by lena", "1 parked", "is waiting. No engine is up"):
        assert line in diagnosis.stdout

    writer_may_finish = company.hold("writer")
    host = company.runengine()
    company.wait(lambda: company.llm.calls_as("writer"))
    assert company.hosts() == ["runengine"]
    claim = company.item("C")["claimed_by_seat_id"]
    company.opc("work-item", "list", "--project", "demo")
    assert company.item("C")["claimed_by_seat_id"] == claim != ""
    assert company.doctor().returncode == 0
    follow_up = company.start(OPC, "exec", "Any news?", "--resume", "--project", "demo", "--mode", "org")
    company.wait_for_output(follow_up, "Another process is running this session")
    follow_up.kill()
    writer_may_finish.set()

    company.wait_for_delivery()
    company.wait_for_output(host, "has stopped")
    assert company.item("C")["metadata"]["attempt_seq"] == 1
    assert "OPINION" in company.llm.prompts_of("writer")
    assert not company.llm.calls_as("legal")
    host.terminate()
    assert host.wait(PATIENCE) == 0
    assert company.hosts() == []


@pytest.mark.parametrize("end", ["kill", "terminate"])
def test_a_second_runengine_stands_by_and_takes_over_in_mid_run(company, end):
    company.start_engine()
    company.launch()()
    first = company.runengine(expect="Standing by")
    company.quit_engine()
    company.wait_for_output(first, "Resuming the runs")
    second = company.runengine(expect="Standing by")
    writer_may_finish = company.hold("writer")
    company.submit(company.open_task("B"), "OPINION")
    company.wait(lambda: company.llm.calls_as("writer"))
    assert "OPC Engine" not in second.output()

    getattr(first, end)()
    first.wait(PATIENCE)
    writer_may_finish.set()

    company.wait_for_delivery()
    assert company.phase("C") == "approved"
    assert writer_may_finish.calls == 2
    assert company.hosts() == ["runengine"]
    assert not company.llm.calls_as("legal")


def test_agent_shadow_parks_in_both_databases_of_the_default_project(company):
    assert "AI-OUTPUT-N" in company.exec("Draft ITEM<N>.")
    assert not company.data.exists()
    company.llm.calls.clear()

    replies = {
        "R": company.exec("Review ITEM<R>.", "--resume", "--agent", "shadow"),
        "E": company.exec("Review ITEM<E>.", "--agent", "shadow"),
        "G": company.opc("chat", "Review ITEM<G>.", "--agent", "shadow", "--no-markdown"),
    }
    in_company = company.run(OPC, "exec", GOAL, "--mode", "company", "--agent", "shadow", check=False)
    assert "task mode only" in in_company.stdout
    company.runengine()
    for key, reply in replies.items():
        task = company.open_task(key)
        assert f"/tasks/{task['id']}" in reply
        company.submit(task, f"OPINION-{key}")
        company.wait_for_status(task, "resumed")
    assert not company.llm.calls_as("assistant")


def test_interactive_chat_says_who_is_awaited_and_shows_the_resumed_run(company):
    reports = [org.role("coo", "ceo", agent="shadow"), org.role("cmo", "ceo")]
    company.write_org([org.role("ceo", "owner", manages=["coo", "cmo"]), *reports], "corporate")
    company.llm.plans = {"ceo": [org.item("B", "coo"), org.item("C", "cmo", after="B")]}
    (company.home / "projects" / "demo").mkdir(parents=True)
    company.tasks()
    with company.chat("--project", "demo", "--mode", "company") as chat:
        company.wait_for_output(chat, "Session")
        chat.type("new")
        company.wait_for_output(chat, "opc>")
        chat.type(GOAL)
        company.wait_for_output(chat, "Type a/e/c/r/d")
        chat.type("a")
        task = company.open_task("B")
        company.wait_for_output(chat, f'Role coo, for "ITEM<B>": {company.url}/tasks/{task["id"]}')
        assert company.hosts() == ["opc chat"]

        marketer_may_finish = company.hold("cmo")
        company.submit(task, "OPINION")
        company.wait_for_output(chat, '[OpenOPC Shadow] Resuming "ITEM<B>"')
        company.wait(lambda: company.llm.calls_as("cmo"))
        chat.type("/agent list")  # This starts a second engine on the project.
        company.wait(lambda: chat.output().count("OPC Engine shut down"))
        chat.type("OWNER-NOTE any news?")
        company.wait_for_output(chat, "Your message will be sent when the resumed run next stops")
        marketer_may_finish.set()

        company.wait_for_output(chat, "Pending delivery")
        assert "AI-OUTPUT-C" in chat.output()
    assert company.item("C")["metadata"]["attempt_seq"] == 1
    assert company.item("B")["deliverable_summary"].endswith("OPINION")
    assert not company.llm.calls_as("coo")
    assert company.hosts() == []


def test_the_channel_runtime_resumes(company):
    company.exec("Review ITEM<T>.", "--agent", "shadow", "--project", "demo")
    task = company.open_task("T")
    company.submit(task, "OPINION")

    with socket.create_server(("127.0.0.1", 0)) as bridge:  # It need only be there: no message comes by it.
        whatsapp = {"enabled": True, "bridge_url": f"ws://127.0.0.1:{bridge.getsockname()[1]}"}
        company.write_config("channel_config.yaml", {"channels": {"whatsapp": whatsapp}})
        company.start(OPC, "channels", "start", "--project", "demo")
        company.wait_for_status(task, "resumed")
    assert company.hosts() == ["opc channels"]


def test_an_org_without_shadow_roles_gets_no_files_of_ours(company):
    company.write_org(org.standard_roles(legal_agent=None))

    company.launch_with_exec()

    company.wait_for_delivery()
    assert "AI-OUTPUT-B" in company.llm.prompts_of("writer")
    assert list(company.home.rglob("*shadow*")) == []
