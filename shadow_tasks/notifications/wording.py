"""Notices in words, for mail and chat. They name a task and link to it, and never quote a brief or an answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from shadow_tasks import links
from shadow_tasks.models import Notice, Task, Topic

PRODUCT = "OpenOPC Shadow"
TITLE_CHARACTERS = 120
LISTED_IN_MAIL, LISTED_IN_CHAT = 20, 3
URGENT = (Topic.BYPASSED, Topic.FAILED, Topic.ENGINE_OVERDUE, Topic.OVERDUE, Topic.UNSTAFFED)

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
    by_topic: dict[Topic, dict[str, Task]] = defaultdict(dict)
    parts: list[str] = []
    for notice in notices:
        if notice.task:
            by_topic[Topic(notice.topic)][notice.task.id] = notice.task
        elif not parts:
            parts.append(f"This is a test from {PRODUCT}.\n{links.public_url()}/")
    headings = []
    for topic in sorted(by_topic, key=lambda topic: topic not in URGENT):
        tasks = list(by_topic[topic].values())
        heading = str(topic.label) if len(tasks) == 1 else f"{topic.label} ({len(tasks)})"
        headings.append(heading)
        parts.append(f"{heading}\n" + "\n\n".join(_describe(task, plain) for task in tasks[:listed]))
        if len(tasks) > listed:
            parts.append(f"And {len(tasks) - listed} more: {links.public_url()}/")
    subject = ", ".join(headings)
    if len(headings) == 1 and len(tasks) == 1:
        subject += f": {plain(tasks[0].title)}"
    return subject, "\n\n".join(parts)


def _describe(task: Task, plain: Callable[[str], str]) -> str:
    due = f", due {task.deadline:%Y-%m-%d %H:%M} UTC" if task.deadline else ""
    return f"“{plain(task.title)}” ({plain(task.role_id)} in {plain(task.project)}{due})\n{links.task_url(task.id)}"


def _one_line(text: str) -> str:
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    # A mail program would decode "=?" as the start of an encoded word.
    text = text.replace("=?", "= ?")
    return text if len(text) <= TITLE_CHARACTERS else f"{text[:TITLE_CHARACTERS]}…"


def _inert_in_chat(text: str) -> str:
    return ACTIVE_IN_CHAT.sub(lambda sign: chr(ord(sign[0]) + FULL_WIDTH), _one_line(text))
