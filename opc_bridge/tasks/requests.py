"""Works out what a task asks of its role: for a shadow role's own turn, or for a gate's sign-off."""

import uuid
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from opc_bridge.contract import EngineRef, Question, WorkItem
from opc_bridge.tasks import brief, upstream_files
from opc_bridge.tasks.runs import RunView
from shadow_tasks.audit import erased
from shadow_tasks.models import Kind
from shadow_tasks.signoffs.plan import Stage
from shadow_tasks.signoffs.standing import Shown, State
from shadow_tasks.signoffs.statement import attribution, quote
from shadow_tasks.signoffs.terms import Rule, Terms
from shadow_tasks.tasks.ancestors import unanswered
from shadow_tasks.tasks.parking import Ancestor, WorkRequest

_UNFINISHED = {Stage.APPROVED: "", Stage.IN_REVIEW: "", Stage.FAILED: " (failed)", Stage.CANCELLED: " (cancelled)"}


def for_question(question: Question, run: RunView | None) -> WorkRequest:
    """Task mode has no run."""
    ref, item = question.ref, question.item
    subject = run.plan.items.get(item.review_of, item) if run else item
    kind = _kind(question, run)
    request = WorkRequest(
        turn=item.turn,
        title=f"Review: {subject.title}" if item.review_of else item.title,
        role=ref.role,
        brief=brief.brief_for(kind=kind, goal=question.goal, item=subject),
        description=subject.assignment,
        feedback=question.feedback,
        kind=kind,
        project=question.project,
        priority=question.priority,
        reports=() if kind == Kind.SIGN_OFF else question.reports,
        rejections=subject.rejections if item.review_of else 0,
        **_place(ref, question.engine_home),
    )
    if run is None:
        return request
    gates = [gate for gate in run.policy.gates if gate.signer == ref.role and kind == Kind.SIGN_OFF]
    gated = run.plan.downstream(item, {gate.before for gate in gates})
    applying = [gate.terms for gate in gates if any(gate.before == one.role for one in gated)]
    parts = [request.brief, *map(brief.gated_assignment, gated), _earlier_refusals(run, ref.role, ref.key)]
    return replace(
        request,
        brief="\n\n".join(filter(None, parts)),
        terms=max(applying, key=lambda terms: terms.strictness, default=Terms()),
        dependants=dependants_of(run, item),
        outdated=run.is_outdated(ref.key),
        **_work_shown(run, run.item, kind, gated),
    )


def for_gate(run: RunView, item: WorkItem, gate: Rule) -> WorkRequest:
    """Each one opens a new round."""
    ref = replace(run.ref.for_item(item), gate=gate.id)
    title = "Sign off the final delivery" if item.has_draft else f"Sign off before {item.role} starts: {item.title}"
    parts = [brief.gate_brief(goal=run.stored.goal, item=item), _earlier_refusals(run, gate.signer, ref.key)]
    return WorkRequest(
        turn=uuid.uuid4().hex,
        title=title,
        role=gate.signer,
        brief="\n\n".join(filter(None, parts)),
        description=item.assignment,
        kind=Kind.SIGN_OFF,
        project=next((entry.task.project for entry in run.tasks.values()), run.stored.project),
        terms=gate.terms,
        dependants={item.id: {"title": item.title, "role": item.role}},
        **_place(ref, run.records.home),
        **_work_shown(run, item, Kind.SIGN_OFF, [item]),
    )


def with_files(request: WorkRequest, run: RunView, opened: ExitStack) -> WorkRequest:
    """A sign-off opens with its files, so that nobody can approve it in the moment before they are copied."""
    ancestors: list[Ancestor] = []
    left_out: list[str] = []
    digests: dict[str, str] = {}
    for ancestor in request.ancestors:
        if wanted := ancestor.pending_files:
            uploads, names = upstream_files.open_files(run.records, run.ref, wanted, ancestor.text, opened)
            if "named_in" in wanted:
                shown = {upload.name for one in ancestors for upload in one.files}
                if not ((uploads := [one for one in uploads if one.name not in shown]) or names or ancestor.text):
                    continue
            ancestor = replace(ancestor, pending_files=None, files=uploads)
            left_out += [upstream_files.left_out_words(ancestor.title, names)] if names else []
            digests |= {name: run.situation.file_digest(name) for name in names}
        ancestors.append(ancestor)
    unseen = brief.sections({"Files that cannot be shown here": brief.bullets(left_out)})
    whole = "\n\n".join(filter(None, [request.brief, unseen]))
    return replace(request, ancestors=ancestors, brief=whole, shown=replace(request.shown, files=digests))


