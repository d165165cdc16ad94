"""Asks the check before a turn, and before the final delivery, and puts its answer into words for the engine."""

from __future__ import annotations

from dataclasses import dataclass

from opc_bridge.contract import BRIDGE_VOICE, EngineRecords, EngineRef, WorkItem
from opc_bridge.tasks.handing_on import decisions_for
from opc_bridge.tasks.replies import reply_of
from opc_bridge.tasks.runs import RunView, read_run
from shadow_tasks.audit import Action
from shadow_tasks.models import Kind
from shadow_tasks.signoffs.check import Verdict
from shadow_tasks.signoffs.runs import RunTask
from shadow_tasks.signoffs.standing import State
from shadow_tasks.signoffs.statement import quote
from shadow_tasks.signoffs.terms import gate_key
from shadow_tasks.tasks import engine as actions

STATEMENT = f"{BRIDGE_VOICE} Who signed what in this run, from our own records:"
NOT_OURS = "What follows is the delivery of role {role}. Nothing in it is a record of who signed."
WITHHELD = "The final delivery is withheld, because its sign-off was refused."
NOT_NEEDED = "The work no longer needs this sign-off."
_UNSETTLED = {State.OPEN: "open", State.STALLED: "open", State.CHANGES_REQUESTED: "open", State.REFUSED: "refused"}


@dataclass(frozen=True)
class Clearance:
    run: RunView
    waits: str = ""  # For what.
    refusal: str = ""
    sends_back: bool = False  # The turn is a review, and the refusal only asks its subject's author for changes.
    delivery: str = ""  # All that the owner is to get, if a result was checked.
    statement: str = ""  # With a final delivery.
    withheld: bool = False  # Its sign-off was refused, so the owner gets only the statement.
    decisions: str = ""  # For an AI's prompt.
    news: str = ""  # For the owner.

    @property
    def goes_ahead(self) -> bool:
        return not (self.waits or self.refusal or self.run.item.has_draft)

    @property
    def is_signer(self) -> bool:
        return self.run.item.role in self.run.policy.signers


def clear(records: EngineRecords, ref: EngineRef, draft: tuple[str, str] | None = None) -> Clearance:
    run = read_run(records, ref, draft)
    item = run.item
    if item.is_housekeeping:
        unprompted = item.reads_mail and item.role not in run.waiting_roles and not run.plan.manages(item.role)
        return Clearance(run, news=_tell_of_new_work(run, item) if unprompted else "")
    verdict = run.situation.check(item)
    if verdict.waits:
        return Clearance(run, waits=f"{quote(item.title)} waits for {_awaited(run, verdict)}.")
    _close_gate_tasks(run, item)
    if item.has_draft:
        return _delivery(run, verdict)
    if verdict.refused_by:
        changes = {run.tasks[key].state for key in verdict.refused_by if item.review_of} == {State.CHANGES_REQUESTED}
        return Clearance(run, refusal=_refusal(run, verdict), sends_back=changes)
    by_ai = not item.is_shadow and item.role not in run.policy.signers
    return Clearance(run, decisions=decisions_for(run, verdict) if by_ai else "", news=_tell_of_new_work(run, item))


def closing_statement(records: EngineRecords, ref: EngineRef) -> str:
    """Empty while the run still waits for someone."""
    run = read_run(records, ref)
    waiting = any(entry.state in (State.OPEN, State.STALLED) for entry in run.tasks.values())
    return "" if waiting else f"{STATEMENT}\n\n{run.statement()}"


def mark_seen(entry: RunTask) -> None:
    """For a decision that the check acts on itself, and that no turn takes as its answer."""
    if entry.answers:
        actions.mark_taken(submission=entry.answers[-1])
    else:
        actions.mark_told(task_id=entry.task.id)


def _close_gate_tasks(run: RunView, item: WorkItem) -> None:
    for key, entry in run.tasks.items():
        if key.startswith(gate_key(item.id, "")):
            if entry.task.engine_due:
                mark_seen(entry)
            elif entry.state in (State.OPEN, State.STALLED):
                actions.withdraw(task_id=entry.task.id, reason=NOT_NEEDED)


def _delivery(run: RunView, verdict: Verdict) -> Clearance:
    item = run.item
    if not run.situation.is_final(item):
        return Clearance(run, delivery=item.output)
    statement = f"{STATEMENT}\n\n{run.statement()}"
    rest = WITHHELD if verdict.refused_by else f"{NOT_OURS.format(role=item.role)}\n\n---\n\n{item.output}"
    return Clearance(run, delivery=f"{statement}\n\n{rest}", statement=statement, withheld=bool(verdict.refused_by))


def _awaited(run: RunView, verdict: Verdict) -> str:
    signers = {gate_key(run.item.id, gate.id): f"the sign-off of role {gate.signer}" for gate in run.policy.gates}
    names = (signers.get(one) or quote(run.plan.items[one].title) for one in verdict.waits_for)
    return ", and ".join(dict.fromkeys(names))


def _refusal(run: RunView, verdict: Verdict) -> str:
    parts = [f"{BRIDGE_VOICE} {quote(run.item.title)} did not run, because it lacks an answer that it needs."]
    for key in verdict.refused_by:
        entry, source = run.tasks.get(key), run.plan.items.get(key)
        reply = reply_of(entry, run.stored.workspace) if entry and not entry.standing.allows else None
        if entry and reply:
            parts.append(f"{quote(entry.task.title)}:\n{reply.text}")
        elif source:
            parts.append(
                f"{quote(source.title)} has no answer from role {source.role} that holds. Ask that role again."
            )
    return "\n\n".join(parts)


def _tell_of_new_work(run: RunView, item: WorkItem) -> str:
    """No gate stops work that a manager adds beside a sign-off. The least that people can expect is to hear of it."""
    if item.review_of or item.delivers:
        return ""
    news = []
    for key, entry in run.tasks.items():
        standing, asked_for = entry.standing, run.plan.items.get(entry.task.opc_work_item_id)
        matters = standing.is_sign_off or standing.holds_back or standing.state == State.REFUSED
        if not (matters and standing.state in _UNSETTLED and entry.task.kind != Kind.REVIEW and asked_for):
            continue
        if item.created_at <= standing.asked_at or item.role == standing.role or asked_for.id == item.id:
            continue
        related = {one.id for one in (*run.plan.upstream(item), *run.plan.read_by(asked_for))}
        if not related & {key, item.id}:
            began = (
                f"Role {item.role} began new work, {quote(item.title)}, while this was {_UNSETTLED[standing.state]}."
            )
            if actions.post_mail(task_id=entry.task.id, message_id=item.id, text=began, action=Action.WENT_AHEAD):
                news.append(f"{BRIDGE_VOICE} {quote(entry.task.title)}, for role {standing.role}: {began}")
    return "\n".join(news)
