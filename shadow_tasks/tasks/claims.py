"""Taking a task and letting it go. A person's claim lasts until released; a machine's is a lease."""

from datetime import datetime, timedelta

from django.conf import settings
from django.db import connection
from django.utils import timezone

from shadow_tasks import audit
from shadow_tasks.accounts import access, nodes
from shadow_tasks.accounts.tokens import new_secret
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.db.writing import writing
from shadow_tasks.errors import Conflict, Forbidden, Invalid
from shadow_tasks.models import Account, Kind, Role, Status, Task
from shadow_tasks.signoffs.signers import why_not_signer
from shadow_tasks.tasks.rounds import current_round
from shadow_tasks.tasks.transitions import CLAIMABLE, move, words
from shadow_tasks.tasks.work import Wanted, next_task, with_expired_leases
from shadow_tasks.text import is_blank, sha256

# For a machine that claims by id, which may be a plain script that sends no heartbeats.
SCRIPT_LEASE = timedelta(minutes=15)
# What a server may still need, after it has extended the leases, before it answers heartbeats.
TIME_TO_START = timedelta(seconds=15)


def claim(*, actor: Account, task_id: str) -> Task:
    """Claiming what one already holds changes nothing."""
    with writing():
        task = access.get_task(actor, task_id)
        check_may_hold(actor, task, by_machine=actor.is_machine)
        expire_lease(task)
        refusal = None if holds(actor, task, "") else why_not_claimable(actor, task)
        if refusal is None and task.status != Status.CLAIMED:
            take(actor, task, lease=SCRIPT_LEASE if actor.is_machine else None)
    if refusal:  # Raised out here, so that an expiry found on the way is kept.
        raise refusal
    return task


def claim_next(*, actor: Account, wanted: Wanted, node: str = "") -> tuple[Task, str] | None:
    """The most urgent task that a worker may take, and the token of this attempt. Finding none writes nothing."""
    expire_leases()
    # Look first, so that an idle worker takes no write lock. In a shared transaction it is taken already.
    if not connection.in_atomic_block and next_task(wanted) is None:
        return None
    with writing():
        task = next_task(wanted)
        if task is None:
            return None
        check_may_hold(actor, task, by_machine=True)
        token = new_secret()
        take(actor, task, lease=worker_lease(), token=token, node=node)
    return task, token


def worker_lease() -> timedelta:
    return timedelta(seconds=settings.SHADOW_LEASE_SECONDS)


def check_may_hold(account: Account, task: Task, *, by_machine: bool, refusing: bool = False) -> None:
    if refusal := why_not_holder(account, task, by_machine=by_machine, refusing=refusing):
        raise refusal


def why_not_holder(account: Account, task: Task, *, by_machine: bool, refusing: bool = False) -> Forbidden | None:
    if not (account.is_active and access.holds_role(account, task.role_id, task.project)):
        return Forbidden(f"{account} does not hold the role {task.role_id} in this project.", "role_not_granted")
    if by_machine and rows.one(Role, name=task.role_id, people_only=True):
        return Forbidden(f"Only people may do the work of {task.role_id}.", "people_only")
    return why_not_signer(account, task, by_machine=by_machine, refusing=refusing)


def why_not_claimable(account: Account, task: Task) -> Conflict | None:
    if task.status == Status.CLAIMED:
        return Conflict("Someone else has just taken this task.", "already_claimed")
    if task.status not in CLAIMABLE:
        return Conflict(f"This task is {words(task.status)}, so it cannot be claimed.", "wrong_state")
    if task.reserved_until and task.reserved_until > timezone.now() and task.holder_id != account.id:
        return Conflict("This round is offered first to whoever held the last one.", "reserved")
    return None


def take(account: Account, task: Task, *, lease: timedelta | None, token: str = "", node: str = "") -> None:
    """Inside `writing()`, after the checks. A token marks a worker's attempt."""
    now = timezone.now()
    move(
        task,
        Status.CLAIMED,
        holder_id=account.id,
        claimed_at=now,
        lease_expires_at=now + lease if lease else None,
        claim_digest=token and sha256(token),
        node=node,
    )
    audit.record(Action.CLAIMED, account, task, holder=account.id)


def holds(account: Account, task: Task, token: str) -> bool:
    """A lease that has run out still holds, until someone notices."""
    return (task.status, task.holder_id, task.claim_digest) == (Status.CLAIMED, account.id, token and sha256(token))


