"""The run's workspace, in which AIs can write: reading their files safely, and putting out true copies of ours."""

import os
import re
import shutil
import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from io import BytesIO
from pathlib import Path
from typing import IO

from artifacts.downloads import open_artifact
from artifacts.models import CorporateArtifact
from artifacts.names import disk_names
from artifacts.uploads import sha256_of
from shadow_tasks.text import sha256

OUR_FOLDER = "shadow"
TEXT_FILE = "submission.md"
# A file's times are too coarse to tell apart two writes that come closer than this.
SETTLED_AFTER_NS = 20_000_000

# A name in quotes or backticks, which may hold spaces, or a bare word with an extension.
_NAMED_FILE = re.compile(r"""[`"']([^`"'\n]{1,300}\.\w{1,10})[`"']|(?<![\w./\\:-])([\w./\\:-]{1,300}\.\w{1,10})""")


def names_in(text: str) -> list[str]:
    return [quoted or bare for quoted, bare in _NAMED_FILE.findall(text)]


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
        if path.is_file() and parts[0] != OUR_FOLDER and not any(part.startswith(".") for part in parts):
            files.append(path)
    return list(dict.fromkeys(files))


def digest_of(workspace: Path, name: str) -> str:
    """Empty if nothing is there. What is there but may not be shared is not opened, and matches no digest."""
    if found := shareable([name], workspace):
        return _digest(found[0])
    return "not a file" if os.path.lexists(workspace / name) else ""


def _digest(path: Path) -> str:
    found, now = path.stat(), time.time_ns()
    changed = max(found.st_mtime_ns, found.st_ctime_ns)
    return _read_digest(path, found.st_ino, found.st_size, changed if now - changed > SETTLED_AFTER_NS else now)


@lru_cache(maxsize=10_000)
def _read_digest(path: Path, *version: int) -> str:
    with path.open("rb") as file:
        return sha256_of(file)


def write_out(workspace: Path, name: str, text: str, artifacts: Sequence[CorporateArtifact]) -> list[Path]:
    """The text's file, then the others, in a folder of this name. Any that an AI has changed are put right."""
    folder = workspace / OUR_FOLDER / name
    if not os.path.realpath(folder).startswith(os.path.realpath(workspace) + os.sep):
        raise OSError(f"{folder} leads out of the workspace.")
    folder.mkdir(parents=True, exist_ok=True)
    *paths, text_file = (folder / one for one in disk_names([*(a.original_filename for a in artifacts), TEXT_FILE]))
    _put(text_file, sha256(text), lambda: BytesIO(text.encode()))
    for path, artifact in zip(paths, artifacts, strict=True):
        _put(path, artifact.sha256_hash, partial(open_artifact, artifact))
    return [text_file, *paths]


def _put(path: Path, digest: str, open_content: Callable[[], IO[bytes]]) -> None:
    if not path.is_symlink() and path.is_file() and _digest(path) == digest:
        return
    # A rename never writes through a link, and another turn that is reading the file sees all of one version.
    draft = path.with_name(f".{uuid.uuid4().hex}")
    try:
        with open_content() as content, draft.open("xb") as file:
            shutil.copyfileobj(content, file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
