from collections.abc import Generator, Iterator
from typing import Any, NamedTuple, TextIO

from annotate.importers import limits
from annotate.importers.containers.encoding import Encoding
from annotate.importers.containers.file import File
from annotate.importers.notices import Warn, lines_of, sentence
from annotate.importers.records import InvalidRow
from kappadesk.errors import InputError


class Entry(NamedTuple):
    """A row of a table or an object of a JSON file, with storable values."""

    where: str
    cells: dict[str, Any]
    section: str = ""  # the key of the list that it came from
    envelope: dict[str, Any] | None = None  # what stood before that list


Entries = Generator[Entry | InvalidRow, None, None]


class Container:
    """A kind of file. Making one looks at the file's start; `entries` reads it, and can be called again."""

    kind = ""
    encoding: Encoding | None = None
    delimiter = ""
    header_row: int | None = None
    sheet = ""
    sheets: tuple[str, ...] = ()

    def __init__(self, file: File) -> None:
        self.file = file

    def entries(self, warn: Warn) -> Entries:
        raise NotImplementedError


def bounded_lines(stream: TextIO, name: str) -> Iterator[str]:
    limit, number = limits.ROW_CHARACTERS, 0
    while line := stream.readline(limit + 1):
        number += 1
        if len(line) > limit:
            raise InputError(sentence(lines_of(name)(number), limits.row_too_long()))
        yield line


def without_mark(line: str) -> str:
    """For the first line of a row: files that were joined have a byte order mark at each seam."""
    return line.lstrip("\ufeff")
