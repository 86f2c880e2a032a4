"""Plain SQL for the path that every label takes. Everywhere else, use the ORM.

Building a query costs more than running it: `raw()` in place of `select` makes a label a sixth slower, and
`bulk_create` in place of `insert` a twelfth.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model

from annotate.models.batches import HIDDEN_BATCHES_SQL

RowT = TypeVar("RowT", bound=Model)
_ROWS_AT_ONCE = 200


def visible(table: str = "") -> str:
    """The condition that `objects` puts on a batched model."""
    batch = f"{table}.batch_id" if table else "batch_id"
    return f"({batch} IS NULL OR {batch} NOT IN ({HIDDEN_BATCHES_SQL}))"


def execute(sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall() if cursor.description else []


def select(model: type[RowT], where: str, *parameters: Any, without: tuple[str, ...] = ()) -> list[RowT]:
    """`where` is all that follows WHERE. The fields in `without` are deferred."""
    sql, names, conversions = _reader(model, without, connection.vendor)
    found = []
    for row in map(list, execute(f"{sql} WHERE {where}", *parameters)):
        for index, convert in conversions:
            row[index] = convert(row[index])
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, row))
    return found


def count_visible(model: type[Model], project_id: int) -> int:
    """From the indexes alone. `objects.count()` reads every row, to find its batch."""
    rows = f"SELECT COUNT(*) FROM {model._meta.db_table} WHERE"
    hidden = f"{rows} batch_id IN ({HIDDEN_BATCHES_SQL} AND project_id = %s)"
    return execute(f"SELECT ({rows} project_id = %s) - ({hidden})", project_id, project_id)[0][0]


def insert(rows: Sequence[Model], on_conflict: str = "") -> None:
    """Saves new rows of one model, and gives them their ids."""
    if not rows:
        return
    fields = [field for field in rows[0]._meta.concrete_fields if not field.primary_key]
    start, marks = f"INSERT INTO {rows[0]._meta.db_table} ({_columns(fields)})", f"({', '.join(['%s'] * len(fields))})"
    end = f"ON CONFLICT {on_conflict} RETURNING id" if on_conflict else "RETURNING id"
    database = connections[DEFAULT_DB_ALIAS]
    for first in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = rows[first : first + _ROWS_AT_ONCE]
        values = [field.get_db_prep_save(getattr(row, field.attname), database) for row in chunk for field in fields]
        ids = execute(f"{start} VALUES {', '.join([marks] * len(chunk))} {end}", *values)
        for row, (pk,) in zip(chunk, ids, strict=True):
            row.pk, row._state.adding, row._state.db = pk, False, DEFAULT_DB_ALIAS


@contextmanager
def without_waiting_for_the_disk() -> Iterator[None]:
    """What SQLite commits in here survives a crash at once, and a power cut from the next ordinary commit on."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    ((before,),) = execute("PRAGMA synchronous")
    execute(f"PRAGMA synchronous={min(1, before)}")
    try:
        yield
    finally:
        execute(f"PRAGMA synchronous={before}")


def _columns(fields: Sequence[Field]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)


@cache
def _reader(
    model: type[Model], without: tuple[str, ...], vendor: str
) -> tuple[str, list[str], list[tuple[int, Callable[[Any], Any]]]]:
    fields = [field for field in model._meta.concrete_fields if field.name not in without]
    conversions: list[tuple[int, Callable[[Any], Any]]] = []
    for index, field in enumerate(fields):
        column = field.get_col(model._meta.db_table)
        for converter in connection.ops.get_db_converters(column) + column.get_db_converters(connection):
            conversions.append((index, _bound(converter, column)))
    return f"SELECT {_columns(fields)} FROM {model._meta.db_table}", [field.attname for field in fields], conversions


def _bound(converter: Callable[..., Any], column: object) -> Callable[[Any], Any]:
    return lambda value: converter(value, column, connection)
