"""What an audit entry is news of, and for whom."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from shadow_tasks.accounts import access
from shadow_tasks.audit import Action
from shadow_tasks.models import Account, AuditEntry, Channel, Destination, Grant, Kind, Role, Status, Task, Topic
from shadow_tasks.signoffs import signers
from shadow_tasks.tasks.transitions import CLAIMABLE, UNANSWERED

TOPICS: dict[str, Topic] = {
    Action.CREATED: Topic.NEW_WORK,
    Action.UNCLAIMED: Topic.NEW_WORK,
    Action.LEASE_EXPIRED: Topic.NEW_WORK,
    Action.RETRIED: Topic.NEW_WORK,
    Action.HANDED_OVER: Topic.NEW_WORK,
    Action.ROUND_OPENED: Topic.CHANGED,
    Action.REWORK_REQUESTED: Topic.REWORK,
    Action.ASSIGNED: Topic.ASSIGNED,
    Action.MESSAGE: Topic.REPLY,
    Action.MAIL: Topic.REPLY,
    Action.REMINDED: Topic.DUE_SOON,
    Action.ESCALATED: Topic.OVERDUE,
    Action.FAILED: Topic.FAILED,
    Action.CANCELLED: Topic.CANCELLED,
    Action.WAIVED: Topic.CANCELLED,
    Action.WITHDRAWN: Topic.WITHDRAWN,
    Action.BYPASSED: Topic.BYPASSED,
    Action.ENGINE_OVERDUE: Topic.ENGINE_OVERDUE,
    Action.WENT_AHEAD: Topic.WENT_AHEAD,
}
ENDINGS = {Topic.COMPLETED, Topic.FAILED, Topic.CANCELLED}
PERSONAL = {Topic.ASSIGNED, Topic.DUE_SOON}
OFFERS = {Topic.NEW_WORK, Topic.REWORK, Topic.CHANGED, Topic.DUE_SOON}
# A call to act is not sent to people once the task has left these statuses.
NEWS_WHILE: dict[str, tuple[str, ...]] = {
    Topic.NEW_WORK: CLAIMABLE,
    Topic.UNSTAFFED: CLAIMABLE,
    Topic.REWORK: (*CLAIMABLE, Status.CLAIMED),
    Topic.CHANGED: (*CLAIMABLE, Status.CLAIMED),
    Topic.REVIEW_WANTED: (Status.IN_REVIEW,),
    Topic.DUE_SOON: UNANSWERED,
    Topic.OVERDUE: UNANSWERED,
    Topic.FAILED: (Status.FAILED,),
}


def topic_of(entry: AuditEntry, details: dict[str, Any]) -> Topic | None:
    if entry.action in (Action.SUBMITTED, Action.APPROVED):
        if details["status"] == Status.IN_REVIEW:
            return Topic.REVIEW_WANTED
        return None if details["status"] in UNANSWERED else Topic.COMPLETED  # A sign-off may need more approvals.
    return TOPICS.get(entry.action)


def is_still_news(topic: str, task: Task) -> bool:
    if topic == Topic.ENGINE_OVERDUE:
        return task.engine_due
    if topic in (Topic.NEW_WORK, Topic.UNSTAFFED) and task.status == Status.CLAIMED:
        return task.approvals_needed > 1  # One signer's claim leaves work for the others.
    return topic not in NEWS_WHILE or task.status in NEWS_WHILE[topic]


def wants(destination: Destination, topic: str, task: Task, role: str) -> bool:
    """`role` is the task's when the event happened, as it may have moved to its fallback since."""
    if destination.role not in ("", role) or destination.project not in ("", task.project):
        return False
    if creator := destination.account:
        return topic in ENDINGS and task.created_by_id == creator.id and access.can_see(creator, task)
    return topic not in PERSONAL and (topic != Topic.COMPLETED or destination.channel == Channel.WEBHOOK)


def hears_of_role(destination: Destination, role: str) -> bool:
    """An org file belongs to no project, so a destination that is kept to one, such as a client's, is not told."""
    return destination.role in ("", role) and not destination.project and not destination.account_id


def is_barred_from_offer(account: Account, topic: str, task: Task) -> bool:
    """They may have approved while the notice waited. Staff are reminded of what nobody else can take."""
    is_offer = topic in OFFERS and not (topic == Topic.DUE_SOON and (account.can_triage or task.submitted_at))
    return is_offer and not signers.may_take(account.id, task, by_machine=account.is_machine)


