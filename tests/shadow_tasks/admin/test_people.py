"""Accounts, grants, links and tokens."""

import pytest
from django.test import Client

from shadow_tasks import audit
from shadow_tasks.accounts import account_links, passwords, sessions, staffing, tokens
from shadow_tasks.accounts.accounts import RoleGrant, create_account
from shadow_tasks.admin.base import list_url_of, url_of
from shadow_tasks.errors import Forbidden, NotSignedIn
from shadow_tasks.models import Account, AccountLink, ApiToken, AuditEntry, Role, Task
from shadow_tasks.tasks import claims, reviewing
from tests.support import cast
from tests.support.console import Console, last_entry, words
from tests.support.install import PASSWORD


def secret_of(response):
    assert "no-store" in response["Cache-Control"]
    return response.context["secret"].value


def test_an_invitation_grants_one_projects_role(as_admin):
    ours, _ = cast.parked(project="acme"), cast.parked(project="globex")
    token = secret_of(as_admin.add(AccountLink, roles=["legal"], project=" acme ", can_review="on")).split("#")[1]
    assert token not in as_admin.read(list_url_of(AccountLink))

    invited = account_links.accept_invitation(token=token, username="newcomer", password=PASSWORD)

    assert [row["id"] for row in cast.api(invited).get("/api/v1/tasks").json()] == [ours.id]
    assert invited.grants.get().can_review and not invited.is_staff


def test_a_revoked_invitation_is_dead(as_admin):
    token = secret_of(as_admin.add(AccountLink)).split("#")[1]
    as_admin.do("revoke", AccountLink.objects.get())
    with pytest.raises(Forbidden):
        account_links.accept_invitation(token=token, username="newcomer", password=PASSWORD)


def test_a_machines_token_is_shown_once_and_can_be_revoked(as_admin, task):
    as_admin.add(Account, username="gpu", kind="machine", roles=["legal"])
    machine = Account.objects.get(username="gpu")
    assert machine.is_machine and not machine.has_usable_password()

    token = secret_of(as_admin.do("issue_token", machine, name="rack 1"))

    assert tokens.authenticate(token).account == machine
    assert token not in as_admin.read(url_of(machine)) + as_admin.read(list_url_of(ApiToken))
    as_admin.do("revoke", ApiToken.objects.get())
    with pytest.raises(NotSignedIn):
        tokens.authenticate(token)


def test_a_taken_username_and_a_machine_with_a_persons_rights_are_refused(as_admin, machine):
    assert "is taken" in words(as_admin.add(Account, username="MACHINE", kind="person"))
    assert "cannot be staff" in words(as_admin.do("change_rights", machine, level="admin"))
    assert "Only a person" in words(as_admin.do("grant", machine, roles=["legal"], can_review="on"))
    assert not machine.is_staff and not machine.grants.get().can_review


def test_details_change_without_entering_the_chain(as_admin, lawyer):
    as_admin.do("change_details", lawyer, display_name="李律师", email="li@example.com")
    assert (lawyer.display_name, lawyer.email) == ("李律师", "li@example.com")
    assert last_entry("account_changed")[1] == {"account": lawyer.id, "changed": ["display_name", "email"]}


def test_removing_a_grant_frees_only_the_work_held_by_it(as_admin, administrator, lawyer):
    as_admin.do("grant", lawyer, roles=["legal"], project="acme")
    Role.objects.update(review_policy="all")
    kept, lost, reserved, in_review = cast.parked(project="acme"), cast.parked(), cast.parked(), cast.parked()
    for task in (kept, lost):
        claims.claim(actor=lawyer, task_id=task.id)
    cast.answered(in_review, lawyer)
    sent_back = cast.answered(reserved, lawyer)
    reviewing.review(actor=administrator, task_id=reserved.id, submission_id=sent_back.id, approve=False, comment="No")

    as_admin.do("remove", lawyer.grants.get(project=""))

    assert {task: (task.status, task.holder, task.reserved_until) for task in Task.objects.all()} == {
        kept: ("claimed", lawyer, None),
        lost: ("pending", None, None),
        reserved: ("rework_requested", None, None),
        in_review: ("in_review", lawyer, None),
    }
    assert last_entry("grant_removed")[1] == {"account": lawyer.id, "role": "legal", "project": ""}


