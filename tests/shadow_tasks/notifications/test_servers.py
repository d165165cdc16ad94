"""Real server processes, with the parks made by yet another."""

import ssl
from datetime import datetime, timedelta, timezone
from functools import partial
from ipaddress import ip_address

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.shadow_tasks.notifications.receivers import mail_server, web_server
from tests.support.install import wait_for

CAST = """
from shadow_tasks.notifications.destinations import save_destination
from tests.support import cast
admin = cast.account("admin", admin=True)
cast.account("lawyer", "legal", email="lawyer@example.com")
"""
WEBHOOK = "save_destination(actor=admin, name='Hook', channel='webhook', url={!r})\n"
PARK = "from tests.support import cast\nfor _ in range({}): cast.parked()"


def states(install):
    return [state for (state,) in install.sql("SELECT DISTINCT state FROM shadow_tasks_notice")]


def test_two_servers_send_each_notice_once_even_for_parks_made_while_both_were_down(install, receiver):
    install.python(CAST + WEBHOOK.format(receiver.url) + PARK.format(30))
    install.serve()
    install.serve()
    install.python(PARK.format(70))
    wait_for(lambda: len(receiver.requests) >= 100 and states(install) == ["sent"])
    assert len({request.json["data"]["id"] for request in receiver.requests}) == len(receiver.requests) == 100


def test_hung_receivers_hold_up_neither_work_nor_other_notices(install, receiver):
    with mail_server() as mailbox, web_server() as hung:
        mailbox.hung = True
        hung.answering.clear()
        install.env["SHADOW_EMAIL_URL"] = f"smtp://127.0.0.1:{mailbox.port}"
        install.python(CAST + WEBHOOK.format(hung.url) + WEBHOOK.format(receiver.url))
        install.serve()
        api = install.client("admin")
        api.post("/tasks", json={"title": "First", "assigned_role": "legal"}).raise_for_status()
        wait_for(lambda: hung.requests and mailbox.connections)

        task = api.post("/tasks", json={"title": "Second", "assigned_role": "legal"}).json()
        api.post(f"/tasks/{task['id']}/claim").raise_for_status()
        api.post(f"/tasks/{task['id']}/submit", json={"deliverable_text": "Done."}).raise_for_status()
        wait_for(lambda: len(receiver.requests) == 3)
        assert install.sql("SELECT error FROM shadow_tasks_notice WHERE error <> ''") == [], "both still hang"
        install.python(PARK.format(1))
        wait_for(lambda: len(receiver.requests) == 4)

        mailbox.hung = False
        hung.answering.set()
        wait_for(lambda: mailbox.messages and len({one.headers["webhook-id"] for one in hung.requests}) == 4)


def test_a_server_killed_while_sending_loses_nothing(install, receiver):
    receiver.answering.clear()
    install.python(CAST + WEBHOOK.format(receiver.url) + PARK.format(1))
    install.serve()
    wait_for(lambda: receiver.requests)
    install.server.kill()
    install.server.wait()
    assert states(install) == ["waiting"]

    receiver.answering.set()
    install.sql("UPDATE shadow_tasks_noticelane SET closed_until = '2000-01-01 00:00:00'")  # The lease runs out.
    install.serve()
    wait_for(lambda: states(install) == ["sent"])
    first, second = receiver.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_a_server_that_is_stopped_leaves_no_lane_closed(install, receiver):
    install.python(CAST + WEBHOOK.format(receiver.url) + PARK.format(100))
    install.serve()
    wait_for(lambda: receiver.requests, every=0.001)
    install.server.terminate()
    install.server.wait()
    install.serve()
    wait_for(lambda: states(install) == ["sent"])
    assert len(receiver.requests) == 100


def certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "loopback")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return path


@pytest.mark.filterwarnings("ignore:.*(login_data|Requiring AUTH)")
@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
def test_the_documented_mail_urls(install, tmp_path, scheme):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate(tmp_path / "loopback.pem"))

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=(given.login, given.password) == (b"me@example.com", b"p@ss/w+rd"), handled=False)

    starttls = {"tls_context": context, "require_starttls": True}
    security = starttls if scheme == "smtp+tls" else {"ssl_context": context, "auth_require_tls": False}
    with mail_server(authenticator=authenticator, auth_required=True, **security) as mailbox:
        install.env |= {
            "SHADOW_EMAIL_URL": f"{scheme}://me%40example.com:p%40ss%2Fw+rd@127.0.0.1:{mailbox.port}",
            "SHADOW_EMAIL_FROM": "Shadow <shadow@example.com>",
            "SSL_CERT_FILE": str(tmp_path / "loopback.pem"),
        }
        install.serve()
        install.python(CAST + PARK.format(1))
        [message] = wait_for(lambda: mailbox.messages)
    assert message.headers["From"] == "Shadow <shadow@example.com>"
    assert f"{install.url}/tasks/" in message.text


def test_a_running_server_escalates_work_that_arrives_after_it_started(install):
    install.adduser("boss", "--admin")
    install.serve()
    client = install.client("boss")
    task = {"title": "Refund?", "assigned_role": "legal", "deadline": "2000-01-01T00:00Z"}
    for _ in range(2):  # The first may be found by the reading at the start.
        task_id = client.post("/tasks", json=task).json()["id"]
        escalated = "SELECT 1 FROM shadow_tasks_auditentry WHERE action = 'escalated' AND task_id = ?"
        assert len(wait_for(partial(install.sql, escalated, task_id))) == 1
