"""Turns an accepted submission, or a decision by staff, into words and files for the engine."""

from collections.abc import Sequence
from pathlib import Path

from artifacts.models import CorporateArtifact
from opc_bridge.contract import BRIDGE_VOICE, Question, Reply
from opc_bridge.tasks.voice import disown
from opc_bridge.tasks.workspace import write_out
from shadow_tasks.models import Ending, Task
from shadow_tasks.signoffs.runs import RunTask
from shadow_tasks.signoffs.signers import decisions_on
from shadow_tasks.signoffs.statement import attribution
from shadow_tasks.tasks.files import files_by
from shadow_tasks.tasks.rounds import current_round

LONGEST_INLINE_TEXT = 50_000  # More would crowd out the rest of a model's prompt. The file always has all of it.


def reply_to(question: Question) -> Reply | None:
    """The reply to exactly this turn. An earlier round's answer, a late one or an unreviewed one is never it."""
    task = Task.objects.get(key=question.ref.key)
    if current_round(task).turn != question.item.turn:
        return None
    return reply_of(RunTask(task, decisions_on(task)), question.workspace)


def reply_of(entry: RunTask, workspace: Path, longest: int = LONGEST_INLINE_TEXT) -> Reply | None:
    """With its files put in the workspace. The engine calls every shadow role `native`, so this says who answered."""
    task, said = entry.task, f"{BRIDGE_VOICE} {attribution(entry)}"
    if task.ending in (Ending.CANCELLED, Ending.WAIVED):
        return Reply(task.ending, task.ending, f"{said} Reason: {disown(task.status_reason)}")
    if not entry.answers:
        return None
    attached, paths = files_by("submission_id", [one.id for one in entry.answers]), []
    for one in entry.answers:
        words, files = written_out(workspace, one.id, one.text, attached[one.id], longest)
        paths += files
        said += (
            f"\n{words}" if len(entry.answers) == 1 else f"\n\nFrom {entry.authors[one.author_id].username}:\n{words}"
        )
    last = entry.answers[-1]
    return Reply(last.id, last.outcome, said.strip(), paths, last.delegations)


def written_out(
    workspace: Path, name: str, text: str, artifacts: Sequence[CorporateArtifact], longest: int
) -> tuple[str, list[Path]]:
    """The paths come first, because the engine clips text from the end and does not always pass on a list of files."""
    text_file, *attached = files = write_out(workspace, name, text, artifacts)
    inline = disown(text[:longest])
    if len(text) > longest:
        inline += f"\n\n{BRIDGE_VOICE} The text goes on. Read the rest in {text_file}"
    return "\n".join([*(f"File: {path}" for path in attached), f"Whole text: {text_file}", "", inline]), files
