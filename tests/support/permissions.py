"""Who may use each route and each console action. tests/system/test_permissions.py sends every cell.

The task at stake is a legal task of the project acme. "Holder" has claimed it, "machine" holds the same role, and
"other project" holds and reviews that role in another project.
"""

from dataclasses import dataclass, field
from typing import Any

from tests.support.install import PASSWORD

CALLERS = ("anonymous", "other role", "other project", "holder", "machine", "staff", "administrator")
# A redirect to the console's sign-in.
OUT = "sign in"


def public(status):
    return (status,) * 7


def signed_in(status):
    return (401, *(status,) * 6)


def role_only(status):
    return (401, 404, 404, status, status, status, status)


def holder_only(status):
    return (401, 404, 404, status, 403, 403, 403)


def staff_only(status):
    return (OUT, OUT, OUT, OUT, OUT, status, status)


def admin_only(status):
    return (OUT, OUT, OUT, OUT, OUT, 403, status)


@dataclass(frozen=True)
class Row:
    method: str
    route: str
    statuses: tuple
    # A value in braces names something in the test's scene.
    body: dict[str, Any] = field(default_factory=dict)
    # The scene's name for what fills the route's parameter, or the whole URL of a route that is a pattern.
    on: str = "held"
    # Tells this row from another of the same route.
    case: str = ""

    @property
    def name(self):
        return f"{self.method} {self.route} {self.body.get('action', self.case)}".strip()


API, TASK = "api/v1/", "api/v1/tasks/<slug:task_id>"
NEW_PASSWORD = "a brand new password"
NEW_TASK = {"title": "New", "description": "Do it", "assigned_role": "legal"}

SIGNERS_ONLY = (401, 404, 404, 200, 403, 403, 403)

HEALTH = Row("GET", API + "health", public(200))
REST = [
    Row("GET", API + "tasks", signed_in(200)),
    Row("POST", API + "tasks", (401, 403, 403, 403, 403, 201, 201), NEW_TASK),
    Row("GET", API + "tasks/counts", signed_in(200)),
    Row("POST", API + "tasks/claim-next", (401, 403, 204, 200, 200, 403, 200), {"roles": ["legal"]}),
    Row("GET", TASK, role_only(200)),
    Row("GET", TASK + "/audit", role_only(200)),
    Row("GET", TASK + "/workspace", role_only(200)),
    Row("GET", TASK + "/draft", role_only(200)),
    Row("PUT", TASK + "/draft", role_only(200), {"text": "Half"}),
    Row("POST", TASK + "/messages", role_only(204), {"text": "Which terms?"}),
    Row("POST", TASK + "/claim", (401, 404, 404, 200, 200, 403, 200), on="pending"),
    Row("POST", TASK + "/submit", holder_only(200), {"deliverable_text": "Approved."}),
    # Only people who are granted the role sign, and they need no claim.
    Row("POST", TASK + "/claim", SIGNERS_ONLY, on="unsigned", case="a sign-off"),
    Row("POST", TASK + "/submit", SIGNERS_ONLY, {"outcome": "approve", "round": 1}, on="unsigned", case="a sign-off"),
    Row("POST", TASK + "/heartbeat", holder_only(200)),
    Row("POST", TASK + "/unclaim", holder_only(200)),
    Row("POST", TASK + "/fail", holder_only(200), {"reason": "Cannot"}),
    Row(
        "POST",
        TASK + "/review",
        (401, 404, 404, 403, 403, 200, 200),
        {"submission_id": "{draft}", "decision": "approve"},
        on="in_review",
    ),
    Row("GET", API + "artifacts/context/<slug:task_id>", role_only(200), on="in_review"),
    Row("GET", API + "artifacts/<slug:artifact_id>", role_only(200), on="file"),
    Row("GET", API + "artifacts/<slug:artifact_id>/download", role_only(200), on="file"),
    Row("GET", API + "auth/me", signed_in(200)),
    Row("POST", API + "auth/logout", signed_in(204)),
    Row("POST", API + "auth/password", signed_in(204), {"current_password": PASSWORD, "new_password": NEW_PASSWORD}),
    # These go by the secret in the request, so being signed in must not stand in for it.
    Row("POST", API + "auth/login", public(401), {"username": "administrator", "password": "a guess"}),
    Row("POST", API + "auth/refresh", public(401), {"refresh_token": "a guess"}),
    Row("POST", API + "auth/register", public(403), {"username": "new", "password": PASSWORD, "invitation": "a guess"}),
    Row("POST", API + "auth/link", public(403), {"token": "a guess", "purpose": "reset"}),
    Row("POST", API + "auth/password/reset", public(403), {"token": "a guess", "password": NEW_PASSWORD}),
    Row("POST", API + "auth/password/forgot", public(204), {"name_or_email": "nobody"}),
    Row("GET", API + "server", public(200)),
    HEALTH,
    Row("GET", API + "schema", public(200)),
    Row("GET", API + "docs", public(200)),
]

OTHER = [
    Row("GET", "setup", public(404)),
    Row("POST", "setup", public(404), {"username": "new", "password": PASSWORD}),
    Row("GET", "metrics", public(401)),
    Row("GET", "^(?:(?:tasks|tasks/[^/]+|invite|reset|forgot)/?)?$", public(200), on="/"),
]


