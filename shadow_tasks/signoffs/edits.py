"""Refuses a manager's edit that would take a shadow role out of the plan, so that the manager hears why at once."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace

from shadow_tasks.signoffs.plan import ENDED, PlannedItem, Stage

WHAT_TO_DO = "Wait for the answer, or ask the owner to have staff waive or cancel it in OpenOPC Shadow."


class SignOffRefusal(ValueError):
    """Reaches an AI manager as the error of the tool that it called."""

    def __init__(self, attempt: str, sign_off: str, role: str) -> None:
        super().__init__(
            f'Refused: {attempt} would get round "{sign_off}", which role {role} must answer. {WHAT_TO_DO}'
        )


def check_edit(items: Mapping[str, PlannedItem], edited: PlannedItem) -> None:
    """Refuse an edit that removes a sign-off in progress, or frees any item from one that is not approved.

    A sign-off that has failed may be replaced by another item for the same role: that is how a manager asks again.
    """
    removed = _with_descendants(items, edited.id) if edited.deleted else set()
    attempt = f'{"deleting" if edited.deleted else "this change to"} "{edited.title}"'
    for item in (items[item_id] for item_id in removed):
        if item.is_shadow and item.stage not in {*ENDED, Stage.WAITING}:
            raise SignOffRefusal(attempt, item.title, item.role)

    after = _without(items, removed, edited.replaced_by) if removed else {**items, edited.id: edited}
    for item in after.values():
        if item.stage in ENDED or item.handles_failures:
            continue
        still_needed = _needed_by(after, item.id)
        for sign_off in _needed_by(items, item.id):
            if sign_off.stage != Stage.APPROVED and not any(_stands_for(one, sign_off) for one in still_needed):
                raise SignOffRefusal(attempt, sign_off.title, sign_off.role)


def _stands_for(one: PlannedItem, sign_off: PlannedItem) -> bool:
    asks_again = one.stage not in ENDED or (one.stage == Stage.APPROVED and one.created_at > sign_off.created_at)
    return one.id == sign_off.id or (sign_off.stage in ENDED and one.role == sign_off.role and asks_again)


def _needed_by(items: Mapping[str, PlannedItem], item_id: str) -> list[PlannedItem]:
    """The shadow items that this one waits for, directly or through unapproved work."""
    found: dict[str, PlannedItem] = {}
    queue = list(items[item_id].depends_on)
    while queue:
        item = items.get(queue.pop())
        if item and item.id not in found and not item.deleted:
            found[item.id] = item
            queue += () if item.stage == Stage.APPROVED else item.depends_on
    return [item for item in found.values() if item.is_shadow]


def _with_descendants(items: Mapping[str, PlannedItem], root_id: str) -> set[str]:
    found = {root_id}
    while children := {item.id for item in items.values() if item.parent_id in found} - found:
        found |= children
    return found


def _without(
    items: Mapping[str, PlannedItem], removed: set[str], replacements: Iterable[str]
) -> dict[str, PlannedItem]:
    return {
        item.id: replace(item, depends_on=(*item.depends_on, *replacements)) if removed & {*item.depends_on} else item
        for item in items.values()
        if item.id not in removed
    }
