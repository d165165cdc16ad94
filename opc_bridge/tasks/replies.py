"""Turns an accepted submission, or a decision by staff, into words and files for the engine."""

import shutil
from io import BytesIO
from pathlib import Path
from typing import IO

from artifacts.downloads import open_artifact
from artifacts.names import disk_names
from opc_bridge.contract import BRIDGE_VOICE, Question, Reply
from shadow_tasks.models import Ending, Review, Submission, Task
from shadow_tasks.tasks.engine import answer_for
from shadow_tasks.tasks.files import files_by
from shadow_tasks.tasks.rounds import current_round

WORKSPACE_FOLDER = "shadow"
TEXT_FILE = "submission.md"
LONGEST_INLINE_TEXT = 50_000  # More would crowd out the rest of a model's prompt. The file always has all of it.

_OUTCOMES = {
    "deliver": "Delivered",
    "decline": "Declined",
    "approve": "Approved",
    "reject": "Rejected",
    "delegate": "Delegated",
}
_STAFF_DECISIONS = {
    Ending.CANCELLED.value: "Staff cancelled this work. Role {role} did not answer, and nothing was approved.",
    Ending.WAIVED.value: "Staff waived this work, so the run goes on without it. Role {role} did NOT sign it off.",
}


def reply_to(question: Question) -> Reply | None:
    """The reply to exactly this turn, with its files put in the engine's workspace."""
    ref, turn = question.ref, question.item.turn
    task = Task.objects.get(key=ref.key)
    if task.ending in _STAFF_DECISIONS and current_round(task).turn == turn:
        decision = _STAFF_DECISIONS[task.ending].format(role=ref.role)
        return Reply(task.ending, task.ending, f"{BRIDGE_VOICE} {decision} Reason: {task.status_reason}")
    submission = answer_for(key=ref.key, turn=turn)
    if submission is None:
        return None

    text_file, *attached = files = _export(submission, question.workspace)
    # The paths come first, because the engine clips text from the end and does not always pass on a list of files.
    lines = [
        f"{BRIDGE_VOICE} {_attribution(submission, task.role_id, ref.role)}",
        *(f"File: {path}" for path in attached),
    ]
    lines.append(f"Whole text: {text_file}")
    text = submission.text
    if len(text) > LONGEST_INLINE_TEXT:
        text = f"{text[:LONGEST_INLINE_TEXT]}\n\n{BRIDGE_VOICE} The text goes on. Read the rest in {text_file}"
    whole = "\n".join([*lines, "", text]).strip()
    return Reply(submission.id, submission.outcome, whole, files, submission.delegations)


def _attribution(submission: Submission, role: str, asked_role: str) -> str:
    """The engine's own records call every shadow role `native`, so this line is where it learns who answered."""
    model = submission.provenance.get("model")
    author = f"{submission.author.username} (a {submission.author_kind}{f', model {model}' if model else ''})"
    review = Review.objects.filter(submission=submission, approved=True).first()
    signed = f", and approved by {review.reviewer.username}" if review else ""
    words = f"{_OUTCOMES[submission.outcome]} by {author} in role {role}{signed}."
    if role != asked_role:
        words += f" Role {asked_role} did not answer: its task was passed to role {role}."
    return " ".join(words.split())


def _export(submission: Submission, workspace: Path) -> list[Path]:
    """The text's file, then the attached ones. Writing them again after a crash gives the same result."""
    folder = workspace / WORKSPACE_FOLDER / submission.id
    if not folder.resolve().is_relative_to(workspace.resolve()):
        raise OSError(f"{folder} leads out of the workspace.")
    folder.mkdir(parents=True, exist_ok=True)
    artifacts = files_by("submission_id", [submission.id])[submission.id]
    *paths, text_file = (folder / name for name in disk_names([*(a.original_filename for a in artifacts), TEXT_FILE]))
    _write(text_file, BytesIO(submission.text.encode()))
    for path, artifact in zip(paths, artifacts, strict=True):
        with open_artifact(artifact) as content:
            _write(path, content)
    return [text_file, *paths]


def _write(path: Path, content: IO[bytes]) -> None:
    path.unlink(missing_ok=True)  # Never write through a link that was left under this name.
    with path.open("xb") as file:
        shutil.copyfileobj(content, file)
