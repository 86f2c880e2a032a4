"""Model fields as an export holds them. `plain` writes them, and `typed` reads them back with care."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from django.db import models

from annotate.data.summary import RowError
from annotate.projects.lifecycle import CHOICES, LIMITS
from kappadesk.formats import cells
from kappadesk.formats.merging import FORMAT_VERSION as FORMAT_VERSION

SETTINGS = ("description", "guidelines", *LIMITS, *CHOICES)
CRITERION = ("version", "earlier_versions", "retired")
RATER = ("name", "saw_verdicts_at", "last_saw_verdicts_at", "excluded")
SYSTEM = ("name", "model")
SYSTEM_STATE = ("date", "retired", "retired_at", "restored_at")
EXCLUSIONS = ("excluded_before", "excluded_before_guidelines")
EARLIER_GUIDELINES = ("version", "text", "replaced_at")
FLAG = ("note", "resolved", "time")
GOLD = ("value", "explanation", "practice", "time")
REFERENCE_EDIT = ("before", "after", "note", "time")


def plain(row: object, names: Iterable[str]) -> dict[str, Any]:
    values = ((name, getattr(row, name)) for name in names)
    return {name: value.isoformat() if isinstance(value, date) else value for name, value in values}


def typed(model: type[models.Model], data: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of the named fields that `data` gives a value."""
    values = {}
    for name in names:
        try:
            if data.get(name) is not None and (value := _read(model._meta.get_field(name), data[name])) is not None:
                values[name] = value
        except cells.CellError as error:
            raise RowError(f"{name}: {error}") from None
    return values


def entries(data: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    try:
        return cells.objects(data.get(key))
    except cells.CellError as error:
        raise RowError(f"{key}: {error}") from None


def name_in(data: Mapping[str, Any], key: str) -> str:
    name = data.get(key)
    if not isinstance(name, str) or not name.strip():
        raise RowError(f"{cells.shown(data)} needs “{key}”, as text")
    return name.strip()


def _read(field: Any, value: Any) -> Any:
    if isinstance(field, models.JSONField):
        if field.has_default() and type(value) is not type(field.get_default()):
            raise cells.CellError(f"{cells.shown(value)} should look like {field.get_default()}")
        return value
    if field.choices and value not in [choice for choice, _label in field.choices]:
        raise cells.CellError(f"{cells.shown(value)} is not one of {', '.join(dict(field.choices))}")
    if isinstance(field, models.IntegerField):
        return cells.whole(value, 2**53 if isinstance(field, models.BigIntegerField) else 2**31)
    if type(field) is models.DateField:
        return (time := cells.moment(value)) and time.date()
    readers = {models.BooleanField: cells.flag, models.FloatField: cells.number, models.DateTimeField: cells.moment}
    return readers.get(type(field), cells.text)(value)
