"""Excel workbooks. A cell is read as the text that it shows."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime, time
from itertools import islice
from typing import Any

from kappadesk.errors import InputError
from kappadesk.formats import limits
from kappadesk.formats.containers.base import Container, Entries
from kappadesk.formats.containers.file import File, check_expansion
from kappadesk.formats.containers.grid import TOP_ROWS, Line, find_header, grid_entries, header_score
from kappadesk.formats.notices import Warn, ignore_warning, rows_of, sentence
from kappadesk.formats.options import ReadOptions
from kappadesk.text.language import gettext as _

ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")  # how a workbook holds control characters
MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d+):[A-Z]{1,3}(\d+)"')
NUMBER_FORMAT = re.compile(r"([$€£¥]?)(#,##)?(0+)(?:\.(0+))?(%?)")


class Workbook(Container):
    kind = "xlsx"

    def __init__(self, file: File, options: ReadOptions) -> None:
        super().__init__(file)
        self._check_archive()
        with self._open() as book:
            self.sheets = tuple(sheet.title for sheet in book.worksheets)
            if options.sheet and options.sheet not in self.sheets:
                raise InputError(
                    _("%(file)s has no sheet “%(sheet)s”. It has %(names)s.")
                    % {"file": file.name, "sheet": options.sheet, "names": ", ".join(self.sheets)}
                )
            visible = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
            found = {title: self._header(book, title, options) for title in visible or self.sheets}
            if options.sheet:
                found = {options.sheet: self._header(book, options.sheet, options)}
        headers = {title: header for title, header in found.items() if header}
        if not headers:
            raise InputError(_("%(file)s is empty.") % {"file": file.name})
        # The first sheet that has a question and one more known column, else the likeliest.
        self.sheet = max(headers, key=lambda title: min(header_score(headers[title][1], options), 3))
        self.header_row, header = headers.pop(self.sheet)
        self.width = len(header)
        self.others = list(headers)

    def _check_archive(self) -> None:
        try:
            with zipfile.ZipFile(self.file.path) as archive:
                members = archive.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise InputError(_("%(file)s is damaged or cut short.") % {"file": self.file.name}) from None
        if not any(member.filename.startswith("xl/") and member.filename.endswith(".xml") for member in members):
            raise InputError(
                _("%(file)s is an archive, but no xlsx workbook. Unpack it, or save it as xlsx.")
                % {"file": self.file.name}
            )
        unpacked = sum(member.file_size for member in members)
        check_expansion(self.file.name, self.file.size, unpacked, limits.WORKBOOK_BYTES)

    @contextmanager
    def _open(self, results: bool = False) -> Iterator[Any]:
        import openpyxl

        try:
            with self.file.path.open("rb") as stream:  # by name, openpyxl would insist on the extension
                with warnings.catch_warnings(action="ignore"):  # about styles and extensions
                    book = openpyxl.load_workbook(stream, read_only=True, data_only=results, keep_links=False)
                if not results:
                    self.stream: io.BufferedReader = stream
                with closing(book):
                    yield book
        except InputError:
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
            raise InputError(
                _("%(file)s is not a readable workbook: %(error)s.") % {"file": self.file.name, "error": error}
            ) from error

    def _header(self, book: Any, title: str, options: ReadOptions) -> Line | None:
        with closing(self._lines(book[title], {}, ignore_warning)) as lines:
            return find_header(list(islice(lines, TOP_ROWS + (options.header_row or 0))), options)

    def entries(self, warn: Warn) -> Entries:
        if self.others:
            warn(
                self.file.name,
                _("only the sheet “%(sheet)s” was read, not %(names)s")
                % {"sheet": self.sheet, "names": ", ".join(self.others)},
            )
        with self._open() as book:
            sheet = book[self.sheet]
            with closing(self._lines(sheet, _merged_down(sheet), warn)) as lines:
                padded = ((number, row + [""] * (self.width - len(row))) for number, row in lines)
                widened = (self._within_header(line, warn) for line in padded)
                yield from grid_entries(widened, self.header_row or 1, rows_of(self.file.name), warn)

    def _within_header(self, line: Line, warn: Warn) -> Line:
        number, row = line
        if number > (self.header_row or 1) and len(row) > self.width:
            warn(rows_of(self.file.name)(number), _("cells to the right of the last header were left out"))
        return number, row[: self.width]

    def _lines(self, sheet: Any, merged: dict[tuple[int, int], int], warn: Warn) -> Any:
        carried: dict[int, tuple[int, str]] = {}  # by column: the last row of a merged cell, and its text
        results: Iterator[tuple[int, Any]] | None = None
        place = rows_of(self.file.name)
        with ExitStack() as stack:
            for number, row in _numbered(sheet):
                where = place(number)
                if any(cell.data_type == "f" for cell in row):
                    results = results or _numbered(stack.enter_context(self._open(results=True))[sheet.title])
                    row = _with_results(row, next(found for at, found in results if at == number), where, warn)
                texts = [_shown(cell, where, warn) for cell in row]
                if merged:
                    texts = _carry_down(number, texts, merged, carried)
                if sum(map(len, texts)) > limits.ROW_CHARACTERS:
                    raise InputError(sentence(where, limits.row_too_long()))
                while texts and not texts[-1]:
                    texts.pop()
                self.file.position = self.stream.tell()
                yield number, texts


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs declare a size that leaves rows out
    return enumerate(sheet.iter_rows(), 1)


def _with_results(row: Any, results: Any, where: str, warn: Warn) -> list[Any]:
    """Replaces formulas by their cached results. One without a result is text that begins with "="."""
    chosen = []
    for cell, result in zip(row, results, strict=True):
        worked_out = cell.data_type == "f" and (result.value is not None or result.data_type == "str")
        if worked_out:
            warn(where, _("a formula was read as the result that the workbook shows"))
        chosen.append(result if worked_out else cell)
    return chosen


def _merged_down(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each cell that is merged downwards, by its row and column. openpyxl streams without them."""
    from openpyxl.utils import column_index_from_string

    merged, tail = {}, b""
    with sheet._get_source() as source:
        while chunk := source.read(2**20):
            for column, first, last in MERGED.findall(tail + chunk):
                if int(last) > int(first):
                    merged[int(first), column_index_from_string(column.decode()) - 1] = int(last)
            tail = chunk[-64:]
    return merged


