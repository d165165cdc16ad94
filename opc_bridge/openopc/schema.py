"""Every name in the engine's stored data that the bridge relies on: metadata keys, phases and SQL."""

from pathlib import Path

from shadow_tasks.signoffs.plan import Stage

DATABASE_PATTERNS = ("global.db", "projects/*/tasks.db")
CORPORATE = "corporate"  # The built-in organisation, which runs in company mode.
WORKSPACES_SUFFIX = "_workplace"  # Ends the name of the folder that holds each project's default workspace.


def database_path(opc_home: Path, project: str | None) -> Path:
    return opc_home / "projects" / project / "tasks.db" if project else opc_home / "global.db"


class Phase:
    READY = "ready"
    READY_FOR_REWORK = "ready_for_rework"
    WAITING_DEPENDENCIES = "waiting_dependencies"
    RUNNING = "running"
    WAITING_FOR_CHILDREN = "waiting_for_children"
    IN_REVIEW = "awaiting_manager_review"
    AWAITING_HUMAN = "awaiting_human"
    APPROVED = "approved"
    FAILED = "failed"
    CANCELLED = "cancelled"


_STAGES = {
    "queued": Stage.WAITING,
    Phase.WAITING_DEPENDENCIES: Stage.WAITING,
    Phase.IN_REVIEW: Stage.IN_REVIEW,
    Phase.AWAITING_HUMAN: Stage.PARKED,
    Phase.APPROVED: Stage.APPROVED,
    Phase.FAILED: Stage.FAILED,
    Phase.CANCELLED: Stage.CANCELLED,
}
# By the status of a task-mode request. One that failed with no answer was cut off by a crash, and can still take one.
REQUEST_STAGES = {
    "done": Stage.APPROVED,
    "cancelled": Stage.CANCELLED,
    "running": Stage.ACTIVE,
    "pending": Stage.ACTIVE,
}


# The phases in which a turn that has a result can leave its item.
DELIVERED = frozenset({Phase.IN_REVIEW, Phase.APPROVED, Phase.AWAITING_HUMAN, Phase.WAITING_FOR_CHILDREN})


def stage_of(phase: str) -> Stage:
    return _STAGES.get(phase, Stage.ACTIVE)


class ItemKey:
    """In a work item's metadata."""

    ATTEMPT = "attempt_seq"
    CONTRACT = "prompt_contract"
    DEPENDS_ON = "dependency_work_item_ids"
    SCOPE = "scope_key"
    SETTLEMENT = "dependency_settlement"
    WORK_KIND = "work_kind"
    TURN_TYPE = "work_item_turn_type"
    HANDOFF_REPORT = "completion_report"
    ARTIFACTS = "work_item_artifact_index"
    TASK = "task_id"
    DELETED = "deleted_by_manager_tool"
    REPLACED_BY = "replacement_dependency_work_item_ids"
    REVISION = "manager_mutation_revision"
    REVISION_REASON = "manager_mutation_reason"
    REJECTIONS = "review_feedback_version"
    REJECTION = "rework_feedback"
    REJECTING_REVIEW = "review_resolution_applied_work_item_id"
    REWORK_CAP = "max_review_reworks"
    IS_REVIEW = "review_execution_work_item"
    REVIEW_OF = "review_target_work_item_id"
    IS_REPORT = "report_execution_work_item"
    REPORT_OF = "report_target_work_item_id"
    IS_ATTENTION = "attention_work_item"
    CALLED_EVOLUTION = "self_evolution_work_item"
    EVOLUTION = "self_evolution_checkpoint_id"  # Unlike the last, not something that a manager can set.
    INTAKE = "intake_work_item_id"  # Only on the delivery item that the engine makes itself.
    DELIVERY_MADE = "intake_delivery_spawned"
    GOAL = "original_message"
    OWNER_MESSAGE = "latest_user_directive"
    FOLLOW_UPS = "owner_directive_revision"
    VERDICT = "structured_review_verdict"
    # The bridge adds these.
    MARK = "shadow"
    CHECK = "shadow_check"
    PINNED_ROLES = "shadow_roles"


# All that `items.view` reads.
VIEWED_KEYS = (
    *(ItemKey.MARK, ItemKey.CHECK, ItemKey.ATTEMPT, ItemKey.TASK, ItemKey.CONTRACT, ItemKey.HANDOFF_REPORT),
    *(ItemKey.DEPENDS_ON, ItemKey.SETTLEMENT, ItemKey.DELETED, ItemKey.REPLACED_BY, ItemKey.REVISION),
    *(ItemKey.REJECTION, ItemKey.REJECTIONS, ItemKey.OWNER_MESSAGE, ItemKey.FOLLOW_UPS, ItemKey.VERDICT, ItemKey.GOAL),
    *(ItemKey.IS_REVIEW, ItemKey.REVIEW_OF, ItemKey.IS_REPORT, ItemKey.IS_ATTENTION, ItemKey.EVOLUTION),
    *(ItemKey.INTAKE, ItemKey.DELIVERY_MADE, ItemKey.SCOPE),
)
CLAIM_KEYS = ("claimed_by_role_session_id", "claimed_task_id")
PARKING_KEYS = (ItemKey.MARK, ItemKey.CHECK, ItemKey.REVISION, ItemKey.ATTEMPT)


