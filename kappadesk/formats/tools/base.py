from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from kappadesk.formats import cells
from kappadesk.formats.cells import Cells
from kappadesk.formats.containers.base import Entry
from kappadesk.formats.containers.json_document import ROW_LISTS
from kappadesk.formats.headers import kind_of, same_name
from kappadesk.formats.nested import nested_answers
from kappadesk.formats.notices import Warn
from kappadesk.formats.options import ReadOptions


class Format:
    """A table whose columns are guessed. An adapter for another tool's files turns its entries into such rows.

    A list of native labels or verdicts for the tool's question NAME goes in the column "NAME (labels)" or
    "NAME (verdicts)", so that the user can give it a criterion or leave it out like any other column.
    """

    key = "table"
    title = "Table"
    fields: dict[str, str] = {}  # by header, where a guess would be wrong
    one_run = False  # a file is one run, which names its model but not the rest of its system

    def __init__(
        self, sample: Sequence[Entry], warn: Warn, criteria: Sequence[str], options: ReadOptions | None = None
    ) -> None:
        self.warn, self.options, self.criteria = warn, options or ReadOptions(), criteria
        self.prepare(sample)

    def prepare(self, sample: Sequence[Entry]) -> None:
        """Learns what holds for the whole file from its first entries."""

    def criterion(self, name: str) -> str:
        """The project's criterion of this name, if it has one."""
        return same_name(name, self.criteria)

    @classmethod
    def recognises(cls, entry: Entry) -> bool:
        return cls is Format

    @classmethod
    def opens(cls, name: str, start: bytes) -> bool:
        """Whether `parse` reads this file, given its name and first bytes. For kinds of file such as XML."""
        return False

    @classmethod
    def parse(cls, stream: BinaryIO) -> Iterable[Cells]:
        """The entries of a file that the format `opens`."""
        raise NotImplementedError

    def rows(self, entry: Entry) -> Iterable[Cells]:
        row = entry.cells
        if entry.envelope is not None:  # {"system": "v1", "answers": [...]}, or a list under each system's name
            said = {key: value for key, value in entry.envelope.items() if kind_of(key) in ("system", "model")}
            row = said | row | ({} if entry.section in ROW_LISTS else {"list name": entry.section})
        for key, value in row.items():
            if (type(value) is dict and key != "meta") or (type(value) is list and value and type(value[0]) is dict):
                return [flattened(each) for each in nested_answers(row) or (row,)]
        return (row,)


def flattened(row: Cells) -> Cells:
    """{"inputs": {"question": ...}} has the column `inputs.question`."""
    flat: Cells = {}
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


def confidence(score: Any) -> float | None:
    """A tool's score for its own prediction, where that is a probability."""
    return cells.share(score) if cells.fits(cells.share, score) else None
