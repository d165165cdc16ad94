"""Declaring and removing gates, and what is remembered of org files."""

import pytest

from shadow_tasks import audit
from shadow_tasks.accounts import staffing
from shadow_tasks.audit.verify import problems
from shadow_tasks.errors import Conflict, Forbidden, Invalid, NotFound
from shadow_tasks.models import AuditEntry, Gate, OrgRole, Role
from shadow_tasks.signoffs import gates, org_roles
from shadow_tasks.signoffs.terms import DELIVERY, Rule, Terms, gate_key
from shadow_tasks.tasks import policies
from tests.support import cast
from tests.support.console import last_entry
from tests.support.scene import org_file

pytestmark = pytest.mark.django_db


def add(**fields):
    return gates.add_gate(**{"actor": None, "signer": "legal", "before": "publisher", **fields})


def test_a_gate_holds_in_its_project_whatever_the_case(administrator):
    gate = add(actor=administrator, project=" Acme ", approvals=2)
    assert gates.policy_in(["old name", "ACME"]).gates == (Rule(gate.id, "legal", "publisher", Terms(2)),)
    assert (gates.policy_in(["acme"]).signers, gates.policy_in(["globex"]).signers) == ({"legal"}, set())
    actor, details = last_entry("gate_added")
    assert (actor, details["gate"], details["project"], details["approvals"]) == (administrator.id, gate.id, "Acme", 2)


def test_all_named_signers_must_approve_unless_a_number_is_given(lawyer, colleague):
    assert add(named=[lawyer, colleague, lawyer]).approvals == 2
    assert add(before=DELIVERY, named=[lawyer, colleague], approvals=1).approvals == 1


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"approvals": 0}, "from 1 to 20"),
        ({"approvals": 21}, "from 1 to 20"),
        ({"before": "legal"}, "its own turns"),
        ({"before": "publsher"}, "would stop nothing"),
        ({"before": " "}, "Name the role"),
        ({"signer": ""}, "blank"),
        ({"project": "a\0"}, "NUL"),
        ({"project": "p" * 201}, "200"),
        ({"named": ["lawyer"], "approvals": 2}, "cannot come from 1"),
        ({"named": ["outsider"]}, "has not been granted"),
        ({"named": ["administrator"]}, "has not been granted"),
        ({"named": ["machine"]}, "is a machine"),
    ],
)
def test_a_gate_that_could_not_work_is_refused(request, fields, said):
    org_file()
    named = [request.getfixturevalue(name) for name in fields.get("named", ())]
    before = audit.head()
    with pytest.raises(Invalid, match=said):
        add(**fields | {"named": named})
    assert (Gate.objects.count(), audit.head()) == (0, before)


def test_a_deactivated_account_cannot_be_named(lawyer, administrator):
    staffing.deactivate(actor=administrator, account_id=lawyer.id)
    lawyer.refresh_from_db()
    with pytest.raises(Invalid, match="deactivated"):
        add(named=[lawyer])


@pytest.mark.parametrize("policy", [{"people_only": True}, {"review_policy": "machine"}])
def test_a_gate_cannot_promise_machines_what_the_role_forbids(machine, policy):
    Role.objects.update(**policy)
    with pytest.raises(Invalid, match="ask for a person"):
        add(named=[machine], machines_may_sign=True)


def test_the_same_gate_is_not_added_twice():
    add(project="Étoile")
    with pytest.raises(Conflict, match="already a gate"):
        add(project="étoile")
    assert add(project="étoile", approvals=2).approvals == 2, "its successor must be able to stand beside it"


def test_only_an_administrator_changes_gates(staff):
    with pytest.raises(Forbidden):
        add(actor=staff)
    with pytest.raises(Forbidden):
        gates.remove_gate(actor=staff, gate_id=add().id)


def test_removing_a_gate_withdraws_only_its_open_sign_offs(lawyer, administrator):
    gate, other = add(), add(before=DELIVERY)
    half, signed = cast.sign_off(2, key=gate_key("a", gate.id)), cast.sign_off(key=gate_key("b", gate.id))
    untouched = [cast.sign_off(key=gate_key("a", other.id)), cast.sign_off()]
    for task in (half, signed):
        cast.decided(task, lawyer)

    gates.remove_gate(actor=administrator, gate_id=gate.id)

    for task in (half, signed, *untouched):
        task.refresh_from_db()
    assert (half.ending, half.engine_due, signed.status) == ("withdrawn", True, "submitted")
    assert [task.status for task in untouched] == ["pending"] * 2
    assert (last_entry("gate_removed")[0], list(problems())) == (administrator.id, [])
    with pytest.raises(NotFound):
        gates.remove_gate(actor=administrator, gate_id=gate.id)


def test_a_signer_is_released_by_unticking_it_and_removing_its_gates(administrator):
    assert policies.make_signer(name="legal") and not policies.make_signer(name="legal")
    gate = add()
    policies.set_role_policy(actor=administrator, name="legal", signs_off=False)
    assert gates.policy_in(["any"]).signers == {"legal"}
    gates.remove_gate(actor=administrator, gate_id=gate.id)
    assert gates.policy_in(["any"]).signers == set()


def dropped():
    return list(OrgRole.objects.filter(dropped_at__isnull=False).values_list("name", flat=True))


def test_a_role_that_a_file_drops_is_recorded_once_and_mending_the_file_clears_it():
    org_file("counsel")
    org_file()
    org_file()
    assert (dropped(), AuditEntry.objects.filter(action="role_dropped").count()) == (["counsel"], 1)
    assert last_entry("role_dropped")[1] == {"role": "counsel", "org": "newsroom"}
    org_file("counsel")
    assert dropped() == []


def test_staff_acknowledge_a_drop_once(staff, lawyer):
    org_file("counsel")
    org_file()
    role_id = OrgRole.objects.get(name="counsel").id
    with pytest.raises(Forbidden):
        org_roles.acknowledge_drop(actor=lawyer, org_role_id=role_id)
    org_roles.acknowledge_drop(actor=staff, org_role_id=role_id)
    org_file()
    assert dropped() == []
    with pytest.raises(Conflict):
        org_roles.acknowledge_drop(actor=staff, org_role_id=role_id)


def test_a_role_that_has_left_the_file_is_no_longer_offered_but_its_drop_is_kept(staff, django_assert_num_queries):
    org_file("counsel")
    for _ in range(2):
        org_file(roles=["writer"])
    assert (gates.engine_roles(), dropped()) == (["counsel", "writer"], ["counsel"])
    with django_assert_num_queries(1):
        org_file(roles=["writer"])
    org_roles.acknowledge_drop(actor=staff, org_role_id=OrgRole.objects.get(name="counsel").id)
    org_file(roles=["writer"])
    assert gates.engine_roles() == ["writer"]
