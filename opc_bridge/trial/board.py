"""The engine's own names for what a trial looks at."""

APPROVED, FAILED, PARKED = "approved", "failed", "awaiting_human"
IN_REVIEW, BLOCKED = "awaiting_manager_review", "waiting_dependencies"
BOARD = "SELECT title, role_id, phase FROM delegation_work_items ORDER BY created_at"
DELIVERIES = "SELECT 1 FROM execution_checkpoints WHERE checkpoint_type = 'company_delivery_feedback'"
