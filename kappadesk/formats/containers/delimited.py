"""CSV, TSV and their relatives."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import limits
from kappadesk.formats.containers.base import Container, Entries, bounded_lines, without_bom
from kappadesk.formats.containers.encoding import Encoding, open_text
from kappadesk.formats.containers.file import File
from kappadesk.formats.containers.grid import TOP_ROWS, Line, find_header, grid_entries, header_score
from kappadesk.formats.notices import Warn, lines_of, sentence
from kappadesk.formats.options import ReadOptions
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _

DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}
DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r|\n|$)', re.IGNORECASE)
GUARDED = re.compile(r"'+[=+\-@\t\r]")  # an export puts an apostrophe before what a spreadsheet would run
QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Delimited(Container):
    def __init__(self, file: File, encoding: Encoding, head: str, options: ReadOptions) -> None:
        super().__init__(file, encoding)
        csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARACTERS))
        declared = DECLARED.match(head)
        self.declared = bool(declared)
        chosen = _delimiter(options.delimiter) or (declared[1] if declared else "")
        headers = {mark: self._header(head, mark, options) for mark in (chosen or DELIMITERS)}
        self.delimiter = max(headers, key=lambda mark: (header_score(headers[mark][1], options), len(headers[mark][1])))
        self.header_row, header = headers[self.delimiter]
        self.is_export = {"rank", "half"} <= set(header)
        self.kind = "TSV" if self.delimiter == "\t" else "CSV"
        self.dialect: dict[str, Any] = {
            "delimiter": self.delimiter,
            "skipinitialspace": len(header) > 1 and all(name.startswith(" ") for name in header[1:]),
            "strict": True,
        }
        if self.delimiter == "\t" and self._quotes_are_text(len(header)):
            self.dialect["quoting"] = csv.QUOTE_NONE

    def _header(self, head: str, delimiter: str, options: ReadOptions) -> Line:
        lines = self._lines(io.StringIO(head, newline=""), {"delimiter": delimiter})
        top = [line for line in islice(lines, TOP_ROWS + (options.header_row or 0)) if isinstance(line, tuple)]
        header = find_header(top, options)
        if header is None:
            raise InputError(_("%(file)s has no header row.") % {"file": self.file.name})
        return header

    def _quotes_are_text(self, width: int) -> bool:
        """Whether a TSV's quotes are literal. Only some programs quote as in CSV; the first clear line decides."""
        needless = False
        with open_text(self.file, self.encoding.name) as stream:
            lines = islice(bounded_lines(stream, self.file.name), (self.header_row or 1) - 1, None)
            for number, (line, following) in enumerate(pairwise(chain(map(without_bom, lines), [""]))):
                if '"' not in line:
                    continue
                row = line.rstrip("\r\n").split("\t")
                quoting = [cell for cell in row if '"' in cell]
                if all(QUOTED.fullmatch(cell) for cell in quoting):
                    if number == 0 or any('""' in cell for cell in quoting):
                        return False
                    needless = needless or any(not re.search(r"[,;]", cell) for cell in quoting)
                    continue
                unclosed = any(cell.startswith('"') and QUOTED.fullmatch(cell + '"') for cell in quoting)
                continued = len(row) != width or (bool(following) and following.count("\t") != width - 1)
                return not (unclosed and continued)
        return needless

    def entries(self, warn: Warn) -> Entries:
        with open_text(self.file, self.encoding.name) as stream:
            lines = self._lines(bounded_lines(stream, self.file.name), self.dialect)
            if self.is_export:
                lines = (line if isinstance(line, InvalidRow) else _unguarded(line) for line in lines)
            yield from grid_entries(lines, self.header_row or 1, lines_of(self.file.name), warn)

    def _lines(self, text: Iterable[str], dialect: dict[str, Any]) -> Iterator[Line | InvalidRow]:
        number = 1  # of the line where the next row starts
        unmarked = (without_bom(line) if at == number else line for at, line in enumerate(text, 1))
        reader = csv.reader(unmarked, **dialect)
        while True:
            number = reader.line_num + 1
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error as error:
                yield self._broken(number, reader.line_num, error)
                continue
            if (number > 1 or not self.declared) and row != ["\x1a"]:
                yield number, row

    def _broken(self, first: int, last: int, error: csv.Error) -> InvalidRow:
        where = lines_of(self.file.name)(first)
        if "field limit" in str(error):
            raise InputError(sentence(where, limits.row_too_long()))
        if last > first:  # it has swallowed other rows, which skipping this one would lose unseen
            raise InputError(
                _('%(where)s: a quote opens here and is not properly closed by line %(last)s. Write " as "".')
                % {"where": where, "last": last}
            )
        return InvalidRow(where, _('a quoted cell is not properly closed; a quote inside one is written twice, as ""'))


def _unguarded(line: Line) -> Line:
    return line[0], [cell[1:] if cell[:1] == "'" and GUARDED.match(cell) else cell for cell in line[1]]


def _delimiter(chosen: str) -> str:
    mark = {name: mark for mark, name in DELIMITERS.items()}.get(chosen, "\t" if chosen == "\\t" else chosen)
    if len(mark) > 1 or mark in ('"', "\n", "\r"):
        raise InputError(
            _("The delimiter must be one character, or one of %(names)s.") % {"names": ", ".join(DELIMITERS.values())}
        )
    return mark
