"""Writes what a good manager would tell the person who takes a work item."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from opc_bridge.contract import WorkItem

_WHAT_IS_ASKED = {
    "review": "Judge the work below against its assignment. Approve it, or reject it and say what must change.",
    "delegate": "You manage this work. Delegate it to your reports, or do it yourself and deliver the result.",
    "synthesize": "Your reports have finished. Sum up their work as one deliverable, or delegate what is missing.",
    "sign_off": "Approve exactly what is shown here, request changes to it, or reject it.",
}


def brief_for(*, kind: str, goal: str, item: WorkItem) -> str:
    """The brief without upstream work. For a review, `item` is the work to be judged."""
    heading = f"Assignment given to {item.role}" if kind == "review" else "Assignment"
    opening = {"Company goal": _goal(goal, item), "Your part": _WHAT_IS_ASKED.get(kind, "")}
    return sections(opening | _assignment(item, heading))


def gate_brief(*, goal: str, item: WorkItem) -> str:
    if item.has_draft:
        asked = (
            "The owner gets the final delivery only if you approve it. It comes last below, after the work behind it."
        )
    else:
        asked = f"Role {item.role} starts on the assignment below, with the work so far, only if you approve."
    opening = sections({"Company goal": _goal(goal, item), "Your part": f"{asked} {_WHAT_IS_ASKED['sign_off']}"})
    return f"{opening}\n\n{gated_assignment(item)}"


def gated_assignment(item: WorkItem) -> str:
    heading = f"Assignment given to {item.role}: {' '.join(item.title.split())}"
    again = f"This is its turn number {item.turns + 1} on this assignment." * bool(item.turns)
    told = {"What else it is told": f"{again}\n\n{item.directions}", "Its mail": item.mail}
    return sections(_assignment(item, heading) | told)


def sections(by_heading: Mapping[str, str]) -> str:
    return "\n\n".join(f"## {heading}\n\n{text.strip()}" for heading, text in by_heading.items() if text.strip())


def _goal(goal: str, item: WorkItem) -> str:
    return "" if goal.strip() == item.assignment.strip() else goal


def _assignment(item: WorkItem, heading: str) -> dict[str, str]:
    return {
        heading: item.assignment,
        "Deliverables": bullets(item.deliverables),
        "Acceptance criteria": bullets(item.criteria),
        "Notes from the manager": item.notes,
    }


def bullets(lines: Iterable[str]) -> str:
    return "\n".join("- " + line.strip().replace("\n", "\n  ") for line in lines)
