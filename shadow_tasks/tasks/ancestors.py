"""What fed a task, and the whole brief that includes it."""

import re
from dataclasses import dataclass

from artifacts.models import CorporateArtifact
from shadow_tasks import links
from shadow_tasks.audit import erased
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Outcome, Round, Submission, Upstream
from shadow_tasks.tasks.files import files_by

AUTHOR_KINDS = {"ai": "an AI role", "person": "a person", "machine": "a machine"}
OUTCOME_WORDS = {
    Outcome.DELIVER: "Delivered",
    Outcome.DECLINE: "Declined",
    Outcome.APPROVE: "Approved",
    Outcome.REJECT: "Rejected",
    Outcome.DELEGATE: "Delegated",
    Outcome.REQUEST_CHANGES: "Changes requested",
}
# In the text and not in a column, so that the audit trail's digest covers it, and every copy of the text carries it.
_NO_ANSWER = "[This role has given no answer that counts. Nothing here is its work or its approval.]"


def unanswered(record: str) -> str:
    """The ancestor's text for a shadow role with no submission. `record` is what the engine holds, such as a waiver."""
    return f"{_NO_ANSWER}\n\n{record}".strip()


@dataclass(frozen=True)
class AncestorOutput:
    upstream: Upstream
    submission: Submission | None
    author: str
    files: list[CorporateArtifact]

    @property
    def text(self) -> str:
        return (self.submission or self.upstream).text

    @property
    def author_kind(self) -> str:
        if self.submission:
            return self.submission.author_kind
        return "nobody" if self.text.startswith((_NO_ANSWER, erased.TEXT)) else "ai"

    @property
    def outcome(self) -> Outcome | None:
        return Outcome(self.submission.outcome) if self.submission else None

    @property
    def byline(self) -> str:
        if self.author_kind == "nobody":
            return f"No answer from {self.author}"
        how = f"{OUTCOME_WORDS[self.outcome]} by" if self.outcome else "From"
        return f"{how} {self.author}, {AUTHOR_KINDS[self.author_kind]}"


def ancestor_outputs(asked: Round) -> list[AncestorOutput]:
    upstream = sorted(rows.where(Upstream, task_id=asked.task_id, round=asked.upstream_round), key=lambda u: u.position)
    submissions = rows.by_id(Submission, [row.submission_id for row in upstream])
    authors = rows.by_id(Account, [submission.author_id for submission in submissions.values()])
    files = files_by("submission_id", list(submissions)) | files_by("upstream_id", [row.id for row in upstream])
    outputs = []
    for row in upstream:
        submission = submissions.get(row.submission_id or "")
        author = str(authors[submission.author_id]) if submission else row.role
        outputs.append(AncestorOutput(row, submission, author, files.get(row.submission_id or row.id, [])))
    return outputs


def whole_brief(asked: Round, ancestors: list[AncestorOutput]) -> str:
    """The assignment, the feedback and every ancestor's output, as one Markdown document."""
    parts = [asked.brief]
    if asked.feedback:
        parts += ["## What to change this time", quoted(asked.feedback)]
    if ancestors:
        parts.append("## The work so far")
    for output in ancestors:
        parts += [f"### {plain(output.upstream.title)}", f"{plain(output.byline)}.", quoted(output.text)]
        parts.append(
            "\n".join(
                f"- [{plain(file.original_filename)}]({links.download_path(file.id)}) ({file.file_size_bytes} bytes)"
                for file in output.files
            )
        )
    return "\n\n".join(filter(None, parts))


def plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>]|\b_|_\b)", r"\\\1", " ".join(text.split()))


def quoted(text: str) -> str:
    """Fenced, so that the text arrives unchanged and cannot pose as another author's section."""
    if not text:
        return ""
    fence = "```"
    while fence in text:
        fence *= 2
    return f"{fence}markdown\n{text}\n{fence}"
