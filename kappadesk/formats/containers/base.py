from collections.abc import Generator, Iterator
from typing import Any, NamedTuple, TextIO

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.containers.encoding import Encoding
from kappadesk.formats.containers.file import File
from kappadesk.formats.notices import Warn, lines_of, sentence
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _


class Entry(NamedTuple):
    """A row of a table or an object of a JSON file, with storable values."""

    where: str
    cells: dict[str, Any]
    section: str = ""  # the key of the list that it came from
    envelope: dict[str, Any] | None = None  # the keys that come before that list


Entries = Generator[Entry | InvalidRow, None, None]
NOT_TEXT = Encoding("")


class Container:
    """A kind of file. Making one looks at the file's start; `entries` reads it, and can be called again."""

    kind = ""
    delimiter = ""
    header_row: int | None = None
    sheet = ""
    sheets: tuple[str, ...] = ()

    def __init__(self, file: File, encoding: Encoding = NOT_TEXT) -> None:
        self.file, self.encoding = file, encoding

    def entries(self, warn: Warn) -> Entries:
        raise NotImplementedError


def storable_entry(entry: Entry, warn: Warn) -> Entry | InvalidRow:
    """Replaces what no database can store. An entry that is no object, or is nested too deeply, is invalid."""
    try:
        storable = cells.storable(entry.cells)
    except cells.CellError as error:
        return InvalidRow(entry.where, str(error))
    if type(storable) is not dict:
        return InvalidRow(entry.where, _("%(value)s is not a JSON object") % {"value": cells.shown(storable)})
    if storable != entry.cells:
        warn(entry.where, _(cells.REPLACED))
    return entry._replace(cells=storable)


def bounded_lines(stream: TextIO, name: str) -> Iterator[str]:
    limit, number = limits.ROW_CHARACTERS, 0
    while line := stream.readline(limit + 1):
        number += 1
        if len(line) > limit:
            raise InputError(sentence(lines_of(name)(number), limits.row_too_long()))
        yield line


def without_bom(line: str) -> str:
    """Strips byte-order marks, which concatenated files have at the start of a row."""
    return line.lstrip("\ufeff")
