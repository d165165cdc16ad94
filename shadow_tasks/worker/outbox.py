"""Finished answers that the server has not acknowledged, kept on disk so that they outlive this process."""

import base64
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import orjson
from filelock import BaseFileLock, FileLock, Timeout

from shadow_tasks.worker.answers import Answer

logger = logging.getLogger(__name__)


@dataclass
class Claim:
    task_id: str
    round: int
    title: str
    token: str
    lease_seconds: float


class Kept:
    """One answer's file. Its lock stops another worker on this machine from delivering it too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saved = False
        self._lock: BaseFileLock | None = None

    @classmethod
    def new(cls, folder: Path, claim: Claim) -> "Kept":
        return cls(folder / f"{claim.task_id}-{claim.round}-{secrets.token_hex(4)}.json")

    def lock(self) -> None:
        if self._lock is None:
            lock = FileLock(self.path.with_suffix(".lock"), thread_local=False)
            lock.acquire(blocking=False)
            self._lock = lock

    def unlock(self) -> None:
        if self._lock:
            self._lock.release()
            if not self.path.exists():
                with suppress(OSError):
                    os.unlink(self._lock.lock_file)
            self._lock = None

    def save(self, claim: Claim, answer: Answer) -> None:
        files = [(name, base64.b64encode(content).decode()) for name, content in answer.files]
        content = orjson.dumps({"claim": asdict(claim), "answer": vars(answer) | {"files": files}})
        draft = self.path.with_suffix(".new")
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.lock()
            with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.path)
        except OSError as error:
            logger.error("Cannot keep the answer on disk, so it lasts only as long as this process: %s", error)
        else:
            self.saved = True

    def read(self) -> tuple[Claim, Answer]:
        content = orjson.loads(self.path.read_bytes())
        files = [(name, base64.b64decode(text)) for name, text in content["answer"]["files"]]
        self.saved = True
        return Claim(**content["claim"]), Answer(**content["answer"] | {"files": files})

    def discard(self) -> None:
        if self.saved:
            self.path.unlink(missing_ok=True)

    def set_aside(self) -> Path:
        """It will not be sent again, and a person can still read it."""
        return self.path.replace(self.path.with_suffix(".refused"))


def kept_answers(folder: Path) -> Iterator[tuple[Kept, Claim, Answer]]:
    """What earlier processes left, each locked."""
    for path in sorted(folder.glob("*.json")):
        kept = Kept(path)
        try:
            kept.lock()
            claim, answer = kept.read()
        except (Timeout, FileNotFoundError):
            kept.unlock()
        except (OSError, ValueError, KeyError, TypeError) as error:
            logger.error("Cannot read the kept answer %s: %s", path, error)
            kept.unlock()
        else:
            yield kept, claim, answer
