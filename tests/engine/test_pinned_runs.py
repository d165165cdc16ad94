"""A run keeps its organisation and its shadow roles, whatever the owner's next message or the org file says."""

import pytest

from opc_bridge.openopc.database import EngineDatabase
from tests.engine.harness import org
from tests.engine.harness.company import OPC_PYTHON, EngineError
from tests.engine.harness.llm import ToolCall
from tests.engine.harness.stock import StockCompany


def test_a_second_sign_off_asked_for_in_a_plain_chat_reaches_the_person(tmp_path):
    with StockCompany(tmp_path) as company:
        company.tasks()
        company.launch_with_exec()
        with company.chat("--project", "demo") as chat:
            company.wait_for_output(chat, "Session")
            chat.type("1")
            company.wait_for_output(chat, "opc>")
            company.submit(company.open_task("B"), "FINE")
            company.wait_for_output(chat, "Pending delivery")
            again = org.item("F", "legal") | {"allow_parallel_same_role": True, "non_overlap_guard": "French"}
            company.llm.tools["boss", "*"] = [ToolCall("delegate_work", {"items": [again], "planning_context": "."})]

            chat.type("Have legal sign off a French version too.")

            assert company.open_task("F")["assigned_role"] == "legal"
            company.wait_for_output(chat, 'Role legal, for "ITEM<F>"')
        assert {call.role for call in company.llm.calls} <= {"", "boss", "writer"}


def kill_before_the_park_and_give_legal_to_an_ai(company):
    company.llm.plans["boss"] = [org.item("A", "analyst"), org.item("B", "legal", after="A")]
    a_may_finish = company.llm.hold("A")
    company.start_engine()
    company.launch()
    company.wait(lambda: company.llm.calls_as("analyst"))
    company.kill_engine()
    a_may_finish.set()
    company.write_org(org.standard_roles(legal_agent=None))


def test_a_message_in_the_wrong_mode_and_an_edited_org_file_give_no_work_to_an_ai(company):
    kill_before_the_park_and_give_legal_to_an_ai(company)
    company.start_engine()

    company.command("say", text="continue", project_id="demo", session_id=company.session)()

    assert company.open_task("B")["assigned_role"] == "legal"
    assert company.phase("B") == "awaiting_human"
    assert {call.role for call in company.llm.calls} <= {"", "boss", "analyst"}


@pytest.mark.parametrize("setting", [{"SHADOW_DB_PATH": "elsewhere/shadow.db"}, {"SHADOW_MAX_FILE_SIZE_MB": "50MB"}])
def test_a_process_that_cannot_see_the_shadow_database_still_gives_no_work_to_an_ai(company, setting):
    kill_before_the_park_and_give_legal_to_an_ai(company)
    company.env |= setting
    company.start_engine()

    company.command("say", text="continue", project_id="demo", session_id=company.session)()

    assert company.phase("B" if "SHADOW_DB_PATH" in setting else "A") == "awaiting_human"  # No check, no turn.
    assert {call.role for call in company.llm.calls} <= {"", "boss", "analyst"}
    with pytest.raises(EngineError, match="task mode only"):
        company.say("Check this.", mode="task", preferred_agent="shadow")()


def test_connecting_a_role_raises_no_alarm_about_what_its_ai_had_finished(company):
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    company.launch()()
    company.submit(company.open_task("B"), "FINE")
    company.wait(lambda: "Organization Runtime" in company.events("progress")[-1]["text"])  # The turn has ended.
    company.quit_engine()
    company.manage("connect", "writer", "--python", OPC_PYTHON)
    company.start_engine()
    more = org.item("F", "writer") | {"allow_parallel_same_role": True, "non_overlap_guard": "French"}
    company.llm.tools["boss", "*"] = [ToolCall("delegate_work", {"items": [more], "planning_context": "."})]

    company.say("Write a French version too.")()

    assert company.open_task("F")["assigned_role"] == "writer"
    assert EngineDatabase(company.home / "projects/demo/tasks.db").survey().bypassed == []
