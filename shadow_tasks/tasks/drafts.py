"""Unsent work. It is private and decides nothing, so it leaves no audit entry."""

from datetime import datetime
from typing import Any

from django.utils import timezone

from shadow_tasks import limits
from shadow_tasks.accounts import access
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Account, Draft


def save_draft(
    *, actor: Account, task_id: str, text: str, delegations: list[dict[str, Any]], replaces: datetime | None
) -> Draft:
    """It needs no claim. `replaces` names the version being edited, so that a stale window overwrites nothing."""
    limits.check_text(text, "The draft")
    with writing():
        task = access.get_task(actor, task_id)
        draft = rows.one(Draft, task_id=task.id, account_id=actor.id)
        if draft is None:
            return Draft.objects.create(task=task, account=actor, text=text, delegations=delegations)
        if (draft.text, draft.delegations) != (text, delegations):
            if draft.updated_at != replaces:
                raise Conflict("The draft was changed in another window.", "draft_changed")
            rows.update(draft, text=text, delegations=delegations, updated_at=timezone.now())
    return draft
