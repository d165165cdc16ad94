from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from shadow_tasks.accounts import account_links, passwords
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.errors import Forbidden
from shadow_tasks.models import Account, AccountLink, AuditEntry
from tests.support import cast
from tests.support.install import PASSWORD

NEW = " 新的 pass phrase "


def post(route, client=None, **body):
    return (client or APIClient()).post(f"/api/v1/auth/{route}", body, format="json")


def signs_in(password):
    return post("login", username="lawyer", password=password).status_code == 200


def test_a_change_ends_other_sign_ins_and_reset_links(lawyer):
    here, elsewhere = cast.api(lawyer), cast.api(lawyer)
    token = account_links.issue_reset(None, lawyer)
    assert post("password", here, current_password=PASSWORD, new_password=NEW).status_code == 204
    assert [client.get("/api/v1/auth/me").status_code for client in (here, elsewhere)] == [200, 401]
    assert (signs_in(NEW), signs_in(PASSWORD)) == (True, False)
    assert post("password/reset", token=token, password="yet another phrase").status_code == 403
    assert AuditEntry.objects.filter(action="password_changed", actor_id=lawyer.id).count() == 1


@pytest.mark.parametrize(
    ("current", "new", "code"), [("guess", NEW, "wrong_password"), (PASSWORD, "a", "weak_password")]
)
def test_a_refused_change_keeps_the_password(lawyer, current, new, code):
    refused = post("password", cast.api(lawyer), current_password=current, new_password=new)
    assert (refused.status_code, refused.json()["code"]) == (400, code)
    assert signs_in(PASSWORD)


def test_a_reset_link_works_once_and_ends_every_sign_in(lawyer, administrator):
    client, token = cast.api(lawyer), account_links.issue_reset(administrator, lawyer)
    assert post("link", token=token, purpose="reset").json()["username"] == "lawyer"
    assert post("password/reset", token=token, password="password").json()["code"] == "weak_password"
    assert post("password/reset", token=token, password=NEW).status_code == 204
    assert post("password/reset", token=token, password="yet another phrase").json()["code"] == "link_invalid"
    assert client.get("/api/v1/auth/me").status_code == 401
    assert signs_in(NEW)


def test_an_expired_link_or_an_invitation_resets_nothing(lawyer):
    expired = account_links.issue_reset(None, lawyer)
    AccountLink.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    invitation = account_links.invite(actor=None, grants=[RoleGrant("legal")])
    assert post("link", token=invitation, purpose="invitation").json()["roles"] == ["legal"]
    for token in (expired, invitation):
        assert post("password/reset", token=token, password=NEW).status_code == 403


def test_only_an_administrator_issues_a_reset_link(lawyer, staff):
    with pytest.raises(Forbidden):
        account_links.issue_reset(staff, lawyer)


@pytest.fixture
def mail(settings, monkeypatch, lawyer):
    settings.EMAIL_CONFIGURED, queued = True, []
    monkeypatch.setattr(passwords, "queue_email", lambda **message: queued.append(message))
    Account.objects.filter(id=lawyer.id).update(email="lawyer@example.com")
    return queued


def test_a_forgotten_password_gets_the_same_reply_for_any_name(mail, colleague):
    names = ["LAWYER", "Lawyer@example.com", "colleague", "nobody"]
    replies = [post("password/forgot", name_or_email=name) for name in names]
    assert {(reply.status_code, reply.content) for reply in replies} == {(204, b"")}
    assert [message["to"] for message in mail] == ["lawyer@example.com"] * 2
    token = mail[0]["body"].split("/reset#")[1].split()[0]
    assert post("password/reset", token=token, password=NEW).status_code == 204


def test_requests_cannot_flood_a_mailbox(mail):
    statuses = [post("password/forgot", name_or_email="lawyer").status_code for _ in range(11)]
    assert (statuses, len(mail)) == ([204] * 10 + [429], 3)
    assert signs_in(PASSWORD)


def test_without_mail_the_reply_says_to_ask_staff(lawyer):
    assert post("password/forgot", name_or_email="lawyer").json()["code"] == "no_email"
    assert APIClient().get("/api/v1/server").json()["sends_email"] is False
