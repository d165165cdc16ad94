"""Remembers which roles the org files give to people, so that staff hear when one is handed to an AI."""

from collections.abc import Mapping
from datetime import datetime

from django.utils import timezone

from shadow_tasks import audit, limits
from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict
from shadow_tasks.models import Account, OrgRole
from shadow_tasks.signoffs.gates import projects_signed_in


def note_roles(*, home: str, org: str, held: Mapping[str, bool], saved_at: datetime) -> None:
    """`held` says of each of its roles whether it is a shadow role. The file has said so since `saved_at`."""
    held = {name: is_held for name, is_held in held.items() if len(name) <= limits.NAME_CHARACTERS}
    known = {
        role.name: role.held_since is not None
        for role in rows.where(OrgRole, home=home, org=org)
        if role.name in held or not role.dropped_at
    }
    if known == held:
        return
    with writing():
        for name in sorted({*known, *held}):
            role, _ = OrgRole.objects.get_or_create(home=home, org=org, name=name)
            if held.get(name) and not role.held_since:
                rows.update(role, held_since=saved_at, dropped_at=None)
            elif role.held_since and not held.get(name):
                rows.update(role, held_since=None, dropped_at=timezone.now())
                audit.record(Action.ROLE_DROPPED, role=name, org=org)
            elif name not in held:  # A gate before a role that has gone would stop nothing, so it is not offered.
                role.delete()


def consequence_of_drop(role: str) -> str:
    """It names no project, because it is also sent to chats."""
    projects = projects_signed_in(role)
    if "" in projects:
        return "It is still held as a signer, so its work stays with its people."
    if projects:
        return "It is still held as a signer only in its gates' projects. Elsewhere, new runs give its work to an AI."
    return "It is not held as a signer, so new runs give its work to an AI."


def acknowledge_drop(*, actor: Account, org_role_id: int) -> OrgRole:
    """This releases nothing: a role that signs off, or signs for a gate, stays with its people."""
    access.require_staff(actor)
    with writing():
        role = OrgRole.objects.filter(id=org_role_id, dropped_at__isnull=False).first()
        if role is None:
            raise Conflict("That change has already been acknowledged, or undone.", "wrong_state")
        rows.update(role, dropped_at=None)
        audit.record(Action.ALARM_ACKNOWLEDGED, actor, role=role.name, org=role.org)
    return role
