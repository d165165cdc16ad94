"""What staff can do to tasks."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from django import forms
from django.db.models import Q

from shadow_tasks import limits
from shadow_tasks.admin.display import has_local_time
from shadow_tasks.admin.fields import Erasure, Moment, Text, account_label, role_choice, understood
from shadow_tasks.admin.operations import Form, Operation
from shadow_tasks.audit import erasing
from shadow_tasks.models import Account, Role, Status, Task
from shadow_tasks.models.base import new_id
from shadow_tasks.tasks import claims, creating, ending, triaging
from shadow_tasks.tasks.transitions import OPEN, UNANSWERED

ON_THE_TIMELINE = "It goes on the task's timeline, where the role's holders can read it."


def _priority() -> forms.IntegerField:
    least, most = triaging.PRIORITIES[0], triaging.PRIORITIES[-1]
    return forms.IntegerField(min_value=least, max_value=most, initial=5, help_text="Lower numbers come first.")


class NewTask(Form):
    title = forms.CharField(max_length=limits.TITLE_CHARACTERS)
    role = role_choice(help_text="An administrator adds roles.")
    project = forms.CharField(max_length=limits.NAME_CHARACTERS, initial="default")
    description = Text(label="Brief", rows=10, max_length=None, required=False, help_text="Markdown.")
    priority = _priority()
    deadline = Moment(required=False, help_text="Left empty, the role's due time applies.")
    # A second click on the button lands on the same task.
    idempotency_key = forms.CharField(widget=forms.HiddenInput, initial=new_id, required=False)


class Reason(Form):
    reason = Text(help_text=ON_THE_TIMELINE)


class Remark(Form):
    reason = Text(label="Note", required=False, help_text=ON_THE_TIMELINE)


class AccountChoice(forms.ModelChoiceField):
    def label_from_instance(self, account: Any) -> str:
        return account_label(account)


class Assignment(Remark):
    account = AccountChoice(
        Account.objects.none(),
        label="To",
        help_text="Only accounts that hold the role, and may decide or answer, are listed.",
    )
    field_order = ["account"]

    def prepare(self, records: Sequence[Task]) -> None:
        roles, projects = {task.role_id for task in records}, {"", *(task.project for task in records)}
        holders = Account.objects.filter(Q(grants__role__in=roles, grants__project__in=projects) | Q(is_superuser=True))
        holders = holders.filter(is_active=True).distinct().order_by("username")
        # Once a choice has been sent, the action refuses it, and says why.
        if not self.is_bound:
            # Tasks that agree in these have the same takers, so one stands for them all.
            samples = {(t.role_id, t.project, t.kind, t.named, t.recused, t.machines_may_sign): t for t in records}
            holders = holders.filter(id__in=[one.id for one in holders if _may_hold_any(one, samples.values())])
        cast(AccountChoice, self.fields["account"]).queryset = holders


def _may_hold_any(account: Account, tasks: Iterable[Task]) -> bool:
    return any(not claims.why_not_holder(account, task, by_machine=account.is_machine) for task in tasks)


class Priority(Form):
    priority = _priority()

    def prepare(self, records: Sequence[Task]) -> None:
        self.initial = {"priority": records[0].priority}


class Deadline(Form):
    deadline = Moment(required=False, help_text="Leave it empty for no due date.")

    def prepare(self, records: Sequence[Task]) -> None:
        deadline = records[0].deadline
        self.initial = {"deadline": deadline} if deadline and has_local_time(deadline) else {}


class Waiver(Reason):
    understood = understood("I understand that the run goes on without this role's work or approval.")


def _create(actor: Account, role: Role, **values: Any) -> Task:
    return creating.create_task(actor=actor, role=role.name, **values)[0]


def _calling(action: Any) -> Any:
    return lambda actor, task, **values: action(actor=actor, task_id=task.id, **values)


def _unanswered(task: Task) -> bool:
    return task.status in UNANSWERED


CREATE = Operation(
    "create",
    "Create a task",
    "It joins the role's queue like any other. No engine waits for it, so it ends as completed.",
    _create,
    "The task is in the queue",
    NewTask,
)
OPERATIONS = [
    Operation(
        "acknowledge",
        "Acknowledge the alarm",
        "This takes the alarm off the triage page, and records who looked into it. It approves nothing: "
        "the record still says that the work was completed without this role's answer.",
        _calling(triaging.acknowledge_alarm),
        "Acknowledged",
        Reason,
        triaging.is_unseen_alarm,
    ),
    Operation(
        "retry",
        "Retry",
        "A failed task goes back to its queue, and workers get a full set of attempts again. One that stopped after "
        "too many rounds is allowed as many again.",
        _calling(triaging.retry),
        "Back in the queue",
        Remark,
        lambda task: task.status == Status.FAILED,
    ),
    Operation(
        "assign",
        "Assign",
        "A person holds the task at once. For a machine, it is kept for an hour, until its worker asks. "
        "Any other claim ends, and that holder's draft is kept.",
        lambda actor, task, account, reason: triaging.assign(
            actor=actor, task_id=task.id, account_id=account.id, reason=reason
        ),
        "Assigned",
        Assignment,
        lambda task: task.status in triaging.ASSIGNABLE,
    ),
    Operation(
        "release",
        "Release",
        "The claim ends, and anyone who holds the role may take the task. The holder's draft is kept.",
        _calling(triaging.take_back),
        "Released",
        Reason,
        triaging.is_held,
    ),
    Operation(
        "reprioritise",
        "Set priority",
        "People and workers are offered tasks by priority, and then by age.",
        _calling(triaging.reprioritise),
        "Priority set",
        Priority,
        _unanswered,
    ),
    Operation(
        "set_deadline",
        "Set due date",
        "The reminder and the escalation start afresh. A task that runs past its due date is never approved for it.",
        _calling(triaging.set_deadline),
        "Due date set",
        Deadline,
        _unanswered,
    ),
    Operation(
        "cancel",
        "Cancel task",
        "If an engine is waiting, its work item fails with your reason, and what depends on it does not run. "
        "Nothing is approved. Drafts and submissions are kept. This cannot be undone.",
        _calling(ending.cancel),
        "Cancelled",
        Reason,
        _unanswered,
        grave=True,
    ),
    Operation(
        "waive",
        "Waive",
        "The engine goes on without this role's answer. What depends on it runs, and is told that staff waived the "
        "step, and that this role neither did nor approved it. A submission that awaits review is not used, nor are a "
        "sign-off's approvals so far. Your name and reason go on the record. This cannot be undone. To stop the work "
        "that follows instead, cancel the task.",
        lambda actor, task, reason, understood: ending.waive(actor=actor, task_id=task.id, reason=reason),
        "Waived",
        Waiver,
        lambda task: _unanswered(task) and bool(task.engine_home),
        bulk=False,
        grave=True,
    ),
    Operation(
        "erase",
        "Erase content",
        "The title, briefs, submitted text, comments, drafts and files are deleted for good. Who did what, when, "
        "and the hashes stay, and the erasure is recorded. Copies in the engine and in backups are not touched.",
        lambda actor, task, understood: erasing.erase_task(actor=actor, task_id=task.id),
        "Erased",
        Erasure,
        lambda task: task.status not in OPEN,
        admin_only=True,
        grave=True,
    ),
]
