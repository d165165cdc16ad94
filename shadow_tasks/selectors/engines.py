from shadow_tasks.db import rows
from shadow_tasks.models import EngineHost, Task


def engine_is_online(task: Task) -> bool:
    """Whether a process that could resume this task's run is up."""
    return any(host.online for host in rows.where(EngineHost, home=task.engine_home))
