"""Rules that the database keeps by itself: audit rows never change, and the counts and title index stay true."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction

from shadow_tasks.db import title_index

AUDIT, TASK, COUNT = "shadow_tasks_auditentry", "shadow_tasks_task", "shadow_tasks_taskcount"
IMMUTABLE = "audit entries cannot be changed or removed"

_COUNT_NEW = f"""
    INSERT INTO {COUNT} (role, project, status, tasks) VALUES (NEW.role_id, NEW.project, NEW.status, 1)
    ON CONFLICT (role, project, status) DO UPDATE SET tasks = {COUNT}.tasks + 1;"""
_UNCOUNT_OLD = f"""
    UPDATE {COUNT} SET tasks = tasks - 1 WHERE role = OLD.role_id AND project = OLD.project AND status = OLD.status;"""


def _definitions(vendor: str) -> dict[str, tuple[str, str, str]]:
    """Each trigger's moment, table and body, by name."""
    refuse = f"SELECT RAISE(ABORT, '{IMMUTABLE}');" if vendor == "sqlite" else f"RAISE EXCEPTION '{IMMUTABLE}';"
    triggers = {
        "shadow_audit_no_update": ("BEFORE UPDATE", AUDIT, refuse),
        "shadow_audit_no_delete": ("BEFORE DELETE", AUDIT, refuse),
        "shadow_count_insert": ("AFTER INSERT", TASK, _COUNT_NEW),
        "shadow_count_update": ("AFTER UPDATE OF role_id, project, status", TASK, _UNCOUNT_OLD + _COUNT_NEW),
        "shadow_count_delete": ("AFTER DELETE", TASK, _UNCOUNT_OLD),
    }
    if vendor == "postgresql":
        triggers["shadow_audit_no_truncate"] = ("BEFORE TRUNCATE", AUDIT, refuse)
    else:
        triggers |= {
            # REPLACE removes the old row without firing a delete trigger.
            "shadow_audit_no_replace": ("BEFORE INSERT", AUDIT, f"{refuse[:-1]} FROM {AUDIT} WHERE id = NEW.id;"),
            "shadow_title_insert": ("AFTER INSERT", TASK, title_index.ADD_NEW),
            "shadow_title_update": ("AFTER UPDATE OF title", TASK, title_index.REMOVE_OLD + title_index.ADD_NEW),
            "shadow_title_delete": ("AFTER DELETE", TASK, title_index.REMOVE_OLD),
        }
    return triggers


def installed(using: str = DEFAULT_DB_ALIAS) -> bool:
    connection = connections[using]
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master" if sqlite else "SELECT tgname FROM pg_trigger")
        return {name for (name,) in cursor.fetchall()} >= _definitions(connection.vendor).keys()


def remove(using: str = DEFAULT_DB_ALIAS, **signal: Any) -> None:
    connection = connections[using]
    with connection.cursor() as cursor:
        for name, (_, table, _) in _definitions(connection.vendor).items():
            cursor.execute(f"DROP TRIGGER IF EXISTS {name}" + ("" if connection.vendor == "sqlite" else f" ON {table}"))


def install(using: str = DEFAULT_DB_ALIAS, **_: Any) -> None:
    connection = connections[using]
    if TASK not in connection.introspection.table_names():
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        remove(using)
        title_index.rebuild(connection)
        for name, (moment, table, body) in _definitions(connection.vendor).items():
            if connection.vendor == "sqlite":
                cursor.execute(f"CREATE TRIGGER {name} {moment} ON {table} BEGIN {body} END")
                continue
            cursor.execute(
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql "
                f"AS $$ BEGIN {body} RETURN NULL; END $$"
            )
            each = "STATEMENT" if table == AUDIT else "ROW"
            cursor.execute(f"CREATE TRIGGER {name} {moment} ON {table} FOR EACH {each} EXECUTE FUNCTION {name}()")
        cursor.execute(f"DELETE FROM {COUNT}")
        cursor.execute(
            f"INSERT INTO {COUNT} (role, project, status, tasks) "
            f"SELECT role_id, project, status, COUNT(*) FROM {TASK} GROUP BY role_id, project, status"
        )