def needs_no_claim(account: Account, task: Task) -> bool:
    """A signer may decide without one. Where several must approve, one's claim does not keep out the others."""
    if task.kind != Kind.SIGN_OFF or task.status not in (*CLAIMABLE, Status.CLAIMED):
        return False
    return task.approvals_needed > 1 or why_not_claimable(account, task) is None


def why_not_held(account: Account, task: Task, token: str) -> Conflict | Forbidden:
    if task.status == Status.CANCELLED:
        return Conflict("This task was cancelled.", "cancelled")
    if token or (task.status == Status.CLAIMED and task.holder_id == account.id):
        return Conflict("This attempt is over: its lease ran out, or the task has changed.", "stale_claim")
    if task.status == Status.CLAIMED:
        return Forbidden("Someone else holds this task.", "not_holder")
    if task.status in CLAIMABLE:
        return Conflict("Nobody holds this task. Claim it first.", "not_claimed")
    return Conflict(f"This task is already {words(task.status)}.", "wrong_state")


def get_held_task(account: Account, task_id: str, token: str) -> Task:
    task = access.get_task(account, task_id)
    if not holds(account, task, token):
        raise why_not_held(account, task, token)
    return task


def return_to_queue(task: Task, **changes: object) -> None:
    """Inside `writing()`. A round of rework is still rework when it goes back."""
    status = Status.REWORK_REQUESTED if current_round(task).feedback else Status.PENDING
    move(task, status, holder_id=None, claimed_at=None, **changes)


def release(*, actor: Account, task_id: str, token: str = "", reason: str = "") -> Task:
    """Give back a task, or a round that is reserved for this account."""
    with writing():
        task = access.get_task(actor, task_id)
        reserved = task.status in CLAIMABLE and task.holder_id == actor.id and not token
        if not (reserved or holds(actor, task, token)):
            raise why_not_held(actor, task, token)
        return_to_queue(task)
        audit.record(Action.UNCLAIMED, actor, task, note=reason, holder=actor.id)
    return task


def heartbeat(*, actor: Account, task_id: str, token: str = "") -> datetime | None:
    """Renew a lease, and return its new end. A person's claim has none."""
    with writing():
        task = get_held_task(actor, task_id, token)
        if task.lease_expires_at:
            rows.update(task, lease_expires_at=timezone.now() + (worker_lease() if token else SCRIPT_LEASE))
        if task.node:
            nodes.touch(actor, task.node)
    return task.lease_expires_at


def fail(*, actor: Account, task_id: str, reason: str, token: str = "", retry: bool = False) -> Task:
    """The holder cannot do this task, and staff must look. The engine keeps waiting.

    With `retry` the fault may pass, so the task goes back to the queue, unless this was its last attempt.
    """
    if is_blank(reason):
        raise Invalid("Say why the task failed.")
    with writing():
        task = get_held_task(actor, task_id, token)
        attempts = task.attempts + 1
        if retry and attempts < settings.SHADOW_MAX_ATTEMPTS:
            return_to_queue(task, attempts=attempts)
            audit.record(Action.UNCLAIMED, actor, task, note=reason, holder=actor.id, attempts=attempts)
        else:
            _give_up(actor, task, f"{_attempts_spent(attempts)} The last: {reason}" if retry else reason)
    return task


def _attempts_spent(attempts: int) -> str:
    return f"{attempts} attempts by workers came to nothing." if attempts > 1 else "A worker's attempt came to nothing."


def _give_up(actor: Account | None, task: Task, reason: str) -> None:
    holder, attempts = task.holder_id, task.attempts + 1
    move(task, Status.FAILED, holder_id=None, status_reason=reason, attempts=attempts)
    audit.record(Action.FAILED, actor, task, note=reason, holder=holder, attempts=attempts)


def expire_lease(task: Task) -> None:
    """Inside `writing()`. Does nothing unless the task's lease has run out."""
    if task.lease_expires_at is None or task.lease_expires_at > timezone.now():
        return
    holder, attempts = task.holder_id, task.attempts + 1
    if attempts < settings.SHADOW_MAX_ATTEMPTS:
        return_to_queue(task, attempts=attempts)
        audit.record(Action.LEASE_EXPIRED, None, task, holder=holder, attempts=attempts)
    else:
        _give_up(None, task, f"{_attempts_spent(attempts)} The last worker stopped answering.")


def expire_leases() -> None:
    if with_expired_leases():
        with writing():
            for task in with_expired_leases():
                expire_lease(task)


def extend_leases() -> None:
    """For a server that is starting: no worker could renew its lease while the server was down."""
    end = timezone.now() + TIME_TO_START + worker_lease()
    with writing():
        Task.objects.filter(lease_expires_at__lt=end).update(lease_expires_at=end)
