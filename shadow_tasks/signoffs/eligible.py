"""Who is left to decide on a sign-off or a review, and whether they are enough."""

from django.db import connection
from django.db.models import Q

from shadow_tasks.models import Account, AccountKind, Gate, Grant, Kind, Role, Status, Submission, Task
from shadow_tasks.signoffs import signers

UNDECIDED = (Status.PENDING, Status.REWORK_REQUESTED, Status.CLAIMED)

# `why_left_out`, for every open task at once. A claimed review needs nobody but its holder.
_SHORT = f"""
    SELECT id, role_id FROM {Task._meta.db_table} task
    WHERE status IN ('pending', 'rework_requested', 'claimed')
    AND kind IN ('sign_off', 'review') AND (kind = 'sign_off' OR status != 'claimed')
    AND approvals_needed > (
        SELECT COUNT(DISTINCT account.id) FROM {Grant._meta.db_table} held
        JOIN {Account._meta.db_table} account ON account.id = held.account_id
        JOIN {Role._meta.db_table} role ON role.name = held.role_id
        WHERE held.role_id = task.role_id AND held.project IN ('', task.project) AND account.is_active
        AND task.recused NOT LIKE '%%' || account.id || '%%'
        AND (task.named = '' OR task.named LIKE '%%' || account.id || '%%')
        AND (account.kind = 'person' OR (NOT role.people_only AND (task.kind = 'review' OR task.machines_may_sign)))
    ) + (
        SELECT COUNT(*) FROM {Submission._meta.db_table} WHERE task_id = task.id AND round = task.round AND NOT late
    )
    LIMIT %s"""


def short_of_deciders(most: int) -> dict[str, str]:
    """The role of each open task that those who are left could not approve, by the task's id."""
    with connection.cursor() as cursor:
        cursor.execute(_SHORT, [most])
        return dict(cursor.fetchall())


def candidates(task: Task) -> dict[Account, str]:
    """Those who are granted its role or named, and have not approved. Each has the reason that bars it, if any."""
    grants = Grant.objects.filter(role=task.role_id, project__in=["", task.project])
    granted = set(grants.values_list("account_id", flat=True))
    approvers = signers.approvers_in(signers.decisions_on(task))
    accounts = Account.objects.filter(id__in={*granted, *task.named.split()} - approvers.keys()).order_by("username")
    return {account: why_left_out(account, task) if account.id in granted else "lacks the role" for account in accounts}


def why_left_out(account: Account, task: Task) -> str:
    """For an account that is granted the task's role, and has not approved. Empty if it may decide."""
    if not account.is_active:
        return "deactivated"
    if account.id not in (task.named or account.id):
        return "not named"
    if account.is_machine and (task.role.people_only or (task.kind == Kind.SIGN_OFF and not task.machines_may_sign)):
        return "a machine"
    return "own work" if account.id in task.recused else ""


def signers_at(gate: Gate) -> int:
    """How many accounts could sign at the gate, in some project that it covers."""
    accounts = Account.objects.filter(is_active=True, **{"id__in": gate.named} if gate.named else {})
    grants = Grant.objects.filter(role=gate.signer_id, account__in=accounts)
    if not gate.machines_may_sign:
        grants = grants.filter(account__kind=AccountKind.PERSON)
    if gate.project:
        grants = grants.filter(Q(project="") | Q(project__iexact=gate.project))
    return grants.values("account").distinct().count()
