"""The console, driven through its forms."""

from html import unescape

import orjson
from django.test import Client

from shadow_tasks.admin.base import list_url_of
from shadow_tasks.models import AuditEntry
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.work import Wanted, worker_queues


class Console(Client):
    def __init__(self, account, **options):
        super().__init__(**options)
        self.force_login(account)

    def read(self, url, **query):
        response = self.get(url, query)
        assert response.status_code == 200, words(response)
        return words(response)

    def ask(self, action, *records, **values):
        """Choose an action for some rows. The reply is its confirmation page."""
        chosen = {"action": action, "_selected_action": [record.pk for record in records]}
        return self.post(list_url_of(records[0]), chosen | values, follow=True)

    def do(self, action, *records, **values):
        """Confirm an action. The records are read again."""
        response = self.ask(action, *records, confirmed="1", **values)
        for record in records:
            if type(record).objects.filter(pk=record.pk).exists():
                record.refresh_from_db()
        return response

    def add(self, model, **values):
        return self.post(f"{list_url_of(model)}add/", values, follow=True)


def words(response):
    return unescape(response.content.decode())


def next_for_worker(account):
    """The task that this account's worker is given for the legal role."""
    wanted = Wanted(account.id, worker_queues(account, ["legal"]), ("work",))
    return claims.claim_next(actor=account, wanted=wanted)[0]


def last_entry(action):
    """The newest audit entry of this kind: its actor's id, and its details."""
    entry = AuditEntry.objects.filter(action=action).latest("id")
    return entry.actor_id, orjson.loads(entry.details)