class ContractKey:
    """In an item's `prompt_contract`."""

    BRIEF = "task_brief"
    CONTEXT = "assignment_context"
    DELIVERABLES = "deliverables"
    CRITERIA = "acceptance_criteria"
    NOTES = ("upstream_intent_summary", "coordination_notes")
    ASIDES = ("manager_planning_handoff", "delegation_rationale", "non_overlap_guard")  # An AI's prompt has these too.


VERDICT_POINTS = ("blocking_issues", "followups")  # The parts of a review's verdict that the author is given.


class TaskKey:
    """In a runtime task's metadata."""

    RUN = "delegation_run_id"
    REQUEST = "conversation_turn_id"
    AGENT = "router_preferred_agent"
    GOAL = "original_message"
    WORKSPACE = "workspace_root"
    TURN_MODE = "current_turn_mode"
    REPORTS = ("direct_report_role_ids", "allowed_delegate_role_ids")
    QUIET_TURN = "synthetic_inbox_turn"
    REVIEW_EVIDENCE = "review_evidence"
    LEASE_TOKEN = "company_run_controller_owner_token"
    # The bridge adds these.
    REF = "shadow_ref"
    PARKED_TURN = "shadow_parked_turn"  # Empty while the task is not parked.
    TAKEN_KEY = "shadow_taken_key"  # With the next, task mode's receipt. They are saved with the result.
    TAKEN_ANSWER = "shadow_taken_answer"


class ContextKey:
    """In a runtime task's context snapshot."""

    OWNER_MESSAGE = "user_supplied_input"
    REQUESTED_INPUT = "requested_user_input"


TOOL_DECISION = (
    "Approval decision applied:"  # How the engine's own words begin, when they stand as the owner's message.
)


class ResultKey:
    """In the artifacts of a turn's result."""

    PAUSE = "pause_request"
    RUNTIME_SESSION = "runtime_session_id"
    FILES = "artifact_index"
    VERDICT = "review_verdict"
    PACKAGE = "delivery_package"
    NO_DELEGATION = "no_delegation_reason"


class MessageKey:
    """In a message's metadata."""

    CHECKPOINT = "response_to_checkpoint_id"
    CHECKPOINT_TYPE = "response_to_checkpoint_type"
    FORCE_RESUME = "force_resume"


class Checkpoint:
    STOPPED = "company_runtime_suspended"
    USER_INPUT = "task_user_input"
    BEING_RESUMED = "resuming"  # A status.
    TASKS = "task_snapshots"
    ITEMS = "active_work_items"
    # The bridge adds these.
    OWNER_STOPPED = "shadow_owner_stopped"
    RUN_PREFIX = "shadow:"  # With a run's id, stands in for a checkpoint's in the message that resumes the run.


SUMMING_UP_MODES = ("synthesize_required", "deliver_required")
NO_REWORK_CAP = {ItemKey.REWORK_CAP: 1_000_000}  # At its cap, the engine approves work that was just rejected.
# The engine searches a result's text for JSON under each of these keys, unless its artifacts already have that key.
NO_INSTRUCTIONS: dict[str, object] = {
    ResultKey.PACKAGE: None,
    "environment_manifest": {"tools_installed": []},
    "follow_up_actions": [],
    "runtime_plan": None,
    ResultKey.VERDICT: None,
}
HIDDEN_PAUSE = {"review_level": "manager"}
SEAT_TAKEN, SEAT_FREE = "running", "idle"

_IN_FLIGHT = "('ready', 'ready_for_rework', 'running', 'paused', 'awaiting_manager_review')"
_REF_COLUMNS = f"""
    task.id, coalesce(nullif(task.parent_session_id, ''), task.session_id), coalesce(item.role_id, task.assigned_to),
    coalesce(item.work_item_id, ''), coalesce(item.run_id, ''),
    iif(item.work_item_id IS NULL, coalesce(json_extract(task.metadata, '$.{TaskKey.REQUEST}'), ''), '')
"""
_TASKS_AND_ITEMS = """
    tasks AS task LEFT JOIN work_item_runtime_links AS link ON link.runtime_task_id = task.id
    LEFT JOIN delegation_work_items AS item ON item.work_item_id = link.work_item_id
"""
_RUN_ORG = "coalesce(json_extract(run.metadata, '$.runtime_spec.metadata.organization_id'), '')"
_RUN_COLUMNS = f"run_id, {_RUN_ORG}, coalesce(json_extract(run.metadata, '$.comms_workspace_root'), '')"


