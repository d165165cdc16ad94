import pytest
from django.db import DatabaseError, connection, transaction

from shadow_tasks.db.triggers import AUDIT, IMMUTABLE


def test_an_audit_entry_cannot_be_overwritten_by_an_insert(task):
    overwrite = f"REPLACE INTO {AUDIT} SELECT * FROM {AUDIT}"
    if connection.vendor == "postgresql":
        overwrite = f"INSERT INTO {AUDIT} SELECT * FROM {AUDIT} ON CONFLICT (id) DO UPDATE SET action = 'approved'"
    with pytest.raises(DatabaseError, match=IMMUTABLE), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(overwrite)
