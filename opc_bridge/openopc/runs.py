"""Which roles of a run are shadow roles, and what this process knows about the runs that it is working on."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import Callable, Mapping, Set
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from opc_bridge.contract import EngineRef, Receipt, WorkItem
from opc_bridge.openopc.database import EngineDatabase, Run
from opc_bridge.openopc.roles import ShadowRoles, find_shadow_roles, is_shadow_agent, may_have_shadow_roles
from opc_bridge.openopc.runtime_tasks import has_been_parked, run_id_of
from opc_bridge.openopc.schema import CORPORATE, DELIVERED, TaskKey
from opc_bridge.tasks import threads

if TYPE_CHECKING:
    from shadow_tasks.signoffs.gates import Policy

Found = TypeVar("Found")


@dataclass(frozen=True)
class AnswerInHand:
    """An answer that has been returned to the engine, which has not yet acted on it."""

    receipt: Receipt
    taken_in: frozenset[str]  # The engine has taken it once it writes the item in one of these phases.


@dataclass
class LiveRun:
    """A run whose dispatcher is working right now."""

    shadow_roles: frozenset[str]
    executor: Any
    ref: EngineRef  # Of any one of its items.
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    settling: asyncio.Lock = field(default_factory=asyncio.Lock)
    has_parked: bool = False  # Whether anything may be parked.
    roles_in_turn: dict[str, str] = field(default_factory=dict)  # By task, until its turn is written up.
    turns_since_tick: set[str] = field(default_factory=set)  # The tasks whose turn has ended since then.
    # By item, until its turn is written up.
    answers: dict[str, AnswerInHand] = field(default_factory=dict)
    checks: dict[str, dict[str, object]] = field(default_factory=dict)
    awaited: tuple[Set[str], str] = (frozenset(), "")  # The parked tasks as it winds up, and the owner's notice.
    # For the owner's reply.
    statement: str = ""
    news: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.engine = self.executor.seat_executor.host
        # The engine's public wake call cannot reach the dispatcher from another task.
        self.wake: asyncio.Event = self.executor._dispatcher_wake

    def adopt(self, signers: Set[str]) -> None:
        """A role that signs is a shadow role, whatever the org file says."""
        self.shadow_roles |= set(filter(self.has_role, signers))

    def has_role(self, role: str) -> bool:
        return bool(self.executor.org_engine.get_agent(role))

    def take_again(self, item: WorkItem) -> None:
        """For a turn that only delivers what the item's holder answered in an earlier one."""
        if item.receipt:
            self.answers.setdefault(item.id, AnswerInHand(item.receipt, DELIVERED))

    async def tell_owner(self, news: str, task_id: str) -> None:
        self.news.append(news)
        await self.executor._emit_progress(news, task_id=task_id)


@dataclass(frozen=True)
class AiTurn:
    """One that the check has let through."""

    task_id: str
    decisions: str
    plan: Mapping[str, WorkItem]
    waiting_roles: frozenset[str]


live_runs: dict[str, LiveRun] = {}  # Those with shadow roles or gates.
plain_runs: dict[str, LiveRun] = {}  # The others, in a home with a shadow database. A gate may yet be declared.
tasks_to_release: dict[str, list[str]] = {}  # By run: parked tasks that get another turn when its dispatcher starts.
ai_turn: ContextVar[AiTurn | None] = ContextVar("ai_turn", default=None)


async def policy_for(project: str | None) -> Policy:
    await threads.open_database()
    from shadow_tasks.signoffs.gates import policy_in

    return await threads.run(policy_in, [project or "default"])


async def needs_clearing(task: Any) -> bool:
    """For a turn that the check has not seen: whether its role signs, or has a gate before it."""
    if not threads.database_exists() or run_id_of(task) in plain_runs:
        return False
    try:
        policy = await policy_for(task.project_id)
    except Exception:
        return bool(run_id_of(task))  # An outage here must not stop the owner's own chat with an AI.
    return task.assigned_to in policy.gated_roles | policy.signers


def org_id_of(org: Any) -> str:
    return str(org.config.org.organization_id or CORPORATE)


async def shadow_roles(org: Any, store: Any = None, run_id: str = "") -> ShadowRoles:
    """Those of the configuration, and any that the run has had. Staffing's choice of agent is no guide."""
    if run := live_runs.get(run_id):
        return ShadowRoles(run.shadow_roles)
    if not getattr(org, "opc_home", None):  # Parts of the engine can be built without an organisation or a home.
        return ShadowRoles(frozenset())
    agents = {role.role_id: role.preferred_external_agent for role in org.list_agents()}

    def find() -> ShadowRoles:
        roles = find_shadow_roles(agents, org.opc_home, org_id_of(org))
        pinned = read_engine(store, lambda database: database.pinned_roles(run_id)) if run_id else None
        return ShadowRoles(roles.ids | (pinned or frozenset()), roles.problems)

    return await asyncio.to_thread(find)


async def shadow_role_of(engine: Any, task: Any) -> str:
    """The shadow role that must answer this task, or "". The work item decides: the engine may reassign the task."""
    role, run_id = task.assigned_to, run_id_of(task)
    if task.linked_work_item_id:
        if has_been_parked(task):
            return str(task.metadata[TaskKey.REF]["role"])
        if run := live_runs.get(run_id):
            role = run.roles_in_turn.get(task.id, role)
    elif is_shadow_agent(task.metadata.get(TaskKey.AGENT)):
        return str(role)
    return str(role) if role in (await shadow_roles(engine.org_engine, engine.store, run_id)).ids else ""


def keeps_its_org(database: EngineDatabase, run: Run, opc_home: Path) -> bool:
    """Whether another organisation's AIs could take a shadow role's place in this run. Blocks."""
    return bool(run.org and (database.pinned_roles(run.id) or may_have_shadow_roles(opc_home, run.org)))


def read_engine(store: Any, read: Callable[[EngineDatabase], Found]) -> Found | None:
    """For what is asked of every run. A home that has never had a shadow role may have any store, or none. Blocks."""
    path = getattr(store, "db_path", None)
    if not isinstance(path, str | Path) or not os.path.isfile(path):
        return None
    try:
        return read(database_of(store))
    except sqlite3.Error:
        if threads.database_exists():
            raise
        return None


def database_of(store: Any) -> EngineDatabase:
    return EngineDatabase(Path(store.db_path))
