"""Who may decide on a sign-off or a review, and when there are approvals enough.

A task keeps its present round's terms in columns of its own, so that the queue can leave it out for everyone else.
"""

from collections.abc import Iterable
from typing import Any

from shadow_tasks.db import rows
from shadow_tasks.errors import Forbidden
from shadow_tasks.models import Account, AccountKind, Kind, Outcome, ReviewPolicy, Role, Submission, Task, Upstream
from shadow_tasks.signoffs.terms import Terms

JUDGING = (Kind.SIGN_OFF, Kind.REVIEW)
# The tasks that an account may take, as far as their terms go. Its parameters come from `may_take_parameters`.
MAY_TAKE = "(recused NOT LIKE %s AND (named = '' OR named LIKE %s) AND (kind != 'sign_off' OR machines_may_sign OR %s))"


def may_take_parameters(account_id: str, *, by_machine: bool) -> list[Any]:
    return [f"%{account_id}%", f"%{account_id}%", not by_machine]


def may_take(account_id: str, task: Task, *, by_machine: bool) -> bool:
    """`MAY_TAKE`, for a task in hand."""
    machine_barred = by_machine and task.kind == Kind.SIGN_OFF and not task.machines_may_sign
    return account_id not in task.recused and account_id in (task.named or account_id) and not machine_barred


def terms_of(task: Task) -> Terms:
    return Terms(task.approvals_needed, frozenset(task.named.split()), task.machines_may_sign)


def columns_for(kind: str, terms: Terms, role: Role, upstream: Iterable[Upstream]) -> dict[str, Any]:
    """For a round that is opening. No review follows a sign-off, so the role's review policy tightens its terms."""
    if kind != Kind.SIGN_OFF:
        terms = Terms()
    wants_second = kind == Kind.SIGN_OFF and role.review_policy == ReviewPolicy.ALL and not terms.named
    return {
        "approvals_needed": max(terms.approvals, 2 if wants_second else 1),
        "named": " ".join(sorted(terms.named)),
        "machines_may_sign": terms.machines and role.review_policy == ReviewPolicy.NONE and not role.people_only,
        "recused": " ".join(sorted(_authors(kind, role, upstream))),
    }


def _authors(kind: str, role: Role, upstream: Iterable[Upstream]) -> set[str]:
    """A sign-off covers all that it shows, and a review only the work under review."""
    if kind not in JUDGING or role.own_work_allowed:
        return set()
    judged = rows.by_id(Submission, [row.submission_id for row in upstream if row.direct or kind == Kind.SIGN_OFF])
    return {one.author_id for one in judged.values() if one.outcome == Outcome.DELIVER}


def recuse_afresh(task: Task) -> None:
    """Inside `writing()`, after a change of its role, or to its role's policy."""
    number = task.rounds.get(number=task.round).upstream_round
    recused = _authors(task.kind, task.role, rows.where(Upstream, task_id=task.id, round=number))
    if task.kind == Kind.SIGN_OFF:  # One who approved in a review may be asked to do that review again.
        recused.update(approvers_in(decisions_on(task)))
    rows.update(task, recused=" ".join(sorted(recused)))


def decisions_on(task: Task) -> list[Submission]:
    """The submissions that count in its present round, in order. Only a sign-off can have more than one."""
    return sorted(rows.where(Submission, task_id=task.id, round=task.round, late=False), key=lambda one: one.place)


def approvers_in(decisions: Iterable[Submission]) -> dict[str, bool]:
    return {
        one.author_id: one.author_kind == AccountKind.MACHINE for one in decisions if one.outcome == Outcome.APPROVE
    }


def why_not_signer(account: Account, task: Task, *, by_machine: bool, refusing: bool = False) -> Forbidden | None:
    """For an account that holds the task's role. One who has approved may still refuse, until the round ends."""
    if task.kind == Kind.SIGN_OFF:
        if not any(grant.covers(task.role_id, task.project) for grant in account.held_grants):
            return Forbidden(
                f"Only those granted the role {task.role_id} sign for it. Being an administrator is not enough.",
                "role_not_granted",
            )
        if by_machine and not task.machines_may_sign:
            return Forbidden("Only people may give this sign-off.", "people_only")
        if account.id not in (task.named or account.id):
            return Forbidden("This sign-off is for named signers only.", "not_named")
    if account.id not in task.recused:
        return None
    if account.id in approvers_in(decisions_on(task)):
        return (
            None if refusing else Forbidden("You have approved this round. It needs someone else.", "already_approved")
        )
    return Forbidden(
        "This is your own work, so someone else must decide on it. An administrator can allow it for the role.",
        "own_work",
    )