_IS_REAL_WORK = f"""
    json_extract(item.metadata, '$.{ItemKey.IS_ATTENTION}') IS NOT 1
    AND json_extract(item.metadata, '$.{ItemKey.IS_REPORT}') IS NOT 1
    AND json_extract(item.metadata, '$.{ItemKey.EVOLUTION}') IS NULL
"""


def _extract(keys: tuple[str, ...]) -> str:
    return f"json_extract(item.metadata, {', '.join(repr(f'$.{key}') for key in keys)})"


class Sql:
    # Without the finished turns that the engine made for its own purposes, which are most of a run's items.
    PLAN = f"""
        SELECT work_item_id, title, role_id, phase, parent_work_item_id, summary, deliverable_summary, created_at,
        {_extract(VIEWED_KEYS)}
        FROM delegation_work_items AS item WHERE run_id = ? AND NOT (
            phase = 'approved' AND (work_item_id LIKE 'report::%' OR work_item_id LIKE 'review::%')
        )
        ORDER BY created_at
    """
    IS_EMPTY = "SELECT NOT EXISTS (SELECT 1 FROM sqlite_master)"
    LACKS_PROJECT = "SELECT EXISTS (SELECT 1 FROM tasks) AND NOT EXISTS (SELECT 1 FROM tasks WHERE project_id = ?)"
    PLACE = f"SELECT project_id, json_extract(metadata, '$.{TaskKey.WORKSPACE}') FROM tasks WHERE id = ?"
    ITEM_STATE = f"""
        SELECT phase, blocked_reason, json_extract(metadata, '$.{ItemKey.MARK}', '$.{ItemKey.REVISION}')
        FROM delegation_work_items WHERE work_item_id = ?
    """
    REQUEST_STATE = f"""
        SELECT status,
        json_extract(metadata, '$.{TaskKey.REQUEST}', '$.{TaskKey.TAKEN_KEY}', '$.{TaskKey.TAKEN_ANSWER}')
        FROM tasks WHERE id = ?
    """
    ITEMS_AWAITING_HUMAN = f"""
        SELECT {_REF_COLUMNS},
        {_extract(PARKING_KEYS)}
        FROM {_TASKS_AND_ITEMS} WHERE item.phase = 'awaiting_human'
    """
    PARKED_REQUESTS = f"""
        SELECT {_REF_COLUMNS} FROM {_TASKS_AND_ITEMS}
        WHERE task.status = 'awaiting_human' AND item.work_item_id IS NULL
        AND json_extract(task.metadata, '$.{TaskKey.PARKED_TURN}') != ''
    """
    # Items that were parking, had been answered or had passed a gate, in runs with work in mid-flight.
    IN_FLIGHT = f"""
        SELECT {_REF_COLUMNS} FROM {_TASKS_AND_ITEMS}
        WHERE item.run_id IN (SELECT run_id FROM delegation_work_items WHERE phase IN {_IN_FLIGHT})
        AND (json_extract(item.metadata, '$.{ItemKey.CHECK}.was_held') OR (
            json_extract(item.metadata, '$.{ItemKey.MARK}.item') = item.work_item_id
            AND (json_extract(item.metadata, '$.{ItemKey.MARK}.answers') > 0 OR item.phase IN {_IN_FLIGHT})
        ))
    """
    BYPASSED = f"""
        SELECT work_item_id, title, role_id, project_id, run_id,
        json_extract(item.metadata, '$.{ItemKey.ATTEMPT}') AS attempt
        FROM delegation_work_items AS item JOIN delegation_runs USING (run_id)
        WHERE phase IN ('approved', 'awaiting_manager_review')
        AND instr(item.metadata, '"{ItemKey.MARK}":')
        AND json_extract(item.metadata, '$.{ItemKey.MARK}.item') = work_item_id
        AND {_IS_REAL_WORK}
        AND attempt > coalesce(json_extract(item.metadata, '$.{ItemKey.MARK}.{ItemKey.ATTEMPT}'), 0)
    """
    # The time is local, in ISO form.
    FINISHED_SINCE = f"""
        SELECT work_item_id, title, role_id, project_id, run_id, phase, {_extract(PARKING_KEYS)}
        FROM delegation_work_items AS item JOIN delegation_runs AS run USING (run_id)
        WHERE iif(:role = '', kind = 'delivery', role_id = :role)
        AND phase IN ('approved', 'awaiting_manager_review', 'awaiting_human')
        AND item.created_at > :since AND :org IN ('', {_RUN_ORG}) AND lower(:project) IN ('', lower(project_id))
        AND iif(:role = '', json_extract(item.metadata, '$.{ItemKey.INTAKE}') != '', {_IS_REAL_WORK})
    """
    RUN = f"SELECT {_RUN_COLUMNS} FROM delegation_runs AS run WHERE run_id = ?"
    RUNS = f"SELECT {_RUN_COLUMNS} FROM delegation_runs AS run"
    UNFINISHED_RUN = f"""
        SELECT {_RUN_COLUMNS} FROM delegation_runs AS run
        WHERE session_id IN (:session, (SELECT parent_session_id FROM tasks WHERE session_id = :session))
        AND EXISTS (
            SELECT 1 FROM delegation_work_items
            WHERE run_id = run.run_id AND phase NOT IN ('approved', 'failed', 'cancelled')
        )
        ORDER BY created_at DESC LIMIT 1
    """
    PINS = f"""
        SELECT role_id, work_item_id, json_extract(metadata, '$.{ItemKey.PINNED_ROLES}', '$.{ItemKey.MARK}.item')
        FROM delegation_work_items WHERE run_id = ?
    """
    ARTIFACTS = f"""
        SELECT json_extract(metadata, '$.{ItemKey.TASK}', '$.{ItemKey.ARTIFACTS}')
        FROM delegation_work_items WHERE work_item_id = ?
    """
    # By the task's own tools and by its sub-agents', whose sessions are named after them.
    FILES_WRITTEN = """
        WITH written AS (
            SELECT tool_name, payload, created_at FROM runtime_tool_results WHERE task_id = :task
            UNION ALL SELECT tool_name, payload, result.created_at
            FROM runtime_subagent_runs AS helper CROSS JOIN runtime_tool_results AS result
            WHERE helper.task_id = :task AND instr(result.session_id, ':' || helper.agent_id)
        )
        SELECT found.value FROM written, json_tree(payload, '$.result') AS found
        WHERE tool_name IN ('file_write', 'file_edit', 'apply_patch') AND found.key = 'path' AND found.type = 'text'
        ORDER BY created_at
    """
    TASKS_OF_SESSION = """
        SELECT id FROM tasks WHERE ? IN (session_id, parent_session_id) AND project_id = ?
        AND status = coalesce(?, status) ORDER BY priority, created_at
    """
    TASKS_OUTSIDE_RUNS = """
        SELECT id FROM tasks WHERE project_id = ? AND status = coalesce(?, status) AND id NOT IN (
            SELECT runtime_task_id FROM work_item_runtime_links JOIN delegation_work_items USING (work_item_id)
            JOIN delegation_runs USING (run_id) WHERE execution_model = 'multi_team_org'
        )
        ORDER BY priority, created_at
    """
    SESSIONS_WITH_CHECKPOINTS = """
        SELECT DISTINCT session_id FROM execution_checkpoints
        WHERE session_id = ? OR session_id IN (SELECT session_id FROM tasks WHERE parent_session_id = ?)
    """
    # AutoSwarm 1.0 only. The time is local, in ISO form.
    LEASES = "SELECT run_id, controller_lease_expires_at FROM delegation_runs WHERE controller_owner_token != ''"
    DROP_DEAD_TOKENS = f"""
        UPDATE tasks SET metadata = json_remove(
            metadata, '$.{TaskKey.LEASE_TOKEN}', '$.company_run_controller_lease_generation',
            '$.claimed_work_item_attempt_seq'
        )
        WHERE id IN (
            SELECT runtime_task_id FROM work_item_runtime_links JOIN delegation_work_items USING (work_item_id)
            WHERE run_id = :run
        )
        AND json_extract(metadata, '$.{TaskKey.LEASE_TOKEN}')
            != (SELECT controller_owner_token FROM delegation_runs WHERE run_id = :run)
    """
    # Each calls `moved`, a function that the connection must define.
    MOVE_WORKSPACE = (
        """UPDATE tasks SET description = moved(description), metadata = moved(metadata), result = moved(result),
        context_snapshot = moved(context_snapshot) WHERE id IN (
            SELECT runtime_task_id FROM work_item_runtime_links JOIN delegation_work_items USING (work_item_id)
            WHERE run_id = :run
        )""",
        """UPDATE delegation_work_items SET summary = moved(summary), metadata = moved(metadata),
        deliverable_summary = moved(deliverable_summary) WHERE run_id = :run""",
        "UPDATE delegation_runs SET metadata = moved(metadata) WHERE run_id = :run",
    )
    # What a trial looks at.
    BOARD = "SELECT title, role_id, phase FROM delegation_work_items ORDER BY created_at"
    DELIVERIES = "SELECT 1 FROM execution_checkpoints WHERE checkpoint_type = 'company_delivery_feedback'"
