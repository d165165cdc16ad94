"""What changed in the work that a sign-off shows, from one round to the next."""

from dataclasses import dataclass

from artifacts.models import CorporateArtifact
from shadow_tasks.db import rows
from shadow_tasks.models import Kind, Round
from shadow_tasks.tasks import diff
from shadow_tasks.tasks.ancestors import AncestorOutput, ancestor_outputs, plain, quoted

_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}", "skipped": "[{}]\n"}


@dataclass(frozen=True)
class Difference:
    title: str
    text: list[diff.Piece]
    files: list[diff.FileChange]


def differences(asked: Round, shown: list[AncestorOutput]) -> list[Difference]:
    """Only the pieces that differ. Empty in a first round, and for other kinds of task."""
    earlier = rows.one(Round, task_id=asked.task_id, number=asked.number - 1) if asked.kind == Kind.SIGN_OFF else None
    if earlier is None:
        return []
    before, after = ({_name(one): one for one in outputs} for outputs in (ancestor_outputs(earlier), shown))
    found = [Difference("The request", diff.changes(earlier.brief, asked.brief), [])]
    for item_id, output in (before | after).items():
        (old_text, old_files), (new_text, new_files) = _content(before.get(item_id)), _content(after.get(item_id))
        found.append(
            Difference(output.upstream.title, diff.changes(old_text, new_text), diff.file_changes(old_files, new_files))
        )
    return [one for one in found if one.text or one.files]


def _name(output: AncestorOutput) -> str | int:
    return output.upstream.item_id or output.upstream.position


def _content(output: AncestorOutput | None) -> tuple[str, list[CorporateArtifact]]:
    return (output.text, output.files) if output else ("", [])


def as_markdown(asked: Round, shown: list[AncestorOutput]) -> str:
    if asked.kind != Kind.SIGN_OFF or asked.number == 1:
        return ""
    found = differences(asked, shown)
    legend = "Removed text stands as `[-old-]`, and added text as `{+new+}`." if found else "Nothing has changed."
    parts = [f"## What changed since round {asked.number - 1}", legend]
    for one in found:
        parts += [f"### {plain(one.title)}", quoted("".join(_MARKS[part.kind].format(part.text) for part in one.text))]
        parts.append("\n".join(f"- File {change}: {plain(name)}" for name, change in one.files))
    return "\n\n".join(filter(None, parts))
