"""A company with one of everything that the console shows."""

from datetime import timedelta
from types import SimpleNamespace

from django.utils import timezone

from shadow_tasks.accounts import account_links, sessions
from shadow_tasks.accounts.accounts import RoleGrant
from shadow_tasks.db.writing import writing
from shadow_tasks.models import Account, EngineHost, Notice, Task, WorkerNode
from shadow_tasks.notifications import destinations
from shadow_tasks.signoffs import gates, org_roles
from shadow_tasks.signoffs.terms import gate_key
from shadow_tasks.tasks import claims, engine, policies, reviewing
from shadow_tasks.tasks.parking import Ancestor
from tests.support import cast

BRIEF = """\
Review the **Acme supply agreement** before it goes to the client.

## Acceptance criteria

- Liability is capped at twelve months' fees
- The governing law is named
"""
FIRST_DRAFT = (
    "## Opinion\n\nThe agreement is acceptable. Liability is unlimited under clause 9.\n\nPayment is due in 30 days."
)
SECOND_DRAFT = (
    "## Opinion\n\nThe agreement is acceptable once amended. Liability is capped at twelve months' fees under "
    "clause 9.\n\nPayment is due in 30 days.\n\nEnglish law governs."
)


def aged(task, **ago):
    """Move some of a task's times this many hours into the past."""
    Task.objects.filter(id=task.id).update(**{name: timezone.now() - timedelta(hours=n) for name, n in ago.items()})
    task.refresh_from_db()
    return task


def busy_day(suffix=""):
    """It can be staged again with another suffix."""
    admin = Account.objects.filter(is_superuser=True).first() or cast.account("administrator", admin=True)
    lawyer = cast.account(
        f"lawyer{suffix}", "legal", "finance", display_name="Contract lawyer", email="law@example.com"
    )
    drafter = cast.account(f"drafter{suffix}", "legal", "research", machine=True)
    policies.set_role_policy(actor=admin, name="legal", review_policy="machine")
    home = f"/srv/acme{suffix}/.opc"
    host = EngineHost.objects.create(home=home, label="opc ui", machine="office-1", pid=4242)
    EngineHost.objects.create(
        home="/srv/globex/.opc",
        label="runengine",
        machine="office-2",
        pid=7,
        last_seen_at=timezone.now() - timedelta(hours=5),
    )
    WorkerNode.objects.create(account=drafter, machine="gpu-1", provider="ollama", model="llama3.3")

    def parked(title, role, hours, **fields):
        fields = {"engine_home": home, "project": "acme", "brief": BRIEF} | fields
        return aged(cast.parked(title=title, role=role, **fields), parked_at=hours)

    in_review = parked(
        "Legal opinion on the Acme supply agreement",
        "legal",
        6,
        ancestors=[Ancestor("Draft the agreement", "writer", "1. Parties\n2. Term")],
        dependants={"send": {"title": "Send the agreement", "role": "sales"}},
    )
    first = cast.answered(in_review, drafter, FIRST_DRAFT)
    reviewing.review(
        actor=admin, task_id=in_review.id, submission_id=first.id, approve=False, comment="Cap the liability."
    )
    made = {"provider": "ollama", "model": "llama3.3", "machine": "gpu-1"}
    draft = cast.answered(in_review, drafter, SECOND_DRAFT, provenance=made, files=[cast.upload("redline.docx")])

    failed = parked("Summarise the 2026 filings", "research", 9)
    claims.claim(actor=drafter, task_id=failed.id)
    claims.fail(actor=drafter, task_id=failed.id, reason="The brief is longer than the model's context.")
    overdue = aged(parked("Approve the Q1 budget", "finance", 70), deadline=22)
    claims.claim(actor=lawyer, task_id=overdue.id)
    unstaffed = parked("审核品牌手册", "design", 30)
    stranded = parked("Sign off the Globex invoice", "finance", 8, engine_home="/srv/globex/.opc", project="globex")
    cast.answered(stranded, lawyer)
    delayed = parked("Check the expense policy", "finance", 2)
    cast.answered(delayed, lawyer)
    engine.note_resume_problem(task_id=delayed.id, reason="The run is paused by its owner.")
    bypassed = parked("Clear the press release", "legal", 4)
    engine.raise_alarm(task_id=bypassed.id, reason="The work item was approved by hand in the Office UI.")
    running = parked("Survey the competitors' pricing", "research", 1)
    with writing():
        claims.take(drafter, running, lease=timedelta(hours=1), token="attempt", node="gpu-1")
    waiting = [parked(f"Review supplier contract {number}", "legal", number) for number in range(1, 3)]

    # Switched off, so that nothing is ever sent.
    destination = destinations.save_destination(
        actor=admin, name="Billing", channel="webhook", url="http://127.0.0.1/hook/hunter2", is_active=False
    )
    notice = Notice.objects.create(
        channel="email", topic="overdue", task=overdue, account=lawyer, state="failed", attempts=8,
        error="The mail server refused the connection.", lane=lawyer.id,
    )  # fmt: skip
    sessions.issue_api_token(actor=admin, account=drafter, name="gpu-1")
    account_links.invite(actor=admin, grants=[RoleGrant("design", "acme")], email="designer@example.com")
    return SimpleNamespace(**locals())


def org_file(*shadow_roles, home="/engine", roles=("writer", "counsel", "brand", "publisher")):
    """An engine has read an org file in which these are the shadow roles."""
    held = {name: name in shadow_roles for name in roles}
    org_roles.note_roles(home=home, org="newsroom", held=held, saved_at=timezone.now())


def launch(admin):
    """One run: a release is sent back once, and now has one of its two approvals. An org file has lost both roles."""
    ada = cast.account("ada", "counsel", display_name="Ada Okafor")
    mei = cast.account("mei", "counsel", display_name="Mei Lin")
    org_file("counsel", "brand")
    gate = gates.add_gate(actor=admin, signer="counsel", before="publisher", approvals=2)
    run = {"run_id": "run-7", "project": "acme"}

    def ask(turn, text, prices):
        return cast.sign_off(
            2,
            key=gate_key("publish", gate.id),
            turn=turn,
            role="counsel",
            title="Sign off before: Publish the press release",
            brief="Approve the release only if it can go out **as it stands**.",
            ancestors=[cast.draft(text, files=[cast.upload("prices.csv", prices)])],
            dependants={"publish": {"title": "Publish the press release", "role": "publisher"}},
            **run,
        )

    sign_off = ask("1", "Acme Sleep cures insomnia.\n\nIt goes on sale on Monday.", b"sleep,9")
    cast.decided(sign_off, ada)
    cast.decided(sign_off, mei, "request_changes", "We cannot say that it cures anything.")
    ask("2", "Acme Sleep may help you rest.\n\nIt goes on sale on Monday.", b"sleep,12")
    cast.decided(sign_off, mei, text="Fine now.")
    logo = cast.parked(title="Choose the launch logo", role="brand", **run)
    org_file()
    return SimpleNamespace(**locals())
