from django.db import models
from django.db.models import Q
from django.utils import timezone

from shadow_tasks.limits import NAME_CHARACTERS, TITLE_CHARACTERS
from shadow_tasks.models.accounts import Account, Role
from shadow_tasks.models.base import Identified


class Status(models.TextChoices):
    PENDING = "pending"
    CLAIMED = "claimed"
    IN_REVIEW = "in_review"
    SUBMITTED = "submitted"
    RESUMED = "resumed"
    REWORK_REQUESTED = "rework_requested"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Kind(models.TextChoices):
    WORK = "work"
    REVIEW = "review"
    DELEGATE = "delegate"
    SYNTHESIZE = "synthesize"
    SIGN_OFF = "sign_off", "Sign-off"


class Ending(models.TextChoices):
    """Why a task is cancelled."""

    WITHDRAWN = "withdrawn", "The engine withdrew it"
    CANCELLED = "cancelled", "Staff cancelled it"
    WAIVED = "waived", "Staff waived it"
    BYPASSED = "bypassed", "The engine completed it without a submission"


class Task(Identified):
    """One piece of work for one role. The long texts are in its rounds, so that the queue's rows stay small."""

    # What makes a repeated park or create land on the same task.
    key = models.CharField(max_length=500, unique=True)
    title = models.CharField(max_length=TITLE_CHARACTERS)
    role = models.ForeignKey(Role, models.PROTECT, related_name="tasks", db_index=False)
    project = models.CharField(max_length=NAME_CHARACTERS, default="default")
    priority = models.IntegerField(default=5, help_text="Lower numbers come first.")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    # Why it failed, ended or waits for the engine. Erasable, unlike the audit entry.
    status_reason = models.TextField(blank=True)
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    round = models.PositiveIntegerField(default=1)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.WORK)
    created_by = models.ForeignKey(Account, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)

    # Who holds it; after a submission, who wrote that; while `reserved_until` lasts, who is offered it first.
    holder = models.ForeignKey(Account, models.PROTECT, null=True, blank=True, related_name="tasks", db_index=False)
    reserved_until = models.DateTimeField(null=True, blank=True)
    # The digest of a worker's token for this attempt. Empty for a claim by hand.
    claim_digest = models.CharField(max_length=64, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    node = models.CharField(max_length=255, blank=True, help_text="The machine that holds the lease.")
    attempts = models.PositiveIntegerField(default=0, help_text="Workers' attempts that came to nothing this round.")

    # Who may decide in this round. `named` and `recused` hold account ids, with spaces between them.
    approvals_needed = models.PositiveIntegerField(default=1)
    named = models.TextField(blank=True, help_text="If there are any, only these may sign.")
    recused = models.TextField(blank=True, help_text="Those whose work it is, and those who have approved.")
    machines_may_sign = models.BooleanField(default=False)

    parked_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    claimed_at = models.DateTimeField(null=True, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)
    resumed_at = models.DateTimeField(null=True, blank=True)
    deadline = models.DateTimeField(null=True, blank=True)
    reminded_at = models.DateTimeField(null=True, blank=True)
    escalated_at = models.DateTimeField(null=True, blank=True)
    acknowledged_at = models.DateTimeField(null=True, blank=True, help_text="When staff saw that it was bypassed.")

    # The engine's data folder. Empty if no engine is behind this task.
    engine_home = models.TextField(blank=True)
    # The outbox: the engine has yet to take this task's submission, cancellation or waiver.
    engine_due = models.BooleanField(default=False)
    # What the bridge needs to find the work item again, and to tell whether its inputs have changed. Never shown.
    engine_ref = models.JSONField(default=dict, blank=True)
    run_id = models.CharField(max_length=200, blank=True)
    opc_task_id = models.CharField(max_length=200, blank=True)
    opc_session_id = models.CharField(max_length=200, blank=True)
    opc_work_item_id = models.CharField(max_length=300, blank=True)

    class Meta:
        permissions = [("triage_task", "Can see, assign, review and cancel every task")]
        indexes = [
            models.Index(fields=["status", "role", "priority", "parked_at", "id"], name="task_queue"),
            models.Index(
                fields=["project", "role", "status", "priority", "parked_at", "id"], name="task_project_queue"
            ),
            models.Index(
                fields=["created_by", "status", "priority", "parked_at", "id"],
                name="task_creator_queue",
                condition=Q(created_by__isnull=False),
            ),
            models.Index(
                fields=["holder", "status", "updated_at", "id", "role", "project"],
                name="task_holder",
                condition=Q(holder__isnull=False),
            ),
            models.Index(fields=["reserved_until"], name="task_reserved", condition=Q(reserved_until__isnull=False)),
            models.Index(fields=["parked_at", "id"], name="task_age"),
            models.Index(fields=["status", "role", "parked_at"], name="task_waiting"),
            models.Index(fields=["status", "deadline"], name="task_due", condition=Q(deadline__isnull=False)),
            models.Index(fields=["parked_at"], name="task_alarm", condition=Q(ending="bypassed", acknowledged_at=None)),
            models.Index(fields=["lease_expires_at"], name="task_lease", condition=Q(lease_expires_at__isnull=False)),
            models.Index(fields=["updated_at"], name="task_outbox", condition=Q(engine_due=True)),
            models.Index(fields=["status", "kind"], name="task_judging", condition=Q(kind__in=["sign_off", "review"])),
            models.Index(fields=["run_id"], name="task_run", condition=~Q(run_id="")),
            models.Index(fields=["status"], name="task_restricted", condition=~Q(named="") | ~Q(recused="")),
        ]
        constraints = [
            models.CheckConstraint(condition=Q(status__in=Status.values), name="task_status_is_known"),
            models.CheckConstraint(condition=~Q(status="claimed", holder=None), name="claimed_task_has_a_holder"),
            models.CheckConstraint(
                condition=Q(status="claimed") | Q(lease_expires_at=None, claim_digest=""),
                name="only_a_claimed_task_has_a_lease",
            ),
        ]

    def __str__(self) -> str:
        return self.title


class Round(models.Model):
    """What was asked, one time round. Rework, a manager's next turn and an edit by the engine each open a new one."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="rounds", db_index=False)
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    # The engine's name for this turn. Parking the same turn again changes nothing.
    turn = models.CharField(max_length=300, blank=True)
    description = models.TextField(blank=True)
    brief = models.TextField(blank=True)
    feedback = models.TextField(blank=True)
    # The round whose Upstream rows apply: a reviewer's rework keeps those of the round before.
    upstream_round = models.PositiveIntegerField()
    # What waits on this task, as {"title", "role"}; and who a manager may delegate to, as {"role", "name"}.
    dependants = models.JSONField(default=list, blank=True)
    reports = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "number"], name="one_round")]


class Upstream(Identified):
    """The output of one ancestor, as a task's holder sees it."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="upstream", db_index=False)
    round = models.PositiveIntegerField()
    position = models.PositiveIntegerField()
    title = models.TextField()
    role = models.TextField()
    direct = models.BooleanField(default=True, help_text="A direct dependency, not a more distant ancestor.")
    returnable = models.BooleanField(default=False, help_text="A request for changes can send it back.")
    item_id = models.CharField(max_length=300, blank=True, help_text="The engine's work item, the same in each round.")
    opc_task_id = models.CharField(max_length=200, blank=True)
    # A shadow role's output stays in its submission. `text` is for an AI's.
    submission = models.ForeignKey("Submission", models.PROTECT, null=True, blank=True, related_name="fed")
    text = models.TextField(blank=True)
    # An AI's files that the bridge has yet to copy. Never shown.
    pending_files = models.JSONField(null=True, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["task", "round"], name="upstream_of_round"),
            models.Index(fields=["task"], name="upstream_to_copy", condition=Q(pending_files__isnull=False)),
        ]


class TaskCount(models.Model):
    """How many tasks each queue holds. Database triggers keep it true, so a count costs the same at any size."""

    role = models.CharField(max_length=NAME_CHARACTERS)
    project = models.CharField(max_length=NAME_CHARACTERS)
    status = models.CharField(max_length=20)
    tasks = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["role", "project", "status"], name="one_count")]
