"""Tasks that come by REST or by hand, with no engine behind them."""

from datetime import datetime

import orjson
from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts.accounts import ensure_role
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden, Invalid
from shadow_tasks.models import Account, Kind, Role, Round, Task
from shadow_tasks.models.base import new_id
from shadow_tasks.tasks import rounds
from shadow_tasks.text import is_blank, sha256


def create_task(
    *,
    actor: Account,
    title: str,
    role: str,
    description: str = "",
    project: str = "default",
    priority: int = 5,
    deadline: datetime | None = None,
    idempotency_key: str = "",
) -> tuple[Task, bool]:
    """The task, and whether this call made it."""
    if not (actor.can_create_tasks or actor.can_triage):
        raise Forbidden("This account may not create tasks.")
    limits.check_text(title, "The title")
    limits.check_text(description, "The description")
    title = " ".join(title.split())
    if is_blank(title) or len(title) > limits.TITLE_CHARACTERS:
        raise Invalid(f"A title needs 1 to {limits.TITLE_CHARACTERS} characters.")
    key = f"account:{actor.id}:{sha256(idempotency_key) if idempotency_key else new_id()}"
    request = sha256(orjson.dumps([title, role, description, project, priority, deadline]).decode())

    with writing():
        if task := rows.one(Task, key=key):
            if task.rounds.get(number=1).turn != request:
                raise Conflict("This Idempotency-Key was used for a different task.", "idempotency_key_reused")
            return task, False
        known_role = rows.one(Role, name=role) or (ensure_role(role) if actor.is_superuser else None)
        if known_role is None:
            raise Invalid(f"There is no role named {role!r}. An administrator can add it.", "unknown_role")
        task = Task(
            key=key,
            title=title,
            role=known_role,
            project=project,
            priority=priority,
            created_by=actor,
            kind=Kind.WORK.value,
            deadline=deadline or rounds.due_time(known_role, timezone.now()),
        )
        asked = Round(
            task=task,
            number=1,
            upstream_round=1,
            kind=task.kind,
            turn=request,
            description=description,
            brief=description,
        )
        rows.insert(task)
        rows.insert(asked)
        audit.record(Action.CREATED, actor, task, title_sha256=sha256(task.title), **rounds.digests(asked))
    return task, True
