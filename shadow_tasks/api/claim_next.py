"""A worker asking for work. This view looks once; `shadowproject.long_poll` does the waiting, and calls it again."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import orjson
from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from artifacts.uploads import MB
from shadow_tasks import limits
from shadow_tasks.accounts import nodes
from shadow_tasks.api import shapes
from shadow_tasks.api.base import Shape, StrictInput, View
from shadow_tasks.errors import Invalid
from shadow_tasks.models import Account, Kind, Task
from shadow_tasks.tasks import claims
from shadow_tasks.tasks.ancestors import ancestor_outputs
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.work import Wanted, worker_queues

# Under the minute after which proxies commonly drop a silent request.
LONGEST_WAIT_SECONDS = 50
MOST_ROLES = 100
LARGEST_REMEMBERED_BODY = 2048


class PollInput(StrictInput):
    roles = serializers.ListField(
        child=serializers.CharField(max_length=limits.NAME_CHARACTERS),
        max_length=MOST_ROLES,
        default=list,
        help_text="Empty means every role granted to the account.",
    )
    kinds = serializers.ListField(
        child=serializers.ChoiceField(Kind.values), min_length=1, max_length=len(Kind), default=[Kind.WORK.value]
    )
    wait = serializers.IntegerField(min_value=0, max_value=LONGEST_WAIT_SECONDS, default=0, help_text="In seconds.")
    machine = serializers.CharField(max_length=255, allow_blank=True, default="", help_text="Shown to staff.")
    provider = serializers.CharField(max_length=100, allow_blank=True, default="")
    model = serializers.CharField(max_length=255, allow_blank=True, default="")
    task_id = serializers.SlugField(max_length=36, required=False, help_text="With `round`: take this task or none.")
    round = serializers.IntegerField(min_value=1, required=False)


def _read_poll(data: Any) -> Mapping[str, Any]:
    """A worker sends the same body every time, so it is checked once."""
    with suppress(orjson.JSONEncodeError):  # It reads deeper nesting than it writes.
        if type(data) is dict and len(body := orjson.dumps(data)) <= LARGEST_REMEMBERED_BODY:
            return _read_remembered(body)
    return PollInput.read(data)


@lru_cache(maxsize=1024)
def _read_remembered(body: bytes) -> Mapping[str, Any]:
    return PollInput.read(orjson.loads(body))


@dataclass(slots=True)
class Attempt(Shape):
    claim_token: str
    lease_seconds: int
    max_upload_bytes: int
    task: shapes.TaskDetail
    ancestors: list[shapes.Ancestor]


class NothingYet(Response):
    def __init__(self, wanted: Wanted, seconds: float) -> None:
        super().__init__(status=204)
        self.wanted, self.seconds = wanted, seconds


class Claimed(Response):
    def __init__(self, account: Account, task: Task, token: str) -> None:
        outputs = ancestor_outputs(current_round(task)) if task.engine_home else []
        attempt = Attempt(
            claim_token=token,
            lease_seconds=settings.SHADOW_LEASE_SECONDS,
            max_upload_bytes=settings.SHADOW_MAX_TOTAL_UPLOAD_SIZE_MB * MB,
            task=shapes.task_detail(task, account),
            ancestors=shapes.ancestors(task, outputs),
        )
        super().__init__(attempt)
        self.account, self.task_id, self.token = account, task.id, token


class ClaimNext(View):
    @extend_schema(request=PollInput, responses={200: Attempt, 204: None})
    def post(self, request: Request) -> Response:
        """Take the most urgent task on a short lease, as a machine. Answers 204 if none comes within `wait`."""
        given = _read_poll(request.data)
        if ("task_id" in given) != ("round" in given):
            raise Invalid("Send task_id and round together, or neither.")
        wanted = Wanted(
            account_id=self.account.id,
            queues=worker_queues(self.account, given["roles"]),
            kinds=tuple(given["kinds"]),
            only=(given["task_id"], given["round"]) if "task_id" in given else None,
        )
        if machine := given["machine"]:
            nodes.note_sighting(self.account, machine=machine, provider=given["provider"], model=given["model"])
        taken = claims.claim_next(actor=self.account, wanted=wanted, node=machine)
        return Claimed(self.account, *taken) if taken else NothingYet(wanted, given["wait"])
