"""What an engine must get right. `tests/engine` runs these same functions.

Each gets a new company, in which a person holds the role legal. Item B is theirs, and an AI writer's C depends on it.
"""

import re
from collections.abc import Callable
from pathlib import Path

from opc_bridge.openopc.schema import Phase
from opc_bridge.trial import org
from opc_bridge.trial.checks import check
from opc_bridge.trial.company import GOAL, PERSON, Company
from opc_bridge.trial.llm import REJECTION_REASON, WORKING
from opc_bridge.trial.org import Json

OPINION = "We may publish, once clause 4 is cut."
FILE_NAME, FILE_CONTENT = "意见.md", b"Cut clause 4."
REFUSAL = "We may not publish: it is unlawful."


def park_and_answer(company: Company) -> None:
    """B builds on an AI's A, and D depends on nothing."""
    company.start_engine()
    task = launch_until_parked(company)
    for key in "AD":
        company.wait_for_phase(key, Phase.APPROVED)
    for part in (GOAL, "Write ITEM<B> now.", "AI-OUTPUT-A"):
        check(part in task["brief_md"], f"The person's brief lacks {part!r}.")

    answer(company, task)

    check_finished(company, task)
    company.quit_engine()


def rework(company: Company) -> None:
    """The first answer comes while D keeps the run busy, and the second when the run has stopped."""
    company.llm.plans["boss"] = [*org.short_plan(), org.item("D", "ops")]
    company.llm.rejections["B"] = 1
    d_may_finish = company.llm.hold("D")
    company.start_engine()
    owners_turn = company.launch()

    company.submit(company.open_task("B"), "FIRST-DRAFT")
    task = company.open_task("B", round=2)
    check(REJECTION_REASON in task["feedback"], "The person was not told why their work was sent back.")
    d_may_finish.set()
    owners_turn()
    check_waiting(company)
    answer(company, task)

    check_finished(company, task)
    check("FIRST-DRAFT" not in company.llm.prompts_of("writer"), "The next role was given the rejected draft.")
    check(len(company.llm.work_of("ops")) == 1, "An answer made the work in flight start again.")


def refuse(company: Company) -> None:
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    task = launch_until_parked(company)

    company.submit(task, REFUSAL, outcome="decline")

    company.wait_for_delivery()
    check_nobody_went_ahead(company)
    check(company.phase("B") == Phase.FAILED, f"The refused item is {company.phase('B')}.")
    check(REFUSAL in company.llm.prompts_of("boss"), "The manager was not told why the person refused.")
    company.wait_for_status(task, "resumed")


def gate(company: Company) -> None:
    """The plan has no sign-off, so a gate opens one. The person sends the AI's draft back once."""
    company.llm.plans["boss"] = [org.item("A", "analyst"), org.item("C", "writer", after="A")]
    company.add_gate("legal", before="writer")
    company.start_engine()
    company.launch()()
    task = company.open_task("C", kind="sign_off")
    company.llm.outputs["A"] = "SECOND-DRAFT"

    company.submit(task, "Cite the act.", outcome="request_changes")

    task = company.open_task("C", round=2)
    check("Cite the act." in company.llm.prompts_of("analyst"), "The author was not told what to change.")
    check("SECOND-DRAFT" in task["brief_md"], "The signer was not shown the new draft.")
    check_nobody_went_ahead(company)
    company.submit(task, OPINION, outcome="approve")
    company.wait_for_delivery()
    given = company.llm.prompts_of("writer")
    check(OPINION in given and "SECOND-DRAFT" in given, "The next role was not given the decision and the signed text.")
    company.wait_for_status(task, "resumed")


