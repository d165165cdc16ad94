"""A task's submissions, as its page shows them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from artifacts.models import CorporateArtifact
from shadow_tasks.admin import display, policy_words
from shadow_tasks.db import rows
from shadow_tasks.models import Account, Review, Status, Submission, Task
from shadow_tasks.tasks.files import files_by
from shadow_tasks.tasks.transitions import ACCEPTED


@dataclass(frozen=True)
class Answer:
    submission: Submission
    files: list[CorporateArtifact]
    review: Review | None
    # What became of it, as a badge.
    standing: str
    # What was in force when it was given. Empty for a late one.
    policy: str
    # The titles of the work that it sent back.
    sent_back: list[str]


def answers_to(task: Task, recorded: Mapping[str, dict[str, Any]]) -> list[Answer]:
    """Newest first. `recorded` has the details of each `submitted` entry, by submission."""
    submissions = list(task.submissions.select_related("author", "review__reviewer").order_by("-round", "-created_at"))
    files = files_by("submission_id", [submission.id for submission in submissions])
    named = rows.by_id(
        Account, [one for entry in recorded.values() for one in entry.get("policy", {}).get("named", ())]
    )
    any_sent_back = any(submission.send_back for submission in submissions)
    titles = dict(task.upstream.order_by("round").values_list("item_id", "title")) if any_sent_back else {}
    answers = []
    for submission in submissions:
        review, entry = getattr(submission, "review", None), recorded.get(submission.id)
        is_decision = entry is not None and "shown" in entry
        standing = display.DECISIONS[submission.outcome] if is_decision else _standing(task, submission, review)
        answers.append(
            Answer(
                submission,
                files.get(submission.id, []),
                review,
                display.badge(*standing),
                policy_words.when_answered(entry, named) if entry else "",
                [titles[item] for item in submission.send_back if item in titles],
            )
        )
    return answers


def _standing(task: Task, submission: Submission, review: Review | None) -> tuple[str, str]:
    if submission.late:
        return "Late: not used", "plain"
    if review and not review.approved:
        return "Sent back", "warn"
    if submission.round < task.round:
        return "Superseded", "plain"
    if task.status == Status.IN_REVIEW:
        return "Awaiting review", "info"
    if task.status in ACCEPTED:
        return "Approved" if review else "Accepted", "good"
    return "Not used", "plain"
