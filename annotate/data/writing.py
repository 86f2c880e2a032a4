"""Writes many rows quickly, and never keeps a person's label waiting for long."""

import json
import math
import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any, TypeVar

from django.db import connection, models, transaction
from django.db.models.expressions import RawSQL

from annotate.models.direct import without_waiting_for_the_disk

PER_TRANSACTION = 500
T = TypeVar("T")
_SECONDS_UNTIL_ALONE = 5
_SECONDS_FOR_OTHERS = 0.05
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def in_pages(items: Iterable[T], size: int = PER_TRANSACTION) -> Iterator[list[T]]:
    remaining = iter(items)
    while page := list(islice(remaining, size)):
        yield page


def id_pages(rows: models.QuerySet[Any], size: int = PER_TRANSACTION, field: str = "pk") -> Iterator[list[int]]:
    """The rows' distinct ids, in order. They are all read first, so the caller may change the rows."""
    return in_pages(array("q", rows.order_by(field).values_list(field, flat=True).distinct().iterator()), size)


def as_json(value: Any) -> str:
    """Most values are empty or one text, and setting the encoder up would take longer than encoding them."""
    if not value and type(value) in (list, dict):
        return "[]" if type(value) is list else "{}"
    if type(value) is list and len(value) == 1 and type(text := value[0]) is str:
        return f"[{encode_basestring_ascii(text) if text.isascii() else encode_basestring(text)}]"
    return _encode(value)


def as_time(value: datetime) -> Any:
    return connection.ops.adapt_datetimefield_value(value)


def among(values: Iterable[int | str]) -> RawSQL:
    """For an `__in` look-up. The ORM spends longer on each item of a plain list than the database does."""
    listed: list[Any] = [*values] or [None]
    if all(type(value) is int for value in listed):
        return RawSQL(", ".join(map(str, listed)), ())
    return RawSQL(", ".join(["%s"] * len(listed)), listed)


class Pace:
    """SQLite has one writer, so an import leaves gaps, and takes smaller steps while others are writing."""

    def __init__(self) -> None:
        self._not_before = 0.0
        self._others_wrote_at = -math.inf
        self._data_version: int | None = None

    @property
    def others_are_writing(self) -> bool:
        return time.monotonic() - self._others_wrote_at < _SECONDS_UNTIL_ALONE

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if connection.vendor == "sqlite" and not connection.in_atomic_block:
            time.sleep(max(0.0, self._not_before - time.monotonic()))
        with transaction.atomic():
            began = time.monotonic()
            if connection.vendor == "sqlite":
                (version,) = connection.connection.execute("PRAGMA data_version").fetchone()  # moved by others alone
                if self._data_version not in (None, version):
                    self._others_wrote_at = began
                self._data_version = version
            yield
        ended = time.monotonic()
        self._not_before = ended + min(0.1, 0.002 + (ended - began) / 2)
        if self._others_wrote_at == began:  # so one person hardly slows an import, and a crowd gets most of the time
            self._not_before += _SECONDS_FOR_OTHERS


@contextmanager
def bulk_settings() -> Iterator[None]:
    """Hidden rows need not each reach the disk: the commit that shows them, made afterwards, takes them along."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    # Checkpoints come sooner here than for others, so that no label's commit pays for the import's pages.
    wanted = {"cache_size": -48000, "wal_autocheckpoint": 1000}
    with without_waiting_for_the_disk(), connection.cursor() as cursor:
        before = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in wanted}
        try:
            for name, value in wanted.items():
                cursor.execute(f"PRAGMA {name}={value}")
            yield
        finally:
            for name, value in before.items():
                cursor.execute(f"PRAGMA {name}={value}")


def new_ids(model: type[models.Model], count: int) -> Sequence[int]:
    """Ids for rows that this transaction is about to insert."""
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [table])
            cursor.execute("SELECT nextval(%s::regclass) FROM generate_series(1, %s)", [cursor.fetchone()[0], count])
            return sorted(pk for (pk,) in cursor.fetchall())
        cursor.execute("SELECT COALESCE(MAX(seq), 0) + 1 FROM sqlite_sequence WHERE name = %s", [table])
        (first,) = cursor.fetchone()
    return range(first, first + count)


def insert(model: type[models.Model], columns: str, rows: Sequence[Sequence[Any]]) -> None:
    """Values go in as they are: see `as_json` and `as_time`. Other columns get their field's default."""
    if not rows:
        return
    names = columns.split()
    others = [field for field in model._meta.concrete_fields if field.column not in (*names, "id") and not field.null]
    if others:
        defaults = [as_stored(field, field.get_default()) for field in others]
        names += [field.column for field in others]
        rows = [(*row, *defaults) for row in rows]
    target = f"{model._meta.db_table} ({', '.join(map(connection.ops.quote_name, names))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})", rows)


def as_stored(field: "models.Field[Any, Any]", value: Any) -> Any:
    return as_json(value) if isinstance(field, models.JSONField) else field.get_db_prep_save(value, connection)


def refresh_statistics(tables: Sequence[type[models.Model]]) -> None:
    """PostgreSQL would go on planning for the small tables that it last saw, and scan them for every chunk."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            for model in tables:
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")
