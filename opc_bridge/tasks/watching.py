"""Notices what was done where the bridge could not stop it. The server does this too, since it may be alone."""

from collections.abc import Sequence

from opc_bridge.contract import BypassedItem, EngineRecords, Guarded
from opc_bridge.tasks.outbox import BYPASSED, UNSETTLED
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Ending, Gate, OrgRole, Task
from shadow_tasks.signoffs import org_roles
from shadow_tasks.signoffs.terms import gate_key
from shadow_tasks.tasks import engine as actions
from shadow_tasks.tasks.parking import WorkRequest, park

PAST_GATE = (
    "OpenOPC did this work without the sign-off that a gate requires. "
    "Was the engine started without OpenOPC Shadow, or with another shadow database?"
)


def watch_unless_hosted(records: EngineRecords) -> None:
    note_roles(records)
    if records.home not in actions.homes_in_use() and (_guarded(records.home) or Task.objects.exists()):
        raise_alarms(records, records.survey().bypassed)


def note_roles(records: EngineRecords) -> None:
    for one in records.orgs():
        org_roles.note_roles(home=records.home, org=one.org, held=one.held, saved_at=one.saved_at)


def raise_alarms(records: EngineRecords, bypassed: Sequence[BypassedItem]) -> None:
    for item in (*bypassed, *records.unchecked(_guarded(records.home))):
        _alarm_about(item, records.home)


def _guarded(home: str) -> list[Guarded]:
    held = [Guarded(one.name, one.held_since, one.org) for one in rows.where(OrgRole, home=home) if one.held_since]
    gates = [Guarded(one.before, one.created_at, project=one.project, gate=one.id) for one in rows.fetch(Gate, "")]
    return held + gates


def _alarm_about(item: BypassedItem, engine_home: str) -> None:
    """The item may have no open task: it had not parked yet, or it went back for rework."""
    gate = rows.one(Gate, id=item.gate) if item.gate else None
    if item.gate and gate is None:
        return
    key, role, reason = (
        (gate_key(item.id, gate.id), gate.signer_id, PAST_GATE) if gate else (item.id, item.role, BYPASSED)
    )
    if rows.one(Task, key=key, ending=Ending.BYPASSED.value):
        return
    turn = f"bypassed in attempt {item.attempt}"
    request = WorkRequest(
        key,
        turn,
        item.title,
        role,
        engine_home,
        reason,
        project=item.project,
        run_id=item.run_id,
        opc_work_item_id=item.id,
    )
    with writing():
        task = rows.one(Task, key=key)
        if task is None or not (task.ending == Ending.BYPASSED or Task.objects.filter(UNSETTLED, id=task.id).exists()):
            [task] = park([request])
        actions.raise_alarm(task_id=task.id, reason=reason)