def manage(company: Company) -> None:
    """The person hands X to an AI clerk, sends it back once, approves it, and sums up."""
    roles = [role for role in org.standard_roles() if role["id"] != "legal"]
    company.write_org(
        [*roles, org.role("legal", "boss", agent="shadow", manages=["clerk"]), org.role("clerk", "legal")]
    )
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    part = {"role": "clerk", "title": org.title("X"), "brief": f"Write {org.title('X')} now."}
    company.submit(launch_until_parked(company), "The clerk drafts it.", outcome="delegate", delegations=[part])

    review = company.open_task("X", kind="review")
    check("AI-OUTPUT-X" in review["brief_md"], "The review does not show the work.")
    company.submit(review, "Cite the act.", outcome="reject")
    review = company.open_task("X", kind="review")
    check("Cite the act." in company.llm.prompts_of("clerk", "rework"), "The author was not told what to change.")
    check(company.phase("X") == Phase.IN_REVIEW, f"Work that nobody has approved is {company.phase('X')}.")
    company.submit(review, "Good now.", outcome="approve")
    summary = company.open_task("B", kind="synthesize")
    check_nobody_went_ahead(company)
    answer(company, summary)

    check_finished(company, summary)


def restart(company: Company) -> None:
    """The answer comes after the engine has started again."""
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    task = launch_until_parked(company)

    company.quit_engine()
    company.start_engine()
    check_nobody_went_ahead(company)
    answer(company, task)

    check_finished(company, task)


def kill_while_parked(company: Company) -> None:
    """The answer comes while no engine is up."""
    company.llm.plans["boss"] = org.short_plan()
    company.start_engine()
    task = launch_until_parked(company)

    company.kill_engine()
    answer(company, task)
    company.start_engine()

    check_finished(company, task)


def kill_in_mid_run(company: Company) -> None:
    """The engine has taken the answer, and dies in the next role's turn. Nobody asks the new one to go on."""
    company.llm.plans["boss"] = org.short_plan()
    gates = [company.llm.hold("C", action) for action in WORKING]
    company.start_engine()
    task = launch_until_parked(company)
    answer(company, task)
    company.wait(lambda: company.llm.work_of("writer"), what="the next role to start")

    company.kill_engine()
    for gate in gates:
        gate.set()
    company.start_engine()

    check_finished(company, task, writer_turns=2)


SCENARIOS: dict[str, Callable[[Company], None]] = {
    "Park work, and resume with the answer": park_and_answer,
    "Send an answer back for rework": rework,
    "Refuse a sign-off": refuse,
    "Hold work at a gate, and request changes": gate,
    "Delegate and review as a manager": manage,
    "Restart while work is parked": restart,
    "Kill the engine while work is parked": kill_while_parked,
    "Kill the engine in mid-run": kill_in_mid_run,
}


def launch_until_parked(company: Company) -> Json:
    company.launch()()
    check_waiting(company)
    return company.open_task("B")


def answer(company: Company, task: Json) -> None:
    company.submit(task, OPINION, files=[(FILE_NAME, FILE_CONTENT)])


def check_waiting(company: Company) -> None:
    company.wait(
        lambda: company.phase("B") == Phase.AWAITING_HUMAN or company.llm.calls_as("legal"), what="the work to park"
    )
    check_nobody_went_ahead(company)
    check(
        company.phase("C") == Phase.WAITING_DEPENDENCIES,
        f"The work that needs the person's answer is {company.phase('C')}.",
    )


def check_nobody_went_ahead(company: Company) -> None:
    check(not company.llm.calls_as("legal"), "An AI took the person's turn.")
    check(not company.llm.calls_as("writer"), "The next role started without the person's approved answer.")


def check_finished(company: Company, task: Json, writer_turns: int = 1) -> None:
    company.wait_for_delivery()
    check(not company.llm.calls_as("legal"), "An AI took the person's turn.")
    for key in "BC":
        check(company.phase(key) == Phase.APPROVED, f"The run ended with item {key} {company.phase(key)}.")
    turns = company.llm.work_of("writer")
    check(len(turns) == writer_turns, f"The next role had {len(turns)} turns, and should have had {writer_turns}.")
    for turn in turns:
        check(OPINION in turn.prompt, "The next role was not given the answer.")
        check(f"Delivered by {PERSON} (a person) in role legal." in turn.prompt, "The answer came without its author.")
        named = re.search(f"File: (.*{re.escape(FILE_NAME)})", turn.prompt)
        check(named and Path(named[1]).read_bytes() == FILE_CONTENT, "The next role was not given the person's file.")
    company.wait_for_status(task, "resumed")
    rounds = [(one["id"], one["round"]) for one in company.tasks() if one["kind"] != "review"]
    check(rounds == [(task["id"], task["round"])], "The person was asked again for what they had answered.")
