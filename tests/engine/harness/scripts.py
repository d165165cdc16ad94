"""Has the scripted LLM do more than its plan, as a manager or a worker with ideas of its own would."""

import json

from tests.engine.harness import org
from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.llm import ToolCall

DRAFT_SIGN_PUBLISH = [org.item("A", "analyst"), org.item("B", "legal", after="A"), org.item("C", "writer", after="B")]
NO_SIGN_OFF = [org.item("A", "analyst"), org.item("C", "writer", after="A")]
SIGNERS = {"legal": "lena", "ops": "omar"}
BESIDE = {"allow_parallel_same_role": True, "non_overlap_guard": "Another part."}


def play(company, when, *answers):
    """In calls for which `when` holds, give these answers in turn. One that is a function is called first."""
    left, otherwise = list(answers), company.llm._play

    def next_answer(call):
        if not (left and when(call)):
            return otherwise(call)
        return answer() if callable(answer := left.pop(0)) else answer

    company.llm._play = next_answer
    return left


def delegate(*items):
    return ToolCall("delegate_work", {"items": list(items), "planning_context": "Scripted."})


def modify(company, key, **changes):
    return lambda: ToolCall("modify_work_item", {"work_item_id": company.item(key)["work_item_id"], **changes})


def follow_up(company, word, *answers):
    """The owner writes, and the top manager does this. Returns the reply."""
    play(
        company,
        lambda call: call.role == "boss" and word in call.prompt and call.action != "review",
        *answers,
        "On it.",
    )
    return company.say(word)()


def launch_editable(company, *plan):
    """The engine lets a manager edit work after the owner's next message only if it was planned for their last."""
    company.llm.plans["boss"] = [org.item("D", "ops")]
    company.start_engine()
    company.launch()()
    follow_up(company, "ANNOUNCE-IT", delegate(*plan))


def deliveries(company):
    """The text on each card that has offered the owner a delivery."""
    query = (
        "SELECT payload FROM execution_checkpoints WHERE checkpoint_type LIKE '%delivery_feedback' ORDER BY created_at"
    )
    return [json.loads(row["payload"])["result_content"] for row in company.engine_sql(query)]


def told_owner(company):
    return "\n".join(event["text"] for event in company.events("progress"))


def gate(company, before, *more):
    added = company.manage("gate", "add", "--signer", "legal", "--before", before, "--python", OPC_PYTHON, *more)
    return added.stdout.split()[2].rstrip(":")


def open_tasks(company):
    return [company.task(one) for status in ("pending", "rework_requested") for one in company.tasks(status=status)]


def approve_all_until(company, done):
    """Returns each round that was put to a signer."""
    asked = []

    def step():
        for task in open_tasks(company):
            if task["kind"] == "sign_off":
                asked.append(task)
                company.decide(SIGNERS[task["assigned_role"]], task, "approve")
        return done()

    company.wait(step)
    return asked