def listing(model, who=staff_only):
    return Row("GET", f"admin/shadow_tasks/{model}/", who(200))


def adding(model, who, status, **form):
    route = f"admin/shadow_tasks/{model}/add/"
    return [Row("GET", route, who(200)), Row("POST", route, who(status), form)]


def record(model, on, who=staff_only):
    route = f"admin/shadow_tasks/{model}/<path:object_id>/change/"
    return [Row("GET", route, who(200), on=on), Row("POST", route, who(403), on=on)]


def action(model, name, on, who, status=302, /, **form):
    """Confirmed, with all that it asks for. 302 is the way back, and 200 the page that shows a secret."""
    chosen = {"action": name, "_selected_action": f"{{{on}}}", "confirmed": "1", "reason": "Why", "understood": "on"}
    return Row("POST", f"admin/shadow_tasks/{model}/", who(status), chosen | form)


CONSOLE = [
    Row("GET", "admin/", staff_only(200)),
    Row("GET", "admin/login/", (200, 200, 200, 200, 200, 302, 302)),
    Row("POST", "admin/logout/", (302, 302, 302, 302, 302, 200, 200)),
    Row("GET", "admin/password_change/", staff_only(200)),
    Row(
        "POST",
        "admin/password_change/",
        staff_only(302),
        {"current": PASSWORD, "new": NEW_PASSWORD, "again": NEW_PASSWORD},
    ),
    Row("GET", "admin/jsi18n/", staff_only(200)),
    Row("GET", "admin/(?P<url>.*)$", staff_only(404), on="/admin/auth/group/"),
    listing("task"),
    *adding("task", staff_only, 302, title="New", role="legal", project="acme", priority=5),
    *record("task", "held"),
    Row(
        "POST",
        "admin/shadow_tasks/task/<slug:object_id>/review/",
        staff_only(302),
        {"submission": "{draft}", "decision": "approve"},
        on="in_review",
    ),
    Row("GET", "admin/shadow_tasks/task/<slug:object_id>/evidence/", staff_only(200), on="in_review"),
    Row("GET", "admin/shadow_tasks/task/run/<path:run_id>/evidence/", staff_only(200), on="run"),
    action("task", "assign", "pending", staff_only, account="{lawyer}"),
    action("task", "release", "held", staff_only),
    action("task", "reprioritise", "held", staff_only, priority=1),
    action("task", "set_deadline", "held", staff_only, deadline="2100-01-01"),
    action("task", "retry", "failed", staff_only),
    action("task", "cancel", "held", staff_only),
    action("task", "waive", "held", staff_only),
    action("task", "acknowledge", "bypassed", staff_only),
    action("task", "erase", "bypassed", admin_only),
    listing("submission"),
    Row("GET", "admin/artifacts/corporateartifact/", staff_only(200)),
    Row("GET", "admin/artifacts/corporateartifact/<slug:artifact_id>/download/", staff_only(200), on="file"),
    listing("account"),
    *adding("account", admin_only, 302, username="new", kind="machine"),
    *record("account", "admin"),
    action("account", "grant", "staff", admin_only, roles="legal"),
    action("account", "change_details", "admin", admin_only, email="mine@example.com"),
    action("account", "change_rights", "staff", admin_only, level="admin"),
    action("account", "issue_token", "admin", admin_only, 200, name="Mine"),
    action("account", "issue_reset", "admin", admin_only, 200),
    action("account", "deactivate", "lawyer", admin_only),
    action("account", "reactivate", "leaver", admin_only),
    action("account", "erase", "lawyer", admin_only),
    listing("grant"),
    action("grant", "remove", "grant", admin_only),
    listing("accountlink", admin_only),
    *adding("accountlink", admin_only, 200, roles="legal"),
    action("accountlink", "revoke", "link", admin_only),
    listing("apitoken", admin_only),
    action("apitoken", "revoke", "token", admin_only),
    listing("role"),
    *adding("role", admin_only, 302, name="new", review_policy="all"),
    *record("role", "role"),
    action("role", "set_policies", "role", admin_only, review_policy="none"),
    listing("gate"),
    *adding("gate", admin_only, 302, signer="legal", before="before:"),
    action("gate", "remove", "gate", admin_only),
    listing("orgrole"),
    action("orgrole", "acknowledge", "dropped", staff_only),
    listing("enginehost"),
    listing("workernode"),
    listing("notice"),
    action("notice", "retry", "notice", staff_only),
    listing("destination", admin_only),
    *adding("destination", admin_only, 200, name="New", channel="webhook", url="http://127.0.0.1/new"),
    *record("destination", "destination", admin_only),
    action("destination", "send_test", "destination", admin_only),
    action("destination", "edit", "destination", admin_only, name="Renamed"),
    action("destination", "replace_secret", "destination", admin_only, 200),
    action("destination", "remove", "destination", admin_only),
    listing("auditentry"),
    Row("GET", "admin/shadow_tasks/auditentry/export.<slug:format>", staff_only(200), on="csv"),
]

MATRIX = [*REST, *OTHER, *CONSOLE]
