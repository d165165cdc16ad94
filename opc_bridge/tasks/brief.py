"""Writes what a good manager would tell the person who takes a work item."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from opc_bridge.contract import WorkItem

FindItem = Callable[[str], Awaitable[WorkItem | None]]

_WHAT_IS_ASKED = {
    "review": "Judge the work below against its assignment. Approve it, or reject it and say what must change.",
    "delegate": "You manage this work. Delegate it to your reports, or do it yourself and deliver the result.",
    "synthesize": "Your reports have finished. Sum up their work as one deliverable, or delegate what is missing.",
}


class TaskBriefBuilder:
    def __init__(self, find_item: FindItem) -> None:
        self._find_item = find_item

    @staticmethod
    def markdown(*, kind: str, goal: str, item: WorkItem) -> str:
        """The brief without upstream work. For a review, `item` is the work to be judged."""
        sections = {
            "Company goal": "" if goal.strip() == item.assignment.strip() else goal,
            "Your part": _WHAT_IS_ASKED.get(kind, ""),
            f"Assignment given to {item.role}" if kind == "review" else "Assignment": item.assignment,
            "Deliverables": _bullets(item.deliverables),
            "Acceptance criteria": _bullets(item.criteria),
            "Notes from the manager": item.notes,
        }
        return "\n\n".join(f"## {heading}\n\n{text.strip()}" for heading, text in sections.items() if text.strip())

    async def ancestors(self, item: WorkItem) -> list[WorkItem]:
        """All work that this item builds on, earliest first: its dependencies, its managers', and theirs."""
        queue = [item.review_of] if item.review_of else list(item.depends_on)
        manager = item
        while manager.parent_id and (parent := await self._find_item(manager.parent_id)):
            queue += parent.inputs
            manager = parent
        found: dict[str, WorkItem] = {}
        for item_id in queue:  # Grows as it is read.
            if item_id not in found and (ancestor := await self._find_item(item_id)) and not ancestor.deleted:
                found[item_id] = ancestor
                queue += ancestor.depends_on
        in_order = list(reversed(found))
        with suppress(CycleError):
            in_order = list(TopologicalSorter({one: found[one].depends_on for one in in_order}).static_order())
        return [found[item_id] for item_id in in_order if item_id in found]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join("- " + line.strip().replace("\n", "\n  ") for line in lines)
