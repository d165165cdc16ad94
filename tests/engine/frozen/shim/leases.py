"""A run's controller lease: a token and an expiry in the run's row, which a killed process leaves behind."""

import json
import sqlite3
import threading
import uuid
from contextlib import closing
from datetime import datetime, timedelta

from opc.core.company_controller import CompanyRunControllerBusy
from opc.layer2_organization.phase import IN_PROGRESS_PHASES, coerce_phase, task_status_for_phase

SECONDS = 8  # 30 in the real engine.
TOKEN = "company_run_controller_owner_token"
GENERATION = "company_run_controller_lease_generation"
ATTEMPT = "claimed_work_item_attempt_seq"
COLUMNS = {
    "controller_owner_token": "TEXT DEFAULT ''",
    "controller_lease_generation": "INTEGER DEFAULT 0",
    "controller_lease_expires_at": "TEXT",
}
NO_CLAIM = {"claimed_by_role_session_id": "", "claimed_task_id": ""}


def sql(store, query, *params):
    """Runs on the store's own connection, and leaves the commit to the caller."""
    return store._db._conn.execute(query, params).fetchall()


def in_seconds(seconds):
    return (datetime.now() + timedelta(seconds=seconds)).isoformat()  # noqa: DTZ005


def live_token(store, run_id):
    query = "SELECT controller_owner_token FROM delegation_runs WHERE run_id = ? AND controller_lease_expires_at > ?"
    return next((token for (token,) in sql(store, query, run_id, in_seconds(0))), "")


def was_ever_leased(store, run_id):
    return bool(sql(store, "SELECT 1 FROM delegation_runs WHERE run_id = ? AND controller_lease_generation", run_id))


def without_credential(metadata):
    return {key: value for key, value in metadata.items() if key not in (TOKEN, GENERATION, ATTEMPT)}


class Lease:
    def __init__(self, store, run_id, adopt=()):
        self.store, self.run_id, self.owner_token = store, run_id, uuid.uuid4().hex
        self._ended = threading.Event()
        with store._db._conn:
            taken = sql(
                store,
                """UPDATE delegation_runs SET controller_owner_token = ?, controller_lease_expires_at = ?,
                   controller_lease_generation = controller_lease_generation + 1
                   WHERE run_id = ? AND COALESCE(controller_lease_expires_at, '') <= ?
                   RETURNING controller_lease_generation""",
                *(self.owner_token, in_seconds(SECONDS), run_id, in_seconds(0)),
            )
            if not taken:
                raise CompanyRunControllerBusy(f"company run already has a live controller (run_id={run_id})")
            [(self.generation,)] = taken
            self.stamp = {TOKEN: self.owner_token, GENERATION: self.generation}
            self._take_over(adopt)
        threading.Thread(target=self._renew, daemon=True).start()

    @property
    def released(self):
        return self._ended.is_set()

    def release(self):
        self._ended.set()
        if self.store._db is None:
            return
        with self.store._db._conn:
            sql(
                self.store,
                f"""UPDATE tasks SET metadata = json_remove(metadata, '$.{TOKEN}', '$.{GENERATION}', '$.{ATTEMPT}')
                    WHERE metadata ->> '{TOKEN}' = ?""",
                self.owner_token,
            )
            sql(
                self.store,
                """UPDATE delegation_runs SET controller_owner_token = '', controller_lease_expires_at = NULL
                   WHERE controller_owner_token = ?""",
                self.owner_token,
            )

    def _renew(self):
        query = """UPDATE delegation_runs SET controller_lease_expires_at = ?
                   WHERE controller_owner_token = ? AND controller_lease_expires_at > ?"""
        while not self._ended.wait(1):
            with closing(sqlite3.connect(self.store.db_path, timeout=30)) as database, database:
                database.execute(query, (in_seconds(SECONDS), self.owner_token, in_seconds(0)))

    def _take_over(self, adopt):
        """Clears the claims that are left, and stamps their Tasks. Other Tasks keep whatever token they have."""
        query = """SELECT work_item_id, item.title, phase, item.metadata, tasks.id, tasks.status, tasks.metadata,
                          claimed_by_role_runtime_session_id || claimed_by_seat_id
                   FROM delegation_work_items AS item JOIN work_item_runtime_links USING (work_item_id)
                   JOIN tasks ON tasks.id = runtime_task_id WHERE item.run_id = ?"""
        for item_id, title, phase, item, task_id, status, task, claim in sql(self.store, query, self.run_id):
            if not claim and task_id not in adopt:
                continue
            item, task = json.loads(item), json.loads(task)
            if not _agree(item, coerce_phase(phase), task, status):
                raise RuntimeError(f"The takeover found {title} {phase}, and its Task {status} or in another attempt")
            if not item["attempt_settled"]:
                streak = item.get("attempt_interrupted_streak", 0) + 1
                item |= {"attempt_settled": True, "attempt_outcome": "interrupted"}
                item["attempt_interrupted_streak"] = streak
            clear_claim(self.store, item_id, item | self.stamp)
            task |= self.stamp | {ATTEMPT: item["attempt_seq"]}
            sql(self.store, "UPDATE tasks SET metadata = ? WHERE id = ?", json.dumps(task), task_id)
            self._free_seats("focused_work_item_id = ?", item_id)
        self._free_seats("run_id = ? AND status = 'running'", self.run_id)

    def _free_seats(self, condition, value):
        for seats in ("role_runtime_sessions", "delegation_role_sessions"):
            sql(self.store, f"UPDATE {seats} SET status = 'idle', focused_work_item_id = '' WHERE {condition}", value)


def _agree(item, phase, task, status):
    if TOKEN in task:
        return (task[TOKEN], task[ATTEMPT]) == (item.get(TOKEN), item.get("attempt_seq"))
    at_rest = item.get("attempt_settled") or phase in IN_PROGRESS_PHASES
    return TOKEN in item and at_rest and status == task_status_for_phase(phase).value


def clear_claim(store, item_id, metadata):
    query = """UPDATE delegation_work_items SET claimed_by_role_runtime_session_id = '', claimed_by_seat_id = '',
               metadata = ?, updated_at = ? WHERE work_item_id = ?"""
    sql(store, query, json.dumps(metadata | NO_CLAIM), in_seconds(0), item_id)
