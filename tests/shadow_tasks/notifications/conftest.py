import pytest

from shadow_tasks.models import Account, Notice, NoticeLane
from shadow_tasks.notifications import deriving, destinations, sending
from tests.shadow_tasks.notifications.receivers import mail_server, web_server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def mailbox(settings, lawyer, colleague, outsider, machine, staff, administrator):
    """Mail is on, and everyone in the cast has an address."""
    for account in Account.objects.all():
        Account.objects.filter(id=account.id).update(email=f"{account.username}@example.com")
    with mail_server() as mailbox:
        settings.EMAIL_CONFIGURED, settings.EMAIL_BACKEND = True, "django.core.mail.backends.smtp.EmailBackend"
        settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", mailbox.port
        deriving.start_mail()
        yield mailbox


@pytest.fixture
def receiver():
    with web_server() as receiver:
        yield receiver


@pytest.fixture
def add_destination(administrator, receiver):
    def add(**fields):
        defaults = {"name": "Team", "channel": "webhook", "url": receiver.url}
        return destinations.save_destination(actor=administrator, **defaults | fields)

    return add


@pytest.fixture
def deliver(db):
    """What a server's chores do, on the test's own thread. By default every pause and back-off has run out."""

    def deliver(patiently=True):
        deriving.derive_notices()
        if patiently:
            NoticeLane.objects.all().delete()
            Notice.objects.update(due_at="2000-01-01T00:00Z")
        for lane in set(Notice.objects.values_list("lane", flat=True)):
            while sending.send_next(lane):
                pass

    return deliver
