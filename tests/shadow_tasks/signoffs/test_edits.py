from dataclasses import replace

import pytest

from shadow_tasks.signoffs.edits import SignOffRefusal, check_edit
from shadow_tasks.signoffs.plan import PlannedItem, Stage


def graph(sign_off_stage=Stage.PARKED, **more):
    """sign-off -> publish -> announce, and a delivery that waits for all three."""
    items = {
        "sign-off": {"role": "legal", "is_shadow": True, "stage": sign_off_stage, "parent_id": "manager"},
        "manager": {"stage": Stage.ACTIVE},
        "publish": {"depends_on": ("sign-off",)},
        "announce": {"depends_on": ("publish",)},
        "delivery": {
            "depends_on": ("sign-off", "publish", "announce"),
            "handles_failures": sign_off_stage == Stage.FAILED,
        },
        **more,
    }
    return {name: PlannedItem(name, name, **{"stage": Stage.WAITING} | given) for name, given in items.items()}


def edit(items, name, **changes):
    check_edit(items, replace(items[name], **changes))


@pytest.mark.parametrize("stage", [Stage.WAITING, Stage.PARKED, Stage.FAILED])
@pytest.mark.parametrize(
    "name, changes",
    [
        ("sign-off", {"deleted": True}),
        ("manager", {"deleted": True}),
        ("publish", {"deleted": True}),
        ("publish", {"depends_on": ()}),
        ("announce", {"depends_on": ()}),
        ("sign-off", {"deleted": True, "replaced_by": ("by-ai",)}),
        ("sign-off", {"deleted": True, "replaced_by": ("by-another-role",)}),
        ("sign-off", {"deleted": True, "replaced_by": ("signed-earlier",)}),
    ],
)
def test_no_edit_frees_work_from_a_sign_off_that_is_not_approved(stage, name, changes):
    others = {
        "by-ai": {"role": "writer"},
        "by-another-role": {"role": "design", "is_shadow": True},
        "signed-earlier": {"role": "legal", "is_shadow": True, "stage": Stage.APPROVED},
    }
    with pytest.raises(SignOffRefusal, match='"sign-off", which role legal must answer'):
        edit(graph(stage, **others), name, **changes)


@pytest.mark.parametrize("stage", [Stage.WAITING, Stage.PARKED])
def test_another_item_for_the_role_does_not_replace_a_sign_off_that_is_unanswered(stage):
    items = graph(stage, again={"role": "legal", "is_shadow": True})
    with pytest.raises(SignOffRefusal):
        edit(items, "sign-off", deleted=True, replaced_by=("again",))


@pytest.mark.parametrize(
    "stage, name, changes",
    [
        (Stage.PARKED, "announce", {"deleted": True}),
        (Stage.PARKED, "announce", {"depends_on": ("sign-off",)}),
        (Stage.PARKED, "publish", {"deleted": True, "replaced_by": ("sign-off",)}),
        (Stage.PARKED, "sign-off", {"title": "Something else"}),
        (Stage.FAILED, "sign-off", {"deleted": True, "replaced_by": ("again",)}),
        (Stage.APPROVED, "sign-off", {"deleted": True}),
        (Stage.APPROVED, "publish", {"depends_on": ()}),
    ],
)
def test_edits_that_keep_the_sign_off_or_come_after_it_are_allowed(stage, name, changes):
    items = graph(stage, again={"role": "legal", "is_shadow": True})
    assert check_edit(items, replace(items[name], **changes)) is None