def test_deactivation_ends_every_way_in_and_reactivation_revives_none(as_admin, task):
    leaver = cast.account("leaver", "legal", staff=True)
    claims.claim(actor=leaver, task_id=task.id)
    console, api = Console(leaver), cast.api(leaver)
    token, reset = sessions.issue_api_token(actor=None, account=leaver), account_links.issue_reset(None, leaver)

    as_admin.do("deactivate", leaver)

    task.refresh_from_db()
    assert (leaver.is_active, task.status, task.holder) == (False, "pending", None)
    assert last_entry("account_deactivated")[1] == {"account": leaver.id}
    assert as_admin.do("issue_token", leaver, name="x").status_code == 409
    as_admin.do("reactivate", leaver)
    assert console.get("/admin/").status_code == 302
    assert api.get("/api/v1/tasks").status_code == 401
    with pytest.raises(NotSignedIn):
        tokens.authenticate(token)
    with pytest.raises(Forbidden):
        passwords.reset_password(token=reset, password="a brand new password")
    assert sessions.sign_in(username="leaver", password=PASSWORD, address="127.0.0.1").account == leaver


@pytest.mark.parametrize("action", ["deactivate", "change_rights", "erase"])
def test_the_last_administrator_who_can_sign_in_stays(as_admin, administrator, action):
    create_account(actor=None, username="passwordless", password=None, admin=True)
    staffing.deactivate(actor=administrator, account_id=cast.account("former", admin=True).id)

    assert "last administrator" in words(as_admin.do(action, administrator, level="staff", understood="on"))
    assert administrator.is_active and administrator.is_superuser

    cast.account("successor", admin=True)
    as_admin.do(action, administrator, level="staff", understood="on")
    assert not (administrator.is_active and administrator.is_superuser)


def test_deactivating_every_account_at_once_leaves_an_administrator(as_admin, administrator):
    as_admin.do("deactivate", administrator, cast.account("second", admin=True))
    assert Account.objects.filter(is_superuser=True, is_active=True).count() == 1


def test_a_demoted_administrator_keeps_no_way_back(as_admin, administrator, machine, task):
    deputy = cast.account("deputy", admin=True)
    reset = account_links.issue_reset(deputy, administrator)
    admins, workers = (sessions.issue_api_token(actor=deputy, account=one) for one in (administrator, machine))
    claims.claim(actor=deputy, task_id=task.id)
    console = Console(deputy)

    as_admin.do("change_rights", deputy, level="staff")

    with pytest.raises(Forbidden):
        passwords.reset_password(token=reset, password="a brand new password")
    with pytest.raises(NotSignedIn):
        tokens.authenticate(admins)
    assert tokens.authenticate(workers).account == machine
    assert not deputy.tasks.exists()
    assert console.get("/admin/").status_code == 200
    assert console.do("change_rights", deputy, level="admin").status_code == 403
    as_admin.do("change_rights", deputy, level="none")
    assert console.get("/admin/").status_code == 302 and not deputy.groups.exists()


def test_the_actions_themselves_refuse_staff(staff, administrator):
    before, own = audit.head(), {"actor": staff, "account_id": staff.id}
    for attempt in [
        lambda: staffing.change_rights(**own, staff=True, admin=True, can_create_tasks=True),
        lambda: staffing.grant_role(**own, grant=RoleGrant("legal")),
        lambda: staffing.change_details(actor=staff, account_id=administrator.id, display_name="", email="a@b.example"),
        lambda: staffing.reactivate(**own),
        lambda: staffing.deactivate(**own),
        lambda: account_links.issue_reset(staff, administrator),
        lambda: account_links.invite(actor=staff, grants=[]),
        lambda: sessions.issue_api_token(actor=staff, account=administrator),
        lambda: create_account(actor=staff, username="mine", password=None, admin=True),
    ]:
        with pytest.raises(Forbidden):
            attempt()
    assert audit.head() == before


def test_signing_in_and_out_and_a_new_password_are_audited(staff):
    browser, elsewhere, api = Client(), Console(staff), cast.api(staff)
    start = audit.head()[0]
    browser.post("/admin/login/", {"username": "staff", "password": "wrong"})
    browser.post("/admin/login/", {"username": "staff", "password": PASSWORD})
    new = {"current": PASSWORD, "new": "a brand new password", "again": "a brand new password"}
    assert "differ" in words(browser.post("/admin/password_change/", new | {"again": "a typo"}))
    assert "current password is wrong" in words(browser.post("/admin/password_change/", new | {"current": "guess"}))

    assert "Password changed" in words(browser.post("/admin/password_change/", new, follow=True))

    assert (elsewhere.get("/admin/").status_code, api.get("/api/v1/tasks").status_code) == (302, 401)
    browser.post("/admin/logout/")
    assert browser.get("/admin/").status_code == 302
    actions = list(AuditEntry.objects.filter(id__gt=start).order_by("id").values_list("action", flat=True))
    assert actions == ["sign_in_failed", "signed_in", "sign_in_failed", "password_changed", "signed_out"]
