"""Copies the files of AI ancestors out of the engine's workspace, so that a task's holder can download them."""

import logging
import re
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings

from artifacts.uploads import MB, Upload
from opc_bridge.contract import BRIDGE_VOICE, EngineRecords, EngineRef
from opc_bridge.tasks.replies import WORKSPACE_FOLDER
from shadow_tasks.models import Upstream
from shadow_tasks.tasks.engine import attach_upstream_files, post_mail
from shadow_tasks.tasks.transitions import OPEN

MOST_FILES = 50

# A name in quotes or backticks, which may hold spaces, or a bare word with an extension.
_NAMED_FILE = re.compile(r"""[`"']([^`"'\n]{1,300}\.\w{1,10})[`"']|(?<![\w./\\:-])([\w./\\:-]{1,300}\.\w{1,10})""")

logger = logging.getLogger(__name__)


def copy_pending(records: EngineRecords, task_id: str = "") -> None:
    """For one task, or for all the open ones that still lack their files."""
    pending = Upstream.objects.filter(pending_files__isnull=False, task__engine_home=records.home)
    pending = pending.filter(task_id=task_id) if task_id else pending.filter(task__status__in=OPEN)
    for upstream in pending.select_related("task"):
        try:
            _copy(upstream, records)
        except Exception as error:  # One task's trouble must not keep the others from their files.
            logger.warning("The files of %r are not copied yet: %s", upstream.title, error)


def _copy(upstream: Upstream, records: EngineRecords) -> None:
    ref = EngineRef.from_json(upstream.task.engine_ref)
    workspace, claimed = records.files_of(ref, (upstream.pending_files or {})["item_id"])
    named = (quoted or bare for quoted, bare in _NAMED_FILE.findall(upstream.text))
    files = shareable([*claimed, *named], workspace)
    fitting = [file for file in files if file.stat().st_size <= settings.SHADOW_MAX_FILE_SIZE_MB * MB][:MOST_FILES]
    if left_out := [file.name for file in files if file not in fitting]:
        limits = f"{MOST_FILES} files of up to {settings.SHADOW_MAX_FILE_SIZE_MB} MB"
        text = f'{BRIDGE_VOICE} Not copied from "{upstream.title}", since the limit is {limits}: {", ".join(left_out)}'
        post_mail(task_id=upstream.task_id, message_id=upstream.id, text=text)
    with ExitStack() as opened:
        uploads = [Upload(file.name, opened.enter_context(file.open("rb"))) for file in fitting]
        attach_upstream_files(upstream_id=upstream.id, uploads=uploads)


def shareable(names: Iterable[str], workspace: Path) -> list[Path]:
    """An AI can name any path. Only its workspace's files count, less hidden ones and other people's submissions."""
    workspace = workspace.resolve()
    files = []
    for name in dict.fromkeys(names):
        try:
            path = (workspace / name).resolve(strict=True)
            parts = path.relative_to(workspace).parts
        except (OSError, ValueError, RuntimeError):  # Missing, outside, not a path at all, or a loop of links.
            continue
        if path.is_file() and parts[0] != WORKSPACE_FOLDER and not any(part.startswith(".") for part in parts):
            files.append(path)
    return list(dict.fromkeys(files))
