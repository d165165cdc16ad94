"""The triage page: what needs attention, how deep the queues are, and what is running."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.utils import timezone

from shadow_tasks.admin import display, presence
from shadow_tasks.admin.notices import UNDELIVERED, Notices
from shadow_tasks.admin.operations import page
from shadow_tasks.admin.org_roles import DROPPED, OrgRoles
from shadow_tasks.admin.tasks import Tasks
from shadow_tasks.models import Notice, OrgRole, Status
from shadow_tasks.signoffs.org_roles import consequence_of_drop
from shadow_tasks.tasks import triage

EXAMPLES = 5
BARS = 12
PROCESSES = 8
STACKED = (Status.PENDING, Status.REWORK_REQUESTED, Status.CLAIMED, Status.IN_REVIEW, Status.FAILED)


def triage_page(request: HttpRequest) -> TemplateResponse:
    queues, concerns, notices = triage.queues(), [_concern(concern) for concern in triage.CONCERNS], _notices()
    dropped = _dropped_roles()
    return page(
        request,
        "triage",
        "Triage",
        concerns=concerns,
        notices=notices,
        dropped=dropped,
        all_clear=not any(one["count"] for one in [*concerns, notices, dropped]),
        legend=[display.STATUSES[status] for status in STACKED],
        depths=_depths(queues[:BARS]),
        waits=_waits(sorted(queues, key=lambda queue: queue.oldest)[:BARS]),
        roles_left_out=max(len(queues) - BARS, 0),
        engines=presence.engines().order_by("-last_seen_at")[:PROCESSES],
        workers=presence.with_current_tasks(presence.workers().order_by("-last_seen_at")[:PROCESSES]),
    )


def _concern(concern: triage.Concern) -> dict[str, Any]:
    found = concern.tasks()
    count = triage.count_up_to_limit(found)
    if concern.queues:
        found = triage.cut_to_first(EXAMPLES, found, concern.queues(), newest=False)
    tasks = found.order_by(concern.since)[:EXAMPLES]
    return {
        "about": concern,
        "count": count,
        "cut_short": count == triage.MOST_COUNTED,
        "url": Tasks.list_url(attention=concern.name),
        "tasks": [(task, getattr(task, concern.since)) for task in tasks],
    }


def _notices() -> dict[str, Any]:
    undelivered = Notice.objects.filter(UNDELIVERED)
    count = triage.count_up_to_limit(undelivered)
    return {
        "count": count,
        "cut_short": count == triage.MOST_COUNTED,
        "url": Notices.list_url(state="undelivered"),
        "latest": undelivered.select_related("account", "destination").order_by("-id")[:EXAMPLES],
        "buttons": Notices.operations,
    }


def _dropped_roles() -> dict[str, Any]:
    roles = OrgRole.objects.filter(DROPPED).order_by("dropped_at", "id")
    return {
        "count": roles.count(),
        "url": OrgRoles.list_url(state="dropped"),
        "roles": [(role, consequence_of_drop(role.name)) for role in roles[:EXAMPLES]],
        "buttons": OrgRoles.operations,
    }


def _depths(queues: list[triage.Queue]) -> list[dict[str, Any]]:
    return [
        {
            "role": queue.role,
            "url": Tasks.list_url(role=queue.role),
            "value": f"{queue.depth:,}",
            "parts": [
                (*display.STATUSES[status], queue.tasks[status], 100 * queue.tasks[status] / queues[0].depth)
                for status in STACKED
                if queue.tasks[status]
            ],
        }
        for queue in queues
    ]


def _waits(queues: list[triage.Queue]) -> list[dict[str, Any]]:
    now = timezone.now()
    longest = max([now - queue.oldest for queue in queues] + [timedelta(seconds=1)])
    bars = []
    for queue in queues:
        waited = display.duration(now - queue.oldest)
        parts = [("Longest wait", "accent", waited, 100 * ((now - queue.oldest) / longest))]
        bars.append({"role": queue.role, "url": Tasks.list_url(role=queue.role), "value": waited, "parts": parts})
    return bars
