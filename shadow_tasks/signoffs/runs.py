"""Reads how each task of a run stands."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from shadow_tasks.audit import erased
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Ending, Kind, Outcome, Status, Submission, Task
from shadow_tasks.signoffs import signers
from shadow_tasks.signoffs.standing import Shown, Standing, State

_ENDINGS = {Ending.WAIVED.value: State.WAIVED, Ending.CANCELLED.value: State.REFUSED}
_REFUSALS = {
    Outcome.DECLINE.value: State.REFUSED,
    Outcome.REJECT.value: State.REFUSED,
    Outcome.REQUEST_CHANGES.value: State.CHANGES_REQUESTED,
}


@dataclass(frozen=True, eq=False)
class RunTask:
    task: Task
    decisions: list[Submission]  # Of its present round, in order.

    @cached_property
    def answers(self) -> list[Submission]:
        """Those that make up its accepted answer: all the approvals, or the one submission that ended the round."""
        if self.task.status not in (Status.SUBMITTED, Status.RESUMED):
            return []
        return [one for one in self.decisions if one.outcome == self.decisions[-1].outcome]

    @cached_property
    def authors(self) -> dict[str, Account]:
        return rows.by_id(Account, [one.author_id for one in self.decisions])

    @cached_property
    def state(self) -> State:
        if self.task.status == Status.CANCELLED:
            return _ENDINGS.get(self.task.ending, State.VOID)
        if not self.answers:
            return State.STALLED if self.task.status == Status.FAILED else State.OPEN
        last = self.decisions[-1]
        return _REFUSALS.get(last.outcome, State.VOID if last.text == erased.TEXT else State.GIVEN)

    @cached_property
    def standing(self) -> Standing:
        task = self.task
        return Standing(
            key=task.key,
            role=task.role_id,
            state=self.state,
            is_sign_off=task.kind == Kind.SIGN_OFF,
            terms=signers.terms_of(task),
            approvers=signers.approvers_in(self.decisions),
            shown=Shown.from_json(task.engine_ref.get("shown", {})),
            is_bound="versions" in task.engine_ref.get("shown", {}),
            holds_back=frozenset(task.engine_ref.get("holds_back", ())),
            send_back=tuple(self.decisions[-1].send_back) if self.decisions else (),
            asked_at=task.parked_at.timestamp(),
            changed_at=(task.submitted_at or task.updated_at).timestamp(),
        )


def tasks_of_run(run_id: str) -> dict[str, RunTask]:
    """By key, oldest first."""
    # The partial index is used only if the query repeats its condition.
    tasks = rows.fetch(Task, "WHERE run_id = %s AND NOT run_id = '' ORDER BY parked_at, id", [run_id])
    answered = {task.id: task.round for task in tasks if task.submitted_at or task.approvals_needed > 1}
    decisions = defaultdict(list)
    if answered:
        found = rows.fetch(Submission, f"WHERE task_id IN ({rows.marks([*answered])}) AND NOT late", [*answered])
        for one in sorted(found, key=lambda one: one.place):
            if one.round == answered[one.task_id]:
                decisions[one.task_id].append(one)
    return {task.key: RunTask(task, decisions[task.id]) for task in tasks}
