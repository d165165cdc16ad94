"""The index that finds any part of a title, in any language. It is made of three-character pieces."""

from typing import Any

TASK = "shadow_tasks_task"
INDEX = "shadow_title_index"
PIECES = "shadow_title_pieces"

# Two spaces after the title make each of its characters the start of a piece, so that short words are found too.
ADD_NEW = f"INSERT INTO {INDEX} (rowid, title) VALUES (NEW.rowid, NEW.title || '  ');"
REMOVE_OLD = f"INSERT INTO {INDEX} ({INDEX}, rowid, title) VALUES ('delete', OLD.rowid, OLD.title || '  ');"


def rebuild(connection: Any) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
            cursor.execute(f"CREATE INDEX IF NOT EXISTS {INDEX} ON {TASK} USING gin (title gin_trgm_ops)")
            return
        # It keeps neither the titles nor the order of their pieces, so an erased title cannot be read back.
        cursor.execute(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {INDEX} "
            "USING fts5(title, content='', detail=none, columnsize=0, tokenize=trigram)"
        )
        cursor.execute(f"CREATE VIRTUAL TABLE IF NOT EXISTS {PIECES} USING fts5vocab({INDEX}, instance)")
        cursor.execute(f"INSERT INTO {INDEX} ({INDEX}) VALUES ('delete-all')")
        cursor.execute(f"INSERT INTO {INDEX} (rowid, title) SELECT rowid, title || '  ' FROM {TASK}")
