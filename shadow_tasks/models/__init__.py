from shadow_tasks.models.accounts import Account, AccountKind, Grant, ReviewPolicy, Role
from shadow_tasks.models.audit import AuditEntry, Note
from shadow_tasks.models.credentials import AccountLink, ApiToken, SignIn, SignInFailure
from shadow_tasks.models.gates import Gate, OrgRole
from shadow_tasks.models.notices import Channel, Destination, Notice, NoticeCursor, NoticeLane, Topic
from shadow_tasks.models.presence import EngineHost, WorkerNode
from shadow_tasks.models.submissions import Attachment, Draft, Outcome, Review, Submission
from shadow_tasks.models.tasks import Ending, Kind, Round, Status, Task, TaskCount, Upstream

__all__ = [
    "Account",
    "AccountKind",
    "AccountLink",
    "ApiToken",
    "Attachment",
    "AuditEntry",
    "Channel",
    "Destination",
    "Draft",
    "Ending",
    "EngineHost",
    "Gate",
    "Grant",
    "Kind",
    "Note",
    "Notice",
    "NoticeCursor",
    "NoticeLane",
    "OrgRole",
    "Outcome",
    "Review",
    "ReviewPolicy",
    "Role",
    "Round",
    "SignIn",
    "SignInFailure",
    "Status",
    "Submission",
    "Task",
    "TaskCount",
    "Topic",
    "Upstream",
    "WorkerNode",
]