def dependants_of(run: RunView, item: WorkItem) -> dict[str, dict[str, str]]:
    waiting = run.plan.dependants(run.plan.items.get(item.review_of, item))
    return {one.id: {"title": one.title, "role": one.role} for one in waiting}


def _kind(question: Question, run: RunView | None) -> str:
    """A gate's signer who manages others still delegates. A role that is set to sign off does nothing else."""
    if run is None or not question.item.parent_id or question.item.delivers:
        return question.kind
    signers = {Kind.WORK.value: run.policy.signers, Kind.DELEGATE.value: run.policy.signing_roles}
    return Kind.SIGN_OFF.value if question.ref.role in signers.get(question.kind, ()) else question.kind


def _place(ref: EngineRef, engine_home: str) -> dict[str, Any]:
    return {
        "key": ref.key,
        "engine_home": engine_home,
        "engine_ref": ref.to_json(),
        "run_id": ref.run_id,
        "opc_task_id": ref.task_id,
        "opc_session_id": ref.session,
        "opc_work_item_id": ref.item_id,
    }


def _earlier_refusals(run: RunView, role: str, own_key: str) -> str:
    refused = [
        f"{quote(entry.task.title)}: {attribution(entry)} {' '.join(quote(one.text) for one in entry.answers)}"
        for key, entry in run.tasks.items()
        if entry.state == State.REFUSED and entry.task.role_id == role and key != own_key
    ]
    warning = "If you let this go ahead, work that those refusals held back may run."
    return brief.sections({"Refused earlier in this run": f"{brief.bullets(refused)}\n\n{warning}"}) if refused else ""


def _work_shown(run: RunView, item: WorkItem, kind: str, gated: Sequence[WorkItem]) -> dict[str, Any]:
    versions = run.situation.subject(item)
    returnable = _returnable(run, item) if kind in (Kind.WORK, Kind.SIGN_OFF) else set()
    direct = {item.id} if item.has_draft else {*item.depends_on, item.review_of}
    ancestors = [
        replace(
            _ancestor(run, run.plan.items[one]), direct=one in direct, returnable=one in returnable and bool(version)
        )
        for one, version in versions.items()
    ]
    ancestors += [_at_hand(run, one) for one in gated if not one.has_draft]
    return {"ancestors": ancestors, "shown": Shown(versions, {}, {one.id: one.assignment_digest for one in gated})}


def _at_hand(run: RunView, item: WorkItem) -> Ancestor:
    """What a gated turn has besides finished work: files that it is pointed to, and its own last result."""
    writers = [manager.id for manager in run.plan.managers(item)]
    files = {"item_id": item.id, "managers": writers, "named_in": brief.gated_assignment(item)}
    last_result = item.output if item.turns else ""
    title = f"{'Its last result' if last_result else 'Files for the assignment'}: {item.title}"
    return Ancestor(title, item.role, last_result, direct=False, item_id=f"{item.id}/at hand", pending_files=files)


def _returnable(run: RunView, item: WorkItem) -> set[str]:
    """The nearest work that is not itself a sign-off."""
    if item.has_draft or item.review_of:
        return {item.review_of or item.id}
    nearest = [*item.depends_on] or next(filter(None, map(run.plan.inputs, run.plan.managers(item))), [])
    decisions = {key for key, entry in run.tasks.items() if entry.standing.is_sign_off and key in run.plan.items}
    for one in nearest:  # Grows as it is read.
        if one in decisions:
            nearest += [behind for behind in run.plan.items[one].depends_on if behind not in nearest]
    return {*nearest} - decisions


def _ancestor(run: RunView, item: WorkItem) -> Ancestor:
    title = "The final delivery" if item.has_draft else item.title + _UNFINISHED.get(item.stage, " (not finished)")
    piece = Ancestor(title, item.role, item_id=item.id)
    if (entry := run.tasks.get(item.id)) and entry.decisions:
        last = entry.decisions[-1]
        if last.text == erased.TEXT or (entry.answers and item.receipt and item.receipt.answer_id in ("", last.id)):
            return replace(piece, role=entry.task.role_id, submission_id=last.id)
    if entry and entry.task.title == erased.TITLE:  # The engine's copy must not bring the text back.
        return replace(piece, text=erased.TEXT)
    text = item.output
    if item.handoff_report not in ("", item.output):
        text += f"\n\nHand-off report:\n{item.handoff_report}"
    return replace(piece, text=unanswered(text) if item.is_shadow else text, pending_files={"item_id": item.id})
