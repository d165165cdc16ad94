"""The silicon node: holds a role from another machine. It speaks HTTP only, and imports no Django."""

from shadow_tasks.worker.answers import Deliverable
from shadow_tasks.worker.faults import NodeFault, PassingFault, TaskFault
from shadow_tasks.worker.runner import ShadowWorker

__all__ = ["Deliverable", "NodeFault", "PassingFault", "ShadowWorker", "TaskFault"]
