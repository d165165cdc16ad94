"""Who must approve, and before what."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

DELIVERY = ""  # What a gate stands before, in place of a role. No role has this name.


@dataclass(frozen=True)
class Terms:
    approvals: int = 1  # By different accounts.
    named: frozenset[str] = frozenset()  # If any accounts are named, only they count.
    machines: bool = False

    def met_by(self, approvers: Mapping[str, bool]) -> bool:
        """`approvers` says of each account whether it acted as a machine."""
        counted = {account for account, is_machine in approvers.items() if self.machines or not is_machine}
        return len(counted & self.named if self.named else counted) >= self.approvals

    @property
    def strictness(self) -> tuple[int, bool, bool]:
        return self.approvals, bool(self.named), not self.machines


@dataclass(frozen=True)
class Rule:
    """A gate, as the check reads it."""

    id: str
    signer: str
    before: str
    terms: Terms = Terms()


def gate_key(item_id: str, gate_id: str) -> str:
    """The key of the sign-off that a gate opens for an item."""
    return f"{item_id}/gate/{gate_id}"
