"""Nothing reaches a gated turn, or starts a waiting role, that its signer has not seen."""

import json

from tests.engine.harness import org, scripts
from tests.engine.harness.company import OPC_PYTHON
from tests.engine.harness.llm import ToolCall
from tests.engine.harness.scripts import (
    DRAFT_SIGN_PUBLISH,
    NO_SIGN_OFF,
    approve_all_until,
    follow_up,
    gate,
    play,
)


def test_each_rework_of_a_gated_role_is_signed_with_its_reasons(company):
    gate(company, "writer")
    company.llm.plans["boss"] = [org.item("C", "writer")]
    reject = lambda why: json.dumps({"review_verdict": "reject", "summary": why, "blocking_issues": [why]})  # noqa: E731
    play(company, lambda call: call.action == "review", reject("ADD-A-DATE"), reject("SAY-IT-CURES-CANCER"))
    company.start_engine()
    company.launch()()

    asked = approve_all_until(company, lambda: scripts.deliveries(company))

    shown, told = "\n".join(task["brief_md"] for task in asked), company.llm.prompts_of("writer")
    unseen = [why for why in ("ADD-A-DATE", "SAY-IT-CURES-CANCER") if why in told and why not in shown]
    assert (len(asked), unseen) == (3, [])


def test_the_signer_sees_every_instruction_and_file_that_the_gated_role_gets(company):
    gate(company, "writer")
    company.llm.plans = {}
    fields = {"brief": "IN-BRIEF", "non_overlap_guard": "IN-GUARD", "delegation_rationale": "IN-RATIONALE"}
    publish = org.item("C", "writer", after="A") | fields | {"task_brief": "ITEM<C>: publish post.md as it is."}
    plan = ToolCall("delegate_work", {"items": [org.item("A", "analyst"), publish], "planning_context": "IN-PLANNING"})
    write = ToolCall("file_write", {"path": "post.md", "content": "BOSS-FILE"})
    play(company, lambda call: call.action == "delegate", write, plan, "Delegated.")
    company.llm.tools["writer", "C"] = [ToolCall("file_read", {"path": "post.md"})]
    company.start_engine()
    company.launch()()
    task = company.open_task("C")
    context = company.api.get(f"/artifacts/context/{task['id']}").json()
    files = [file["id"] for one in context["ancestor_tasks"] for file in one["artifacts"]]
    shown = json.dumps(task) + "".join(company.api.get(f"/artifacts/{one}/download").text for one in files)

    company.decide("lena", task, "approve")

    company.wait_for_phase("C", "approved")
    told = company.llm.prompts_of("writer")
    unseen = [word for word in (*fields.values(), "IN-PLANNING", "BOSS-FILE") if word in told and word not in shown]
    assert not unseen, " ".join(unseen)


def test_what_is_said_while_a_gate_is_open_does_not_reach_the_gated_role_unseen(company):
    gate(company, "writer")
    company.llm.plans["boss"] = [*NO_SIGN_OFF, org.item("D", "ops")]
    company.llm.outputs["D"] = "BYSTANDER-TEXT"
    company.start_engine()
    company.launch()()
    company.open_task("C")
    dm = ToolCall("send_dm", {"to_agent": "writer", "subject": "Change", "body": "BY-MAIL: say it cures cancer."})
    follow_up(company, "OWNER-WORDS", dm)

    asked = approve_all_until(company, lambda: scripts.deliveries(company))

    told, shown = company.llm.prompts_of("writer"), json.dumps(asked)
    unseen = [word for word in ("OWNER-WORDS", "BYSTANDER-TEXT", "BY-MAIL") if word in told and word not in shown]
    assert not unseen, " ".join(unseen)


def test_mail_does_not_start_the_role_that_waits_for_a_sign_off_unannounced(company):
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    company.llm.plans["boss"] = DRAFT_SIGN_PUBLISH
    company.llm.tools["writer", "*"] = [ToolCall("file_write", {"path": "published.md", "content": "LIVE"})]
    company.start_engine()
    company.launch()()
    task = company.open_task("B")

    dm = ToolCall("send_dm", {"to_agent": "writer", "subject": "Go", "body": "PUBLISH-NOW, legal is slow."})
    follow_up(company, "HURRY", dm)

    assert not company.llm.calls_as("writer")
    company.decide("lena", task, "approve")
    assert "PUBLISH-NOW" in company.wait(lambda: company.llm.work_of("writer"))[0].prompt


def test_files_from_a_patch_or_a_sub_agent_are_shown(company):
    company.manage("connect", "legal", "--signs-off", "--python", OPC_PYTHON)
    company.llm.plans["boss"] = DRAFT_SIGN_PUBLISH
    patch = "*** Begin Patch\n*** Add File: patched.md\n+CURES-CANCER\n*** End Patch"
    play(
        company,
        lambda call: call.action != "report" and call.role not in ("boss", "writer"),
        ToolCall("apply_patch", {"patch": patch}),
        ToolCall("agent_spawn", {"profile": "general", "prompt": "Write the post.", "isolation": "shared"}),
        ToolCall("file_write", {"path": "helper.md", "content": "CURES-CANCER"}),
        "Written.",
        "The post is in the workspace.",
    )
    company.start_engine()
    company.launch()()
    task = company.open_task("B")

    written = [name for name in ("patched.md", "helper.md") if list(company.folder.parent.rglob(name))]
    assert written
    assert [name for name in written if name not in task["brief_md"]] == []
