"""Shows a shadow role's mail on its tasks."""

from functools import lru_cache

from opc_bridge.contract import EngineRecords, EngineRef, Letter
from shadow_tasks.tasks.engine import post_mail


def forward(records: EngineRecords, ref: EngineRef, task_id: str) -> None:
    for letter in records.letters_for(ref):
        _post(task_id, letter)


@lru_cache(maxsize=100_000)  # Posting again changes nothing, but takes the write lock.
def _post(task_id: str, letter: Letter) -> None:
    post_mail(task_id=task_id, message_id=letter.id, text=letter.text)
