import time

import jwt
import pytest
from rest_framework.test import APIClient

from shadow_tasks.accounts import account_links, sessions, tokens
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.models import Account, ApiToken, SignIn
from tests.support.install import PASSWORD

pytestmark = pytest.mark.django_db


def post(path, token=None, **body):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return APIClient().post(f"/api/v1/auth/{path}", body, format="json", headers=headers)


def me(token):
    return APIClient().get("/api/v1/auth/me", headers={"Authorization": f"Bearer {token}"})


def test_login_refresh_and_logout(lawyer):
    session = post("login", username="Lawyer ", password=PASSWORD).json()
    assert session["contractor"]["roles"] == ["legal"]
    renewed = post("refresh", refresh_token=session["refresh_token"]).json()["access_token"]
    assert me(renewed).json()["id"] == lawyer.id
    assert post("logout", renewed).status_code == 204
    assert me(session["access_token"]).status_code == 401
    assert post("refresh", refresh_token=session["refresh_token"]).status_code == 401


def test_only_a_live_access_token_of_ours_is_taken(lawyer, settings, monkeypatch):
    session = post("login", username="lawyer", password=PASSWORD).json()
    claims = {"token_type": "access", "sub": lawyer.id, "sid": SignIn.objects.get().id}
    refused = [
        session["refresh_token"],
        jwt.encode(claims, settings.SECRET_KEY),
        jwt.encode(claims | {"exp": time.time() + 60}, "another secret of some other install"),
        tokens.sign("access", lawyer.id, claims["sid"], time.time() - 1),
        "nonsense",
        "shw_nonsense",
    ]
    for token in refused:
        assert (me(token).status_code, me(token)["WWW-Authenticate"]) == (401, "Bearer")
    assert me(session["access_token"]).status_code == 200
    later = time.time() + session["expires_in"] + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert me(session["access_token"]).json()["code"] == "token_expired"


def test_an_api_token_is_stored_hashed_and_can_be_revoked(machine):
    secret = sessions.issue_api_token(actor=None, account=machine)
    assert me(secret).json()["kind"] == "machine"
    assert secret not in str(list(ApiToken.objects.values()))
    sessions.revoke_api_token(actor=None, token=ApiToken.objects.get())
    assert me(secret).status_code == 401


def test_a_wrong_password_an_unknown_name_and_an_inactive_account_look_alike(lawyer, colleague):
    Account.objects.filter(id=colleague.id).update(is_active=False)
    tries = [("lawyer", "wrong"), ("nobody", PASSWORD), ("colleague", PASSWORD)]
    answers = [post("login", username=name, password=password) for name, password in tries]
    assert {(answer.status_code, answer.json()["code"]) for answer in answers} == {(401, "bad_credentials")}


def test_guessing_is_throttled_in_the_api_and_the_admin_alike(administrator, client):
    for _ in range(sessions.FAILURES_PER_NAME // 2):
        post("login", username="administrator", password="guess")
        client.post("/admin/login/", {"username": "Administrator", "password": "guess"})
    right = {"username": "administrator", "password": PASSWORD}
    assert post("login", **right).status_code == 429
    assert b"Too many failed sign-ins" in client.post("/admin/login/", right).content
    assert client.post("/admin/login/", right, REMOTE_ADDR="127.0.0.2").status_code == 302


def test_registering_takes_an_invitation_once():
    newcomer = {"username": "新人", "password": "一个很长的口令" * 10}
    assert post("register", **newcomer).status_code == 403
    invitation = account_links.invite(actor=None, grants=[RoleGrant("legal")])
    assert post("register", invitation=invitation, username="x", password="short").json()["code"] == "weak_password"
    made = post("register", invitation=invitation, **newcomer, roles=["admin"], is_admin=True).json()
    assert (made["roles"], made["is_admin"]) == (["legal"], False)
    assert post("login", **newcomer).status_code == 200
    assert post("register", invitation=invitation, username="second", password=PASSWORD).status_code == 403