def _carry_down(
    number: int, texts: list[str], merged: dict[tuple[int, int], int], carried: dict[int, tuple[int, str]]
) -> list[str]:
    for column, text in enumerate(texts):
        if (number, column) in merged:
            carried[column] = merged[number, column], text
    if any(texts):
        for column, (last, text) in carried.items():
            if number <= last:
                texts += [""] * (column + 1 - len(texts))
                texts[column] = text
    return texts


def _shown(cell: Any, where: str, warn: Warn) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        if cell.data_type == "e":
            warn(where, _("a cell holds a spreadsheet's error, such as #NAME?, in place of its text"))
        if len(value) == limits.CELL_CHARACTERS:
            message = _("a cell has %(limit)s characters, where spreadsheets cut text off")
            warn(where, message % {"limit": f"{len(value):,}"})
        return ESCAPE.sub(lambda found: chr(int(found[1], 16)), value) if "_x" in value else value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        if abs(value) >= 1e15:
            warn(where, _("a number has more than the 15 digits that a spreadsheet keeps; store ids as text"))
        return _number(value, cell.number_format or "")
    if isinstance(value, datetime) and value.time() == time():
        warn(
            where,
            _("a cell is a date, and was read as year-month-day; the spreadsheet may have changed what was typed"),
        )
        return value.date().isoformat()
    return str(getattr(value, "text", value))


def _number(value: float, number_format: str) -> str:
    """007, 3.10 and 45% as they are shown, but never with fewer digits than the cell holds."""
    plain = str(value) if isinstance(value, int) else f"{value:.15g}"
    found = NUMBER_FORMAT.fullmatch(number_format.replace('"', "").replace("\\", ""))
    if not found:
        return plain
    currency, thousands, zeros, decimals, percent = found.groups("")
    scaled = float(f"{value * 100:.15g}") if percent else value
    if round(scaled, len(decimals)) != scaled or abs(scaled) >= 1e15:
        return f"{scaled:.15g}%" if percent else plain
    width = len(zeros) + len(decimals) + bool(decimals)
    return f"{'-' * (scaled < 0)}{currency}{abs(scaled):0{width}{',' * bool(thousands)}.{len(decimals)}f}{percent}"
