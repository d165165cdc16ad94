"""Builders for org files and managers' plans, tagged so that the scripted LLM can recognise them."""

from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]


def role(role_id: str, reports_to: str, *, agent: str | None = None, manages: Iterable[str] = ()) -> Json:
    return {
        "id": role_id,
        "name": role_id.title(),
        "responsibility": f"ROLE<{role_id}>",
        "reports_to": reports_to,
        "role_type": "coordinator" if manages else "worker",
        "can_spawn": list(manages),
        "preferred_external_agent": agent,
    }


def title(key: str) -> str:
    return f"ITEM<{key}>"


def item(key: str, role_id: str, after: str = "") -> Json:
    """One argument of the engine's delegate_work tool. `after` holds the keys, a letter each, that it depends on."""
    return {
        "role_id": role_id,
        "title": title(key),
        "scope_key": key.lower(),
        "task_brief": f"Write {title(key)} now.",
        "deliverables": [f"Memo {key}"],
        "acceptance_criteria": [f"Criterion {key}"],
        "depends_on": list(after.lower()),
    }


def standard_roles(legal_agent: str | None = "shadow") -> list[Json]:
    return [
        role("boss", "owner", manages=["analyst", "legal", "writer", "ops"]),
        role("analyst", "boss"),
        role("legal", "boss", agent=legal_agent),
        role("writer", "boss"),
        role("ops", "boss"),
    ]


def standard_plan() -> list[Json]:
    """A -> B (shadow) -> C, and D on its own."""
    return [item("A", "analyst"), item("B", "legal", after="A"), item("C", "writer", after="B"), item("D", "ops")]


def short_plan() -> list[Json]:
    """B (shadow) -> C."""
    return [item("B", "legal"), item("C", "writer", after="B")]


def org_file(roles: list[Json], org_id: str = "acme") -> Json:
    profile = "corporate" if org_id == "corporate" else "custom"
    return {
        "schema_version": 2,
        "organization_id": org_id,
        "organization_name": org_id.title(),
        "company": {"name": org_id.title(), "company_profile": profile, "final_decider_role_id": roles[0]["id"]},
        "roles": roles,
    }
