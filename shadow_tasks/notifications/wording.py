"""Notices in words, for mail and chat. They name a task and link to it, and never quote a brief or an answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from shadow_tasks import links
from shadow_tasks.models import Notice, Task, Topic
from shadow_tasks.notifications.dropped_roles import DroppedRole, dropped_role
from shadow_tasks.signoffs.org_roles import consequence_of_drop

PRODUCT = "OpenOPC Shadow"
TITLE_CHARACTERS = 120
LISTED_IN_MAIL, LISTED_IN_CHAT = 20, 3
URGENT = (
    Topic.BYPASSED,
    Topic.WENT_AHEAD,
    Topic.ROLE_DROPPED,
    Topic.FAILED,
    Topic.ENGINE_OVERDUE,
    Topic.OVERDUE,
    Topic.UNSTAFFED,
)

# Each chat service has its own markup and its own escapes, but none acts on the full-width form of a sign. This
# matches every sign that can mention, link or format, with the colon of a URL and the slash of a bot's command.
ACTIVE_IN_CHAT = re.compile(r"[<>\[\]*`~@&|\\#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<!\S)/(?=\w)")
FULL_WIDTH = 0xFEE0


def for_mail(notices: Sequence[Notice]) -> tuple[str, str]:
    """A subject and a body."""
    subject, body = _digest(notices, _one_line, LISTED_IN_MAIL)
    return f"[{PRODUCT}] {subject}", body


def for_chat(notices: Sequence[Notice]) -> str:
    return _digest(notices, _inert_in_chat, LISTED_IN_CHAT)[1]


def _digest(notices: Sequence[Notice], plain: Callable[[str], str], listed: int) -> tuple[str, str]:
    by_topic: dict[Topic, dict[object, Task | DroppedRole]] = defaultdict(dict)
    parts: list[str] = []
    for notice in notices:
        if notice.task:
            by_topic[Topic(notice.topic)][notice.task.id] = notice.task
        elif notice.topic == Topic.ROLE_DROPPED:
            dropped = dropped_role(notice)
            by_topic[Topic.ROLE_DROPPED][dropped.org, dropped.role] = dropped
        elif not parts:
            parts.append(f"This is a test from {PRODUCT}.\n{links.public_url()}/")
    headings = []
    for topic in sorted(by_topic, key=lambda topic: topic not in URGENT):
        things = list(by_topic[topic].values())
        heading = str(topic.label) if len(things) == 1 else f"{topic.label} ({len(things)})"
        headings.append(heading)
        parts.append(f"{heading}\n" + "\n\n".join(_describe(one, plain) for one in things[:listed]))
        if len(things) > listed:
            parts.append(f"And {len(things) - listed} more: {links.public_url()}/")
    subject = ", ".join(headings)
    if len(headings) == 1 and len(things) == 1:
        subject += f": {plain(things[0].title if isinstance(things[0], Task) else things[0].role)}"
    return subject, "\n\n".join(parts)


def _describe(thing: Task | DroppedRole, plain: Callable[[str], str]) -> str:
    if isinstance(thing, Task):
        return _describe_task(thing, plain)
    return f"“{plain(thing.role)}” (in {plain(thing.org)}). {consequence_of_drop(thing.role)}\n{links.console_url()}"


def _describe_task(task: Task, plain: Callable[[str], str]) -> str:
    due = f", due {task.deadline:%Y-%m-%d %H:%M} UTC" if task.deadline else ""
    return f"“{plain(task.title)}” ({plain(task.role_id)} in {plain(task.project)}{due})\n{links.task_url(task.id)}"


def _one_line(text: str) -> str:
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    # A mail program would decode "=?" as the start of an encoded word.
    text = text.replace("=?", "= ?")
    return text if len(text) <= TITLE_CHARACTERS else f"{text[:TITLE_CHARACTERS]}…"


def _inert_in_chat(text: str) -> str:
    return ACTIVE_IN_CHAT.sub(lambda sign: chr(ord(sign[0]) + FULL_WIDTH), _one_line(text))
