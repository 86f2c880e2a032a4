"""An export that was filtered by line, as with grep or jq, and has lost the first row's description of its project."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from kappadesk.formats.notices import Warn
from kappadesk.formats.records import InvalidRow, Row
from kappadesk.text.language import gettext as _

RUBRIC = "criteria"  # a key of each row's `review`, unless the rubric is the default one


def short_rubric(criteria: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """What scores need of a header's criteria, to be repeated on every row."""
    return [
        {key: criterion[key] for key in ("name", "unit", "version", "retired")}
        | {"options": [{key: option[key] for key in option if key != "description"} for option in criterion["options"]]}
        for criterion in criteria
    ]


def with_rubric(
    rows: Iterator[Row | InvalidRow], name: str, criteria: Sequence[str], warn: Warn
) -> Iterable[Row | InvalidRow]:
    """Gives such an export's first row the rubric. Other files' rows come back as they are."""
    first = next(rows, None)
    if first is None:
        return ()
    if not isinstance(first, Row) or first.project or first.rank is None or not first.half:
        return chain([first], rows)
    message = _(
        "this export lacks its first line, which has the project's seed, settings, guidelines and judges. "
        "So a new project gets default settings, and each judge its highest version, which cannot be run. "
        "Keep that line to have them all"
    )
    warn(name, message)
    if RUBRIC in first.review:
        first.project = {"format": 1, "criteria": first.review[RUBRIC]}
        return chain([first], rows)
    known = {criterion.casefold() for criterion in criteria}
    return (_checked(row, known) if known else row for row in chain([first], rows))


def _checked(row: Row | InvalidRow, known: set[str]) -> Row | InvalidRow:
    """Release 0.1.0 wrote the rubric on the first line alone."""
    if isinstance(row, InvalidRow):
        return row
    if row.project:  # it was only moved
        known.update(str(each.get("name")).casefold() for each in row.project.get("criteria", ()) if type(each) is dict)
    for name in [label.criterion for label in row.labels] + [verdict.criterion for verdict in row.verdicts]:
        if name and name.casefold() not in known:
            message = _(
                "the criterion “%(name)s” was described on the export's first line, which is missing. "
                "Put that line back, or give the project the same rubric"
            )
            return InvalidRow(row.where, message % {"name": name[:80]})
    return row
