"""The audit trail: one hash chain, which is also the feed of events."""

from shadow_tasks.audit.chain import Change, entries_after, head, record, record_all
from shadow_tasks.audit.names import Action

__all__ = ["Action", "Change", "entries_after", "head", "record", "record_all"]
