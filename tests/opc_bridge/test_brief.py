from datetime import datetime, timezone
from types import SimpleNamespace

import pytest

from opc_bridge.contract import WorkItem
from opc_bridge.openopc import items
from opc_bridge.openopc.questions import reasons_for_rejection
from opc_bridge.tasks.brief import brief_for
from shadow_tasks.signoffs.plan import Plan


def ancestors_of(name, *graph):
    plan = Plan({item.id: item for item in graph})
    return [item.id for item in plan.read_by(plan.items[name])]


def test_the_brief_has_only_the_sections_with_something_to_say():
    item = WorkItem("b", assignment="Read the terms.", deliverables=("An opinion\nin two parts",))
    assert brief_for(kind="work", goal="Launch.", item=item) == (
        "## Company goal\n\nLaunch.\n\n## Assignment\n\nRead the terms.\n\n"
        "## Deliverables\n\n- An opinion\n  in two parts"
    )


def test_ancestors_are_all_upstream_work_once_each_and_earliest_first():
    graph = [
        WorkItem("research"),
        WorkItem("draft", depends_on=("research",)),
        WorkItem("dropped", deleted=True),
        WorkItem("unrelated"),
        WorkItem("sign-off", depends_on=("research", "draft", "dropped", "vanished")),
    ]
    assert ancestors_of("sign-off", *graph) == ["research", "draft"]


def test_delegated_work_and_its_review_build_on_what_the_manager_was_given_but_not_on_siblings():
    graph = [
        WorkItem("research"),
        WorkItem("manager", depends_on=("research", "part", "sibling")),
        WorkItem("part", parent_id="manager"),
        WorkItem("sibling", parent_id="manager"),
        WorkItem("review", parent_id="part", review_of="part"),
    ]
    assert ancestors_of("part", *graph) == ["research"]
    assert ancestors_of("review", *graph) == ["research", "part"]


def test_the_engines_paths_stay_out_of_the_assignment_and_a_copied_mark_is_ignored():
    brief = "Runtime output contract for delegated work:\nWorkspace root: /srv/acme\n\nRead the terms.\n\nBe brief."
    metadata = {"prompt_contract": {"task_brief": brief}, **items.new_mark("another item")}
    blank = dict.fromkeys(["title", "role_id", "parent_work_item_id", "summary", "deliverable_summary"], "")
    blank["created_at"] = datetime.now(timezone.utc)
    view = items.view(
        SimpleNamespace(work_item_id="b", phase=SimpleNamespace(value="ready"), metadata=metadata, **blank)
    )
    assert (view.assignment, view.is_shadow) == ("Read the terms.\n\nBe brief.", False)


@pytest.mark.parametrize(
    "feedback, review_text, reasons",
    [
        ("Clause 7 is missing.", "anything", "Clause 7 is missing."),
        ("reject", 'Weak.\n```json\n{"summary": "No.", "blocking_issues": ["Dates"]}\n```', "Weak.\nNo.\n- Dates"),
        ("reject", '{"review_verdict": "reject", "blocking_issues": ["Dates"], "followups": null}', "- Dates"),
        ("reject", '{"review_verdict": "reject"}\nThe dates are wrong.', "The dates are wrong."),
        ("reject", '{"review_verdict": "reject", "reason": "Dates"}', "reason: Dates"),
        ("reject", "The dates {sic} are wrong.", "The dates {sic} are wrong."),
        ("reject", "", "reject"),
    ],
)
def test_a_rejection_gives_the_reviewers_real_reasons(feedback, review_text, reasons):
    assert reasons_for_rejection(feedback, review_text) == reasons
