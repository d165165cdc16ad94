"""Policies and terms, in words."""

from collections.abc import Mapping, Sequence
from typing import Any

from shadow_tasks.models import Account, ReviewPolicy, Status


def terms(approvals: int, named: Sequence[Account], machines_may_sign: bool) -> str:
    needed = f"{approvals} approval{'s' * (approvals > 1)}"
    among = f", from {', '.join(sorted(map(str, named)))}" if named else ""
    return f"{needed}{among}. {'Machines may sign' if machines_may_sign else 'People only'}."


def own_work(allowed: bool) -> str:
    return "Own work allowed" if allowed else "Nobody decides on their own work"


def when_answered(entry: Mapping[str, Any], accounts: Mapping[str, Account]) -> str:
    """From the details of a `submitted` entry. An early one holds no policy, and proves only where the answer went."""
    policy = entry.get("policy")
    if policy is None:
        went = "went to review" if entry["status"] == Status.IN_REVIEW else "was accepted with no review here"
        return f"Not recorded. The answer {went}."
    if "approvals" in policy:
        machines = policy["machines_may_sign"] and not policy["people_only"]
        needed = terms(policy["approvals"], [accounts[one] for one in policy["named"]], machines)
        return f"{needed} {own_work(policy['own_work_allowed'])}."
    parts = [str(ReviewPolicy(policy["review"]).label)]
    parts += ["People only"] * policy["people_only"] + [own_work(True)] * policy["own_work_allowed"]
    return ". ".join(parts) + "."
