import pytest
from rest_framework.test import APIClient

from shadow_tasks.models import Account
from tests.support.install import PASSWORD

LOGIN = {"username": "lawyer", "password": PASSWORD, "cookie": True}


def post(client, route, body=None, **headers):
    return client.post(f"/api/v1/auth/{route}", body or {}, format="json", headers=headers)


def test_the_refresh_token_is_only_in_a_cookie_that_scripts_cannot_read(lawyer):
    client = APIClient()
    login = post(client, "login", LOGIN)
    [cookie] = login.cookies.values()
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "Strict", "/api/v1/auth")
    assert not cookie["secure"]
    for response in (login, post(client, "refresh")):
        assert (response.status_code, response.json()["refresh_token"]) == (200, None)
        assert cookie.value not in response.content.decode()


def test_the_cookie_is_secure_behind_a_proxy_that_ends_tls(lawyer):
    [cookie] = post(APIClient(), "login", LOGIN, Origin="https://shadow.example").cookies.values()
    assert cookie["secure"]


def test_two_installs_on_one_host_keep_separate_cookies(lawyer, settings):
    first = set(post(APIClient(), "login", LOGIN).cookies)
    settings.SECRET_KEY = "the secret of another install on this host"
    assert first.isdisjoint(post(APIClient(), "login", LOGIN).cookies)


def test_a_form_can_neither_set_nor_use_the_cookie(lawyer):
    client = APIClient()
    assert client.post("/api/v1/auth/login", LOGIN).status_code == 400
    post(client, "login", LOGIN)
    assert client.post("/api/v1/auth/refresh", {"a": "form"}).status_code == 400


def test_logout_removes_the_cookie_and_voids_any_copy(lawyer):
    client = APIClient()
    login = post(client, "login", LOGIN)
    [copy] = [cookie.value for cookie in login.cookies.values()]
    logout = post(client, "logout", Authorization=f"Bearer {login.json()['access_token']}")
    assert [cookie.value for cookie in logout.cookies.values()] == [""]
    assert post(client, "refresh", {"refresh_token": copy}).status_code == 401


@pytest.mark.parametrize("end", [lambda found: found.update(is_active=False), lambda found: found.delete()])
def test_a_deactivated_or_deleted_account_cannot_refresh(lawyer, end):
    client = APIClient()
    post(client, "login", LOGIN)
    end(Account.objects.filter(id=lawyer.id))
    assert post(client, "refresh").status_code == 401
