"""Failure tags in a file."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import cells
from kappadesk.formats.records import LabelRecord, Row
from kappadesk.rubrics.consensus import NOT_RATINGS
from kappadesk.rubrics.tags import TagEntry, Vocabulary, clean_names

_SEPARATORS = re.compile(r"[,;|\n，；、]")
_NO_FAILURE = {"no", "ok", "无", "没有"}
_MOST_WORDS = 5  # in a name, if its column is to be guessed


def tag_names(value: Any) -> list[str] | None:
    """A list, or one text with separators. None for an empty cell."""
    if type(value) is not list and (cells.is_gap(value) or cells.text(value).strip().casefold() in _NO_FAILURE):
        return None
    listed = cells.decoded(value)
    names = listed if type(listed) is list else _SEPARATORS.split(cells.text(value))
    if type(listed) in (dict, bool) or any(type(name) in (list, dict, bool) for name in names):
        raise cells.CellError(f"{cells.shown(value)} should be a list of names")
    try:
        return sorted(clean_names(cells.text(name) for name in names if name is not None))
    except InputError as error:
        raise cells.CellError(str(error).rstrip(".。")) from None


def looks_like_tags(value: Any) -> bool:
    """A column called `failure_mode` may hold sentences instead, or say only whether the answer fails."""
    if not cells.fits(tag_names, value):
        return False
    names = tag_names(value) or []
    is_list = type(cells.decoded(value)) is list
    return is_list or not any(len(name.split()) > _MOST_WORDS or cells.fits(cells.flag, name) for name in names)


def implies_checks(label: LabelRecord) -> bool:
    """Whether its tags show that the files' labels were checked for them. An adjudicator's show nothing of the kind."""
    return label.checked_for is None and label.blind and label.source not in NOT_RATINGS


def leave_unchecked(labels: Iterable[LabelRecord]) -> None:
    """For labels that had no place for tags. Their silence is no "no"."""
    for latest in labels:
        for label in (*latest.history, latest):
            if label.checked_for is None and not label.has_tags_key:
                label.checked_for = []


def has_lost_tags(cell: Any, rows: Iterable[Row]) -> bool:
    """Whether a cell holds tags that no label of its line has taken."""
    kept = {name.casefold() for row in rows for label in row.labels for name in label.tags}
    return cells.fits(tag_names, cell) and any(name.casefold() not in kept for name in tag_names(cell) or ())


def tag_entries(header: Mapping[str, Any]) -> list[TagEntry]:
    """An export's tags."""
    return [
        TagEntry(
            name,
            cells.text(entry.get("description")),
            tag_names(entry.get("former_names")) or [],
            cells.name(entry.get("criterion")),
        )
        for entry in cells.objects(header.get("tags"))
        for name in tag_names([entry.get("name")]) or ()
    ]


def described_tags(vocabulary: Vocabulary) -> list[dict[str, Any]]:
    """For an export's header. Its labels have the present names, so what was merged in is just a former name."""
    return [
        {"name": each.name, "description": each.description, "former_names": sorted(vocabulary.family(each.name)[1:])}
        | ({"criterion": each.criterion} if each.criterion else {})
        for each in vocabulary.current
    ]
