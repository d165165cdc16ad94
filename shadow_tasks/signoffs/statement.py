"""Says, from the record alone, who answered what in a run."""

from collections.abc import Collection, Iterable

from shadow_tasks import links
from shadow_tasks.audit import Action
from shadow_tasks.db import rows
from shadow_tasks.models import Account, AuditEntry, Ending, Kind, Note, Outcome, Review, Submission
from shadow_tasks.signoffs.runs import RunTask
from shadow_tasks.signoffs.standing import State
from shadow_tasks.tasks.ancestors import OUTCOME_WORDS

LONGEST_REASON = 500
NOBODY = "Nobody was asked to sign or answer anything in this run."
# Bad news comes first.
_ORDER = [State.REFUSED, State.VOID, State.WAIVED, State.CHANGES_REQUESTED, State.STALLED, State.OPEN, State.GIVEN]
_STAFF_DECISIONS = {
    Ending.CANCELLED.value: "Staff cancelled this work. Role {role} did not answer, and nothing was approved.",
    Ending.WAIVED.value: "Staff waived this work, so the run goes on without it. Role {role} did NOT sign it off.",
}


def attribution(entry: RunTask) -> str:
    """Who gave a task's answer, or what staff decided in its place. Empty if there is neither."""
    task = entry.task
    asked_role = task.role_id if task.kind == Kind.SIGN_OFF else task.engine_ref.get("role", task.role_id)
    if task.ending in _STAFF_DECISIONS:
        return _STAFF_DECISIONS[task.ending].format(role=asked_role)
    if not entry.answers:
        return ""
    last = entry.answers[-1]
    authors = " and ".join(_author(one, entry.authors[one.author_id]) for one in entry.answers)
    review = rows.one(Review, submission_id=last.id, approved=True)
    reviewed = f", and approved by {review.reviewer.username}" if review else ""
    words = f"{OUTCOME_WORDS[Outcome(last.outcome)]} by {authors} in role {task.role_id}{reviewed}."
    if task.role_id != asked_role:
        words += f" Role {asked_role} did not answer: its task was passed to role {task.role_id}."
    return " ".join(words.split())


def _author(submission: Submission, account: Account) -> str:
    model = submission.provenance.get("model")
    return f"{account.username} (a {submission.author_kind}{f', model {model}' if model else ''})"


def statement(entries: Iterable[RunTask], outdated: Collection[str]) -> str:
    """A Markdown list. `outdated` holds the keys of the tasks whose inputs have changed since they were shown."""
    listed = [one for one in entries if not (one.task.kind == Kind.DELEGATE and one.state == State.GIVEN)]
    listed.sort(key=lambda one: (_ORDER.index(one.state), one.task.key not in outdated))
    return "\n".join(line for one in listed for line in _lines(one, one.task.key in outdated)) or NOBODY


def _lines(entry: RunTask, outdated: bool) -> list[str]:
    task = entry.task
    words = attribution(entry) or _unanswered(entry)
    if entry.state == State.GIVEN and task.kind != Kind.SIGN_OFF:
        words += " This was a review." if task.kind == Kind.REVIEW else " This was ordinary work, not a sign-off."
    by_staff = list(AuditEntry.objects.filter(task_id=task.id, action__in=_STAFF_DECISIONS).order_by("id"))
    if task.ending in _STAFF_DECISIONS:
        words += f" {_decided_by(by_staff.pop())}"
    elif entry.state != State.GIVEN or task.kind == Kind.SIGN_OFF:
        words += "".join(f" They wrote: {quote(one.text)}" for one in entry.answers if one.text.strip())
    if outdated and entry.standing.allows:
        words = f"OUT OF DATE, because the work has changed since. {words}"
    began = AuditEntry.objects.filter(task_id=task.id, action=Action.WENT_AHEAD).values("id")
    notes = Note.objects.filter(entry_id__in=began).order_by("entry_id").values_list("text", flat=True)
    refusals = task.submissions.filter(outcome__in=[Outcome.REJECT, Outcome.DECLINE], late=False, round__lt=task.round)
    earlier = [f"In round {one.round}, {one.author.username} refused: {quote(one.text)}" for one in refusals]
    earlier += [f"Staff {one.action} an earlier round, which nobody signed. {_decided_by(one)}" for one in by_staff]
    return [f"- {quote(task.title)}: {words} {links.task_url(task.id)}", *(f"  - {one}" for one in (*earlier, *notes))]


def _decided_by(entry: AuditEntry) -> str:
    reason = rows.one(Note, entry_id=entry.id)
    return f"Decided by {Account.objects.get(id=entry.actor_id).username}: {quote(reason.text if reason else '')}"


def _unanswered(entry: RunTask) -> str:
    role = entry.task.role_id
    if entry.task.ending == Ending.BYPASSED:
        return f"ALARM: the engine went on without an answer from role {role}."
    if entry.state == State.VOID:
        return f"Withdrawn. Role {role} gave no answer that counts."
    return f"Role {role} has not answered yet."


def quote(text: str) -> str:
    """On one line and in quotation marks that it cannot close, so that nobody's words can pose as ours."""
    line = " ".join(text.split()).translate(str.maketrans('"“”`<', "''''‹"))
    return f'"{line[:LONGEST_REASON]}{"…" * (len(line) > LONGEST_REASON)}"'
