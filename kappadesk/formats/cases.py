"""An answer that a program hands over, as the case that an evaluator would get had it been imported."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from kappadesk.errors import InputError
from kappadesk.evaluators.base import Case
from kappadesk.formats.memory import plain
from kappadesk.formats.native import row_from_dict
from kappadesk.formats.notices import sentence
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _

FIELDS = ("question", "answer", "references", "contexts", "history", "meta", "statements", "passages", "drafted")


def case_from(data: Any, where: str) -> Case:
    """Reads the FIELDS of a native row, and passes over other keys."""
    given = {name: data.get(name) for name in FIELDS} if isinstance(data, Mapping) else data
    row = row_from_dict(plain(given), where)
    if isinstance(row, InvalidRow):
        raise InputError(sentence(where, row.problem))
    if row.answer is None:
        raise InputError(sentence(where, _("there is no “answer” to judge")))
    return Case(**{name: getattr(row, name) for name in FIELDS})


def cases_from(rows: Iterable[Any]) -> list[Case]:
    """A system records contexts if any of its rows has some. Rows that name no system are of one system."""
    read = [(case_from(row, f"row {number}"), _system_of(row)) for number, row in enumerate(rows, 1)]
    recording = {system for case, system in read if case.has_contexts}
    return [replace(case, records_contexts=system in recording) for case, system in read]


def _system_of(row: Any) -> str:
    return str(row.get("system") or "") if isinstance(row, Mapping) else ""
