"""Small pieces of HTML that lists and pages share."""

from datetime import MAXYEAR, MINYEAR, datetime, timedelta

from django.utils import timezone
from django.utils.html import format_html

from shadow_tasks.models import Ending, Outcome, Status, Task
from shadow_tasks.tasks.transitions import UNANSWERED

STATUSES: dict[str, tuple[str, str]] = {
    Status.PENDING: ("Waiting", "plain"),
    Status.CLAIMED: ("Claimed", "busy"),
    Status.IN_REVIEW: ("In review", "info"),
    Status.REWORK_REQUESTED: ("Rework", "warn"),
    Status.FAILED: ("Failed", "bad"),
    Status.SUBMITTED: ("Submitted", "busy"),
    Status.RESUMED: ("Taken by the engine", "good"),
    Status.COMPLETED: ("Completed", "good"),
    Status.CANCELLED: ("Cancelled", "plain"),
}
ENDINGS: dict[str, tuple[str, str]] = {
    Ending.WITHDRAWN: ("Withdrawn", "plain"),
    Ending.WAIVED: ("Waived", "warn"),
    Ending.BYPASSED: ("No submission", "bad"),
}
DECISIONS: dict[str, tuple[str, str]] = {
    Outcome.APPROVE: ("Approved", "good"),
    Outcome.REQUEST_CHANGES: ("Changes requested", "warn"),
    Outcome.REJECT: ("Rejected", "bad"),
}


def badge(label: object, tone: str = "plain") -> str:
    return format_html('<span class="badge {}">{}</span>', tone, label)


def status_badge(task: Task) -> str:
    return badge(*(ENDINGS.get(task.ending) or STATUSES[task.status]))


def online_badge(online: bool) -> str:
    return badge("Online", "good") if online else badge("Offline")


def duration(length: timedelta) -> str:
    seconds = int(abs(length.total_seconds()))
    for unit, size, least in (("days", 86400, 2), ("h", 3600, 2), ("min", 60, 1)):
        if seconds >= least * size:
            return f"{round(seconds / size)} {unit}"
    return f"{seconds} s"


def has_local_time(moment: datetime) -> bool:
    """Other systems write "never" as the calendar's first or last day, which a change of zone would overflow."""
    return MINYEAR < moment.year < MAXYEAR


def exact(moment: datetime) -> str:
    return (timezone.localtime(moment) if has_local_time(moment) else moment).strftime("%Y-%m-%d %H:%M:%S %Z")


def relative(moment: datetime | None) -> str | None:
    if moment is None:
        return None
    ahead = moment - timezone.now()
    words = f"in {duration(ahead)}" if ahead > timedelta() else f"{duration(ahead)} ago"
    if timedelta(seconds=-5) < ahead <= timedelta():
        words = "just now"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact(moment), words)


def due(task: Task) -> str | None:
    if task.deadline is None or task.status not in UNANSWERED:
        return None
    if task.deadline < timezone.now():
        return format_html('<span class="late">{}</span>', relative(task.deadline))
    return relative(task.deadline)
