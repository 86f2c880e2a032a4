from collections.abc import Iterable, Sequence
from typing import Any

from annotate.importers import cells
from annotate.importers.containers.base import Entry
from annotate.importers.headers import kind_of
from annotate.importers.notices import Warn

Cells = dict[str, Any]


class Format:
    """A table whose columns are guessed. An adapter for another tool's files turns its entries into such rows.

    A list of native labels or verdicts for the tool's question NAME goes in the column "NAME (labels)" or
    "NAME (verdicts)", so that the user can give it a criterion or leave it out like any other column.
    """

    key = "table"
    title = "Table"
    fields: dict[str, str] = {}  # by header, where a guess would be wrong

    def __init__(self, sample: Sequence[Entry], warn: Warn) -> None:
        self.warn = warn

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return True

    def rows(self, entry: Entry) -> Iterable[Cells]:
        for value in entry.cells.values():
            if type(value) is dict:
                return (flattened(entry.cells),)
        return (entry.cells,)


def flattened(row: Cells) -> Cells:
    """{"inputs": {"question": ...}} has the column `inputs.question`."""
    flat = {}
    for key, value in row.items():
        if type(value) is dict and _is_a_group(key, value):
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def _is_a_group(key: str, value: Cells) -> bool:
    kind = kind_of(key)
    if kind in ("question", "answer"):
        return any(kind_of(inner) == kind for inner in value)
    return not kind and len(value) <= 50 and all(inner.replace(" ", "_").isidentifier() for inner in value)


def add(row: Cells, header: str, record: Cells) -> None:
    row.setdefault(header, []).append(record)


def scored(judge: str, score: Any, **others: Any) -> Cells:
    """A recorded score as a verdict. One that is absent has failed."""
    if cells.number(score) is None:
        return {"judge": judge, "status": "failed"} | others
    return {"judge": judge, "score": score} | others
