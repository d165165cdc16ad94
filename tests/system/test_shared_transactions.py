"""Small writes that share a transaction must not share their faults."""

import pytest
from django.db import OperationalError, connection
from django.http import HttpResponse

from shadow_tasks.api.exceptions import plain_response
from shadow_tasks.errors import Refused
from shadow_tasks.models import Task
from shadow_tasks.tasks import claims
from shadowproject.server.handlers import respond_together
from tests.support.cast import parked

pytestmark = pytest.mark.usefixtures("committed_db")


def claiming(account, task):
    def call():
        try:
            claims.claim(actor=account, task_id=task.id)
        except Refused as refusal:
            return plain_response(refusal)
        return HttpResponse()

    return call


@pytest.mark.parametrize("crash", [lambda: HttpResponse(status=500), lambda: 1 / 0])
def test_a_refusal_or_a_crash_spoils_no_neighbour(lawyer, colleague, crash):
    one, two = parked(), parked()
    calls = [
        claiming(lawyer, one),
        claiming(colleague, one),
        crash,
        claiming(colleague, two),
    ]
    assert [response.status_code for response in respond_together(calls)] == [200, 409, 500, 200]
    assert dict(Task.objects.values_list("id", "holder")) == {one.id: lawyer.id, two.id: colleague.id}


def test_nobody_hears_of_success_if_the_commit_fails(lawyer, monkeypatch):
    calls = [claiming(lawyer, parked()), claiming(lawyer, parked())]

    def full():
        raise OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(connection, "commit", full)
        responses = respond_together(calls)
    assert [(response.status_code, b"disk is full" in response.content) for response in responses] == [(503, True)] * 2
    assert not Task.objects.filter(status="claimed").exists()
