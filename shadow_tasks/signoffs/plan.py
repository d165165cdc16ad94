"""A run's graph of work, as far as sign-offs are concerned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from graphlib import CycleError, TopologicalSorter
from typing import Generic, TypeVar


class Stage(str, Enum):
    WAITING = "waiting"  # For its dependencies, or for its manager to release it.
    ACTIVE = "active"
    PARKED = "parked"
    IN_REVIEW = "in review"
    APPROVED = "approved"
    FAILED = "failed"
    CANCELLED = "cancelled"


ENDED = frozenset({Stage.APPROVED, Stage.FAILED, Stage.CANCELLED})


@dataclass(frozen=True)
class PlannedItem:
    id: str
    title: str = ""
    role: str = ""
    stage: Stage = Stage.ACTIVE
    parent_id: str = ""
    depends_on: tuple[str, ...] = ()
    is_shadow: bool = False
    deleted: bool = False
    replaced_by: tuple[str, ...] = ()
    handles_failures: bool = False  # A manager's item that was woken to decide about failed work.
    delivers: bool = False  # The top role's own item, whose result goes to the owner.
    review_of: str = ""  # On a review, the item to be judged.
    is_housekeeping: bool = False  # A turn that the engine makes for its own purposes, such as a report.
    created_at: float = 0
    result_digest: str = ""  # Changes whenever the item is worked on again.
    assignment_digest: str = ""
    has_draft: bool = False  # It has had its turn, and what is checked is the result that goes to the owner.


Item = TypeVar("Item", bound=PlannedItem)


class Plan(Generic[Item]):
    def __init__(self, items: Mapping[str, Item]) -> None:
        self.items = items
        self._work = [item for item in items.values() if not (item.is_housekeeping or item.review_of)]
        self._parts: dict[str, list[str]] = defaultdict(list)
        for item in self._work:
            self._parts[item.parent_id].append(item.id)

    def version(self, item_id: str, reader: Item | None = None) -> str:
        """Names the item's result as a reader would get it now. Empty while it has none."""
        item = self.items.get(item_id)
        if item is None or item.deleted:
            return ""
        under_review = item.stage == Stage.IN_REVIEW and reader and reader.review_of == item_id
        own_draft = item.has_draft and reader and reader.id == item_id
        return item.result_digest if item.stage == Stage.APPROVED or under_review or own_draft else ""

    def inputs(self, item: Item) -> list[str]:
        """What its manager made it wait for, whatever the class of the dependency.

        Not the work that it has delegated, or that it delivers to the owner: it must run to hear of a refusal there.
        """
        if item.delivers:
            return []
        return [one for one in item.depends_on if one in self.items and self.items[one].parent_id != item.id]

    def managers(self, item: Item) -> Iterator[Item]:
        while parent := self.items.get(item.parent_id):
            yield (item := parent)

    def upstream(self, item: Item, also: Iterable[str] = ()) -> list[Item]:
        """All that it waits for, earliest first: its inputs, its managers', theirs, and the work delegated in those."""
        return self._behind(item, [*self._inherited_inputs(item), *also])

    def read_by(self, item: Item) -> list[Item]:
        """All that its turn builds on, earliest first. This includes what it sums up or reviews."""
        own = [item.review_of] if item.review_of else item.depends_on
        return [one for one in self._behind(item, [*own, *self._inherited_inputs(item)]) if not one.deleted]

    def dependants(self, item: Item) -> list[Item]:
        """The unfinished work that waits for it, or for a manager whose part it is."""
        awaited = {item.id, *(manager.id for manager in self.managers(item))}
        return [one for one in self._unfinished() if awaited.intersection(self.inputs(one))]

    def downstream(self, item: Item, roles: Iterable[str]) -> list[Item]:
        """These roles' unfinished work that waits for it, however distantly."""
        candidates = (one for one in self._unfinished() if one.role in roles)
        return [one for one in candidates if any(source.id == item.id for source in self.upstream(one))]

    def manages(self, role: str) -> bool:
        return any(one.role == role and (one.delivers or self._parts.get(one.id)) for one in self._work)

    def is_coming(self, item: Item) -> bool:
        """Whether it is unfinished, and no failure keeps it from finishing."""
        if item.deleted or item.stage in ENDED:
            return False
        if item.stage not in (Stage.WAITING, Stage.ACTIVE) or item.handles_failures:
            return True
        queue = self.inputs(item)
        for source in (self.items[one] for one in queue):  # The queue grows as it is read.
            if source.stage in (Stage.FAILED, Stage.CANCELLED) and not source.deleted:
                return False
            if source.stage == Stage.WAITING:
                queue += [one for one in self.inputs(source) if one not in queue]
        return True

    def _unfinished(self) -> Iterator[Item]:
        return (one for one in self._work if one.stage not in ENDED and not one.deleted)

    def _inherited_inputs(self, item: Item) -> list[str]:
        return [one for holder in (item, *self.managers(item)) for one in self.inputs(holder)]

    def _sources(self, item: Item) -> list[str]:
        return self._parts[item.id] if item.deleted else [*self._inherited_inputs(item), *self._parts[item.id]]

    def _behind(self, item: Item, first: list[str]) -> list[Item]:
        sources: dict[str, list[str]] = {}
        for one in first:  # Grows as it is read.
            if one in self.items and one not in sources and one != item.id:
                sources[one] = self._sources(self.items[one])
                first += sources[one]
        # A manager can plan a circle. What waits for this item is not something for it to wait for.
        ahead = {item.id}
        while circle := {one for one, behind in sources.items() if ahead.intersection(behind)} - ahead:
            ahead |= circle
        in_order = list(reversed(sources))
        with suppress(CycleError):
            in_order = list(TopologicalSorter(sources).static_order())
        return [self.items[one] for one in in_order if one in sources and one not in ahead]
