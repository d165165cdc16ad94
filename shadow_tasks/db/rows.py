"""Reads and writes of whole rows for the hot paths.

The ORM spends about ten times as long building a simple statement as SQLite spends running it. These functions build
each statement once. They skip `save()` and signals, which no model here uses. Everything else uses the ORM.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.base import ModelState

M = TypeVar("M", bound=models.Model)
Converter = tuple[str, Callable[..., Any], Any]

# Values of these types pass between Python and the driver unchanged.
PLAIN_TYPES = {"CharField", "TextField", "IntegerField", "BigIntegerField", "PositiveIntegerField", "BigAutoField"}


@cache
def _fields(model: type[models.Model]) -> dict[str, Any]:
    return {field.attname: field for field in model._meta.concrete_fields}


@cache
def _needs_preparing(model: type[models.Model]) -> frozenset[str]:
    return frozenset(
        name
        for name, field in _fields(model).items()
        if getattr(field, "target_field", field).get_internal_type() not in PLAIN_TYPES
    )


def _prepared(model: type[models.Model], values: dict[str, Any], connection: Any) -> list[Any]:
    fields, special = _fields(model), _needs_preparing(model)
    return [
        fields[name].get_db_prep_save(value, connection) if value is not None and name in special else value
        for name, value in values.items()
    ]


@cache
def _reader(model: type[models.Model]) -> tuple[str, list[str], list[Converter]]:
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields = _fields(model)
    converters = []
    for name, field in fields.items():
        column = field.get_col(table)
        for converter in connection.ops.get_db_converters(column) + column.get_db_converters(connection):
            converters.append((name, converter, column))
    columns = ", ".join(f'"{table}"."{field.column}"' for field in fields.values())
    return f'SELECT {columns} FROM "{table}"', list(fields), converters


def fetch(model: type[M], rest: str, params: Sequence[Any] = ()) -> list[M]:
    """Rows of one model. `rest` is the SQL after the table's name; users' values go in `params`."""
    connection = connections[DEFAULT_DB_ALIAS]
    select, names, converters = _reader(model)
    with connection.cursor() as cursor:
        cursor.execute(f"{select} {rest}", params)
        records = cursor.fetchall()
    found = []
    for record in records:
        values = dict(zip(names, record, strict=True))
        for name, convert, column in converters:
            if values[name] is not None:
                values[name] = convert(values[name], column, connection)
        found.append(_mark_stored(_instance(model, values)))
    return found


def _instance(model: type[M], values: dict[str, Any]) -> M:
    instance = model.__new__(model)
    values["_state"] = ModelState()
    instance.__dict__ = values
    return instance


def _mark_stored(instance: M) -> M:
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


@cache
def _defaults(model: type[models.Model]) -> tuple[dict[str, Any], dict[str, Callable[[], Any]]]:
    fields = _fields(model).items()
    fixed = {
        name: field.get_default() for name, field in fields if not callable(field.default) or not field.has_default()
    }
    return fixed, {name: field.default for name, field in fields if name not in fixed}


def new(model: type[M], **values: Any) -> M:
    """Like `model(**values)`. Name a foreign key as `task_id`."""
    if unknown := values.keys() - _fields(model).keys():
        raise TypeError(f"{model.__name__} has no column {unknown}")
    fixed, computed = _defaults(model)
    return _instance(model, fixed | {name: make() for name, make in computed.items() if name not in values} | values)


@cache
def _json_reader(model: type[models.Model], names: tuple[str, ...]) -> str:
    def column(field: Any) -> str:
        name = f'"{model._meta.db_table}"."{field.column}"'
        as_text = connections[DEFAULT_DB_ALIAS].vendor == "sqlite" and isinstance(field, models.DateTimeField)
        return f"replace({name}, ' ', 'T') || 'Z'" if as_text else name

    return f'SELECT {", ".join(column(_fields(model)[name]) for name in names)} FROM "{model._meta.db_table}"'


def fetch_for_json(
    model: type[models.Model], columns: dict[str, str], rest: str, params: Sequence[Any]
) -> list[dict[str, Any]]:
    """Like `fetch`, as dicts. `columns` maps each key to a text, number or time field. A time may come as ISO text."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(f"{_json_reader(model, tuple(columns.values()))} {rest}", params)
        return [dict(zip(columns, record, strict=True)) for record in cursor.fetchall()]


def marks(values: Sequence[Any]) -> str:
    """The placeholders for `IN (...)`."""
    return ", ".join(["%s"] * len(values)) or "NULL"


@cache
def _conditions(model: type[models.Model], names: tuple[str, ...], joiner: str) -> str:
    return joiner.join(f'"{_fields(model)[name].column}" = %s' for name in names)


def where(model: type[M], **equal: Any) -> list[M]:
    """Like `model.objects.filter(**equal)`, in no set order. Name a foreign key as `task_id`."""
    values = _prepared(model, equal, connections[DEFAULT_DB_ALIAS])
    return fetch(model, f"WHERE {_conditions(model, tuple(equal), ' AND ')}", values)


def one(model: type[M], **equal: Any) -> M | None:
    return next(iter(where(model, **equal)), None)


def by_id(model: type[M], ids: Iterable[str | None]) -> dict[str, M]:
    wanted = [one for one in set(ids) if one]
    return {row.pk: row for row in fetch(model, f"WHERE id IN ({marks(wanted)})", wanted)} if wanted else {}


@cache
def _inserter(model: type[models.Model]) -> tuple[str, list[str]]:
    fields = [field for field in _fields(model).values() if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    statement = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({marks(fields)})'
    return statement, [field.attname for field in fields]


def insert(*instances: models.Model) -> None:
    """Insert rows of one model. An automatic id is not read back."""
    if not instances:
        return
    connection, model = connections[DEFAULT_DB_ALIAS], type(instances[0])
    statement, names = _inserter(model)
    records = [_prepared(model, {name: row.__dict__[name] for name in names}, connection) for row in instances]
    with connection.cursor() as cursor:
        cursor.executemany(statement, records)
    for instance in instances:
        _mark_stored(instance)


def update(instance: models.Model, **changes: Any) -> None:
    """Change these fields, in the database and on the instance. Name a foreign key as `holder_id`."""
    connection, model = connections[DEFAULT_DB_ALIAS], type(instance)
    assignments = _conditions(model, tuple(changes), ", ")
    statement = f'UPDATE "{model._meta.db_table}" SET {assignments} WHERE "{model._meta.pk.column}" = %s'
    with connection.cursor() as cursor:
        cursor.execute(statement, [*_prepared(model, changes, connection), instance.pk])
    for name, value in changes.items():
        setattr(instance, name, value)
