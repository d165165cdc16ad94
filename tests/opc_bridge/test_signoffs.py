from dataclasses import replace

import pytest

from opc_bridge.contract import WorkItem
from opc_bridge.signoffs import SignOffRefusal, check_edit, lacks_sign_off


def graph(sign_off_phase="awaiting_human", **more):
    """sign-off -> publish -> announce, and a delivery that waits for all three."""
    items = {
        "sign-off": {"role": "legal", "is_shadow": True, "phase": sign_off_phase, "parent_id": "manager"},
        "manager": {"phase": "waiting_for_children"},
        "publish": {"depends_on": ("sign-off",)},
        "announce": {"depends_on": ("publish",)},
        "delivery": {"depends_on": ("sign-off", "publish", "announce"), "handles_failures": sign_off_phase == "failed"},
        **more,
    }
    return {name: WorkItem(name, name, **{"phase": "waiting_dependencies"} | given) for name, given in items.items()}


def edit(items, name, **changes):
    check_edit(items, replace(items[name], **changes))


@pytest.mark.parametrize("phase", ["waiting_dependencies", "awaiting_human", "failed"])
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
def test_no_edit_frees_work_from_a_sign_off_that_is_not_approved(phase, name, changes):
    others = {
        "by-ai": {"role": "writer"},
        "by-another-role": {"role": "design", "is_shadow": True},
        "signed-earlier": {"role": "legal", "is_shadow": True, "phase": "approved"},
    }
    with pytest.raises(SignOffRefusal, match='"sign-off", which role legal must answer'):
        edit(graph(phase, **others), name, **changes)


@pytest.mark.parametrize("phase", ["waiting_dependencies", "awaiting_human"])
def test_another_item_for_the_role_does_not_replace_a_sign_off_that_is_unanswered(phase):
    items = graph(phase, again={"role": "legal", "is_shadow": True})
    with pytest.raises(SignOffRefusal):
        edit(items, "sign-off", deleted=True, replaced_by=("again",))


@pytest.mark.parametrize(
    "phase, name, changes",
    [
        ("awaiting_human", "announce", {"deleted": True}),
        ("awaiting_human", "announce", {"depends_on": ("sign-off",)}),
        ("awaiting_human", "publish", {"deleted": True, "replaced_by": ("sign-off",)}),
        ("awaiting_human", "sign-off", {"assignment": "Something else"}),
        ("failed", "sign-off", {"deleted": True, "replaced_by": ("again",)}),
        ("approved", "sign-off", {"deleted": True}),
        ("approved", "publish", {"depends_on": ()}),
    ],
)
def test_edits_that_keep_the_sign_off_or_come_after_it_are_allowed(phase, name, changes):
    items = graph(phase, again={"role": "legal", "is_shadow": True})
    assert check_edit(items, replace(items[name], **changes)) is None


@pytest.mark.parametrize("phase, held", [("failed", ["publish", "announce"]), ("approved", [])])
def test_a_decline_holds_back_its_dependants_but_not_those_who_must_hear_of_it(phase, held):
    items = graph(phase, research={"phase": "approved"})
    for name in ("publish", "announce"):
        items[name] = replace(items[name], inputs=items[name].depends_on)
    items["manager"] = replace(items["manager"], inputs=("research",), depends_on=("research", "sign-off"))
    assert [name for name in items if lacks_sign_off(items, name)] == held
