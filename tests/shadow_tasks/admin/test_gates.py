"""Gates, the role's new policies, and roles that an org file has dropped."""

import pytest

from shadow_tasks.admin.base import list_url_of, url_of
from shadow_tasks.models import Gate, OrgRole, Role
from shadow_tasks.signoffs import gates
from shadow_tasks.tasks import policies
from tests.support.console import last_entry, words
from tests.support.scene import launch, org_file


def test_adding_a_gate(as_admin, administrator, lawyer, colleague):
    org_file()
    form = {"signer": "legal", "before": "before:publisher", "project": "acme", "named": [lawyer.id, colleague.id]}
    page = words(as_admin.add(Gate, **form))
    gate = Gate.objects.get()
    assert (str(gate), gate.approvals) == ("legal signs before any turn of publisher, in project acme", 2)
    assert "2 approvals, from colleague, lawyer. People only." in page
    assert last_entry("gate_added")[0] == administrator.id
    assert "already a gate" in words(as_admin.add(Gate, **form))


def test_the_final_delivery_must_be_chosen_and_is_all_there_is_before_an_engine_has_run(as_admin, lawyer):
    assert "Until then, there is only the final delivery." in as_admin.read(f"{list_url_of(Gate)}add/")
    for before in ("", "before:publisher"):
        assert as_admin.add(Gate, signer="legal", before=before).status_code == 400
    page = words(as_admin.add(Gate, signer="legal", before="before:", machines_may_sign="on"))
    assert Gate.objects.get().before == "" and "1 approval. Machines may sign." in page


def test_removing_a_gate_is_deliberate(as_admin, administrator):
    run = launch(administrator)
    page = words(as_admin.ask("remove", run.gate))
    assert "counsel signs before any turn of publisher" in page and "goes ahead" in page
    assert as_admin.do("remove", run.gate).status_code == 400
    as_admin.do("remove", run.gate, understood="on")
    assert not Gate.objects.exists()
    assert "removed the gate" in as_admin.read(url_of(run.sign_off))


def test_a_gate_before_a_role_that_has_gone_is_marked(as_staff):
    org_file()
    gates.add_gate(actor=None, signer="counsel", before="publisher")
    assert "No org file has this role" not in as_staff.read(list_url_of(Gate))
    org_file(roles=["counsel", "editor"])
    for url in (list_url_of(Gate), url_of(Role(name="counsel"))):
        assert "No org file has this role" in as_staff.read(url)


def test_a_roles_page_shows_its_gates_and_only_an_administrator_the_button(as_admin, as_staff, administrator):
    launch(administrator)
    for role in (Role.objects.get(name="counsel"), Role.objects.create(name="publisher")):
        page = as_staff.read(url_of(role))
        assert "counsel signs before any turn of publisher" in page and "Remove gate" not in page
        assert "Remove gate" in as_admin.read(url_of(role))


def test_the_roles_form_keeps_what_it_is_not_asked_to_change(as_admin, administrator):
    role = policies.set_role_policy(actor=administrator, name="legal", signs_off=True, own_work_allowed=True)
    form = as_admin.ask("set_policies", role).context["form"]
    as_shown = {field.name: field.value() for field in form if field.value()}
    as_admin.do("set_policies", role, **as_shown, due_hours=4)
    assert (role.signs_off, role.own_work_allowed, role.due_hours) == (True, True, 4)
    assert "each of its items is a sign-off" in as_admin.read(url_of(role))
    as_admin.do("set_policies", role, review_policy="none")
    assert (role.signs_off, role.own_work_allowed) == (False, False)


@pytest.mark.parametrize(
    ("hold", "said"),
    [
        (lambda: None, "It is not held as a signer"),
        (lambda: policies.make_signer(name="counsel"), "its work stays with its people"),
        (lambda: gates.add_gate(actor=None, signer="counsel", before=""), "its work stays with its people"),
        (
            lambda: gates.add_gate(actor=None, signer="counsel", before="", project="acme"),
            "only in its gates' projects",
        ),
    ],
)
def test_a_dropped_role_stays_in_triage_until_it_is_acknowledged(as_staff, staff, hold, said):
    org_file("counsel")
    hold()
    org_file()
    page = as_staff.read("/admin/")
    assert "counsel of newsroom" in page and said in page and "Nothing needs attention" not in page
    [role] = as_staff.get(list_url_of(OrgRole), {"state": "dropped"}).context["cl"].result_list
    assert "Nothing needs attention" in words(as_staff.do("acknowledge", role, back="/admin/"))
    assert last_entry("alarm_acknowledged") == (staff.id, {"role": "counsel", "org": "newsroom"})
