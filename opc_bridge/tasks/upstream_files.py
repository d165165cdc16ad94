"""Copies the files of AI ancestors out of the engine's workspace, so that a task's holder can download them."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from django.conf import settings

from artifacts.uploads import MB, Upload
from opc_bridge.contract import BRIDGE_VOICE, EngineRecords, EngineRef
from opc_bridge.tasks.workspace import names_in, shareable
from shadow_tasks.models import Upstream
from shadow_tasks.tasks.engine import attach_upstream_files, post_mail
from shadow_tasks.tasks.transitions import OPEN

MOST_FILES = 50

logger = logging.getLogger(__name__)


def open_files(
    records: EngineRecords, ref: EngineRef, wanted: Mapping[str, Any], text: str, opened: ExitStack
) -> tuple[list[Upload], list[str]]:
    """An item's files, each named by its path in the workspace, and the paths of those that are over the limits."""
    workspace, claimed = records.files_of(ref, wanted["item_id"])
    claimed += [name for manager in wanted.get("managers", ()) for name in records.files_of(ref, manager)[1]]
    found = shareable([*claimed, *names_in(text), *names_in(wanted.get("named_in", ""))], workspace)
    files = {file.relative_to(workspace.resolve()).as_posix(): file for file in found}
    fitting = [name for name, file in files.items() if file.stat().st_size <= settings.SHADOW_MAX_FILE_SIZE_MB * MB]
    uploads = [Upload(name, opened.enter_context(files[name].open("rb"))) for name in fitting[:MOST_FILES]]
    return uploads, [name for name in files if name not in fitting[:MOST_FILES]]


def left_out_words(title: str, names: list[str]) -> str:
    limits = f"{MOST_FILES} files of up to {settings.SHADOW_MAX_FILE_SIZE_MB} MB"
    return f'Not copied from "{title}", since the limit is {limits}: {", ".join(names)}'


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
    with ExitStack() as opened:
        uploads, left_out = open_files(records, ref, upstream.pending_files or {}, upstream.text, opened)
        if left_out:
            text = f"{BRIDGE_VOICE} {left_out_words(upstream.title, left_out)}"
            post_mail(task_id=upstream.task_id, message_id=upstream.id, text=text)
        attach_upstream_files(upstream_id=upstream.id, uploads=uploads)
