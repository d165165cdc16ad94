"""A run as both sides have it at one moment: the engine's plan, and the shadow database's gates and tasks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

from opc_bridge.contract import BRIDGE_VOICE, EngineRecords, EngineRef, RunPlan, WorkItem
from opc_bridge.tasks import workspace
from shadow_tasks.signoffs.check import Situation
from shadow_tasks.signoffs.gates import Policy, policy_in
from shadow_tasks.signoffs.plan import ENDED, Plan, Stage
from shadow_tasks.signoffs.runs import RunTask, tasks_of_run
from shadow_tasks.signoffs.statement import statement
from shadow_tasks.text import sha256, storable


@dataclass(frozen=True)
class RunView:
    records: EngineRecords
    ref: EngineRef  # Of the item that it was read for.
    stored: RunPlan
    policy: Policy
    tasks: dict[str, RunTask]
    situation: Situation[WorkItem]

    @property
    def plan(self) -> Plan[WorkItem]:
        return self.situation.plan

    @property
    def item(self) -> WorkItem:
        return self.plan.items[self.ref.item_id]

    @cached_property
    def waiting_roles(self) -> frozenset[str]:
        """Those with a gate before them, or with work that an open or refused answer holds back."""
        standings = self.situation.standings.values()
        held_back = (self.plan.items.get(one) for each in standings if not each.allows for one in each.holds_back)
        waiting = (one for one in held_back if one and one.stage != Stage.APPROVED and not one.delivers)
        return self.policy.gated_roles | {one.role for one in waiting}

    def is_outdated(self, key: str) -> bool:
        entry = self.tasks.get(key)
        if entry is None:
            return False
        item, standing = self.plan.items.get(entry.task.opc_work_item_id), entry.standing
        if item and not item.has_draft:  # A delivery that has been made is no longer a draft, and has not changed.
            versions = {one: version for one, version in standing.shown.versions.items() if one != item.id}
            standing = replace(standing, shown=replace(standing.shown, versions=versions))
        return self.situation.is_outdated(standing, item)

    def statement(self) -> str:
        return statement(self.tasks.values(), set(filter(self.is_outdated, self.tasks)))


def read_run(records: EngineRecords, ref: EngineRef, draft: tuple[str, str] | None = None) -> RunView:
    """`draft` is the text and the id of a result of this item that the engine has not stored yet."""
    stored, tasks = records.plan_of(ref), tasks_of_run(ref.run_id)
    items = dict(stored.items)
    for key in tasks.keys() & items.keys():
        if not items[key].is_shadow:  # An engine without the bridge did it, and an alarm was raised.
            items[key] = replace(items[key], is_shadow=True)
    if draft:
        items[ref.item_id] = items[ref.item_id].with_draft(*draft)
    policy = policy_in({stored.project, *(entry.task.project for entry in tasks.values())})
    # These roles get no turns for their mail, so it comes with their work. At a gate it is part of what is signed.
    skipped = {one.role for one in items.values() if one.reads_mail and one.output.startswith(BRIDGE_VOICE)}
    for one in list(items.values()):
        due_mail = one.role in policy.gated_roles or (one.role in skipped and one.id == ref.item_id)
        if due_mail and one.stage not in ENDED and not (one.is_shadow or one.has_draft):
            mail = "\n\n".join(letter.text for letter in records.letters_for(replace(ref, role=one.role)))
            items[one.id] = replace(one, mail=mail, assignment_digest=sha256(one.assignment_digest + storable(mail)))
    standings = {key: entry.standing for key, entry in tasks.items()}
    situation = Situation(Plan(items), policy.gates, standings, cache(partial(workspace.digest_of, stored.workspace)))
    return RunView(records, ref, stored, policy, tasks, situation)