class Directory:
    """Who is told by mail. It reads accounts once, so make one for each batch of entries."""

    def __init__(self) -> None:
        self._grants: dict[str, list[Grant]] = {}

    @cached_property
    def _active(self) -> dict[str, Account]:
        return Account.objects.filter(is_active=True).in_bulk()

    @cached_property
    def _staff(self) -> set[str]:
        return {account.id for account in self._active.values() if account.can_triage}

    @cached_property
    def _people_only(self) -> set[str]:
        return set(Role.objects.filter(people_only=True).values_list("name", flat=True))

    def _granted(self, task: Task) -> Iterator[Grant]:
        """Administrators hold every role, but only a grant makes its work their concern."""
        if task.role_id not in self._grants:
            self._grants[task.role_id] = list(Grant.objects.filter(role=task.role_id))
        for grant in self._grants[task.role_id]:
            account = self._active.get(grant.account_id)
            barred = account is None or (account.is_machine and task.role_id in self._people_only)
            if not barred and grant.covers(task.role_id, task.project):
                yield grant

    def _team(self, task: Task) -> set[str]:
        return {grant.account_id for grant in self._granted(task)}

    def _takers(self, task: Task) -> set[str]:
        """The team, less those whom the task's terms leave out."""
        return {one for one in self._team(task) if signers.may_take(one, task, by_machine=self._active[one].is_machine)}

    def reachable_staff(self) -> set[str]:
        return self._reachable(self._staff)

    def _reviewers(self, task: Task, author_id: str | None) -> set[str]:
        reviewers = {grant.account_id for grant in self._granted(task) if grant.can_review} - {author_id}
        return self._reachable(reviewers) or {one for one in self._staff if one != author_id}

    def _reachable(self, account_ids: Iterable[str | None]) -> set[str]:
        accounts = (self._active.get(account_id or "") for account_id in account_ids)
        return {account.id for account in accounts if account and account.email and not account.is_machine}

    def recipients(
        self, entry: AuditEntry, details: dict[str, Any], topic: Topic, task: Task
    ) -> Iterator[tuple[Topic, str]]:
        """Each account to tell, and what. Nobody is told what they did themselves."""
        told = {entry.actor_id}
        for their_topic, account_ids in self._audiences(entry, details, topic, task):
            for account_id in self._reachable(account_ids) - told:
                told.add(account_id)
                yield their_topic, account_id

    def _audiences(
        self, entry: AuditEntry, details: dict[str, Any], topic: Topic, task: Task
    ) -> Iterator[tuple[Topic, Iterable[str | None]]]:
        holder = details.get("holder")
        match topic:
            case Topic.NEW_WORK:
                yield Topic.REASSIGNED, [holder]
                yield from self._offer(Topic.NEW_WORK, task)
            case Topic.CHANGED | Topic.REWORK:
                if self._reachable([holder]) and access.can_see(self._active[details["holder"]], task):
                    yield topic, [holder]
                else:
                    yield from self._offer(Topic.NEW_WORK if topic == Topic.CHANGED else topic, task)
            case Topic.ASSIGNED:
                yield topic, [holder]
                yield Topic.REASSIGNED, [details.get("previous_holder")]
            case Topic.REVIEW_WANTED:
                yield topic, self._reviewers(task, entry.actor_id)
            case Topic.REPLY:
                yield topic, self._correspondents(entry, task)
            case Topic.DUE_SOON:
                yield topic, self._responsible(task, details) or self._staff
            case Topic.OVERDUE:
                yield topic, self._responsible(task, details) | self._staff
            case Topic.CANCELLED | Topic.WITHDRAWN:
                yield topic, [holder]
            case Topic.BYPASSED:
                yield topic, [holder, *self._staff]
            case Topic.WENT_AHEAD:
                yield topic, self._answerers(task) | self._staff
            case Topic.COMPLETED:  # Another signer's decision ends a claim.
                yield Topic.REASSIGNED, [details.get("previous_holder")]
            case Topic.FAILED | Topic.ENGINE_OVERDUE:
                yield topic, self._staff

    def _offer(self, topic: Topic, task: Task) -> Iterator[tuple[Topic, set[str]]]:
        takers = self._takers(task)
        given = len(signers.decisions_on(task)) if task.approvals_needed > 1 else 0
        # First, because each account is told one thing, and staff who can sign must still hear that too few can.
        if len(takers) + given < task.approvals_needed:
            yield Topic.UNSTAFFED, self._staff
        yield topic, takers

    def _answerers(self, task: Task) -> set[str]:
        """Those who have answered its present round, or still may."""
        if task.kind == Kind.SIGN_OFF:
            return self._takers(task) | {one.author_id for one in signers.decisions_on(task)}
        return {task.holder_id} if task.holder_id else self._takers(task)

    def _responsible(self, task: Task, details: dict[str, Any]) -> set[str]:
        """Whoever the task waits for."""
        if details["status"] == Status.IN_REVIEW:
            return self._reviewers(task, details["holder"])
        if details["status"] == Status.FAILED:
            return self._staff
        alone = details["holder"] and task.approvals_needed == 1
        return self._reachable([details["holder"]] if alone else self._takers(task))

    def _correspondents(self, entry: AuditEntry, task: Task) -> set[str]:
        """The holder and those already in the thread. A first question goes to whoever can answer it."""
        if entry.action == Action.MAIL:
            return self._answerers(task)
        earlier = AuditEntry.objects.filter(task_id=task.id, action=Action.MESSAGE, id__lt=entry.id)
        involved = self._reachable([task.holder_id, task.created_by_id, *earlier.values_list("actor_id", flat=True)])
        return involved - {entry.actor_id} or (self._team(task) if entry.actor_id in self._staff else self._staff)
