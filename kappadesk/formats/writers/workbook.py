"""A table as an xlsx file. openpyxl builds it on disk, a row at a time, so memory does not grow."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from tempfile import TemporaryFile
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from kappadesk.formats.limits import CELL_CHARACTERS
from kappadesk.formats.writers.table import COLUMNS, FORMULA, Cell

SHEET_ROWS = 1_048_576  # Excel's limit
CUT = "… [cut to fit a cell: the CSV and JSON Lines exports have all of it]"
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def workbook_file(
    lines: Iterable[list[Cell]], on_cut: Callable[[], None], columns: Collection[str] = COLUMNS
) -> Iterator[bytes]:
    """A table that is too long for one sheet goes on in the next."""
    book = Workbook(write_only=True)
    sheet = _add_sheet(book, columns)
    for count, line in enumerate(lines):
        if count and count % (SHEET_ROWS - 1) == 0:
            sheet = _add_sheet(book, columns)
        sheet.append([_text(sheet, value, on_cut) if isinstance(value, str) else value for value in line])
    with TemporaryFile() as file:
        book.save(file)
        file.seek(0)
        yield from iter(lambda: file.read(2**18), b"")


def _add_sheet(book: Workbook, columns: Iterable[str]) -> Any:
    sheet = book.create_sheet(f"Data {len(book.worksheets) + 1}" if book.worksheets else "Data")
    sheet.freeze_panes = "A2"
    header = [WriteOnlyCell(sheet, _escaped(name)) for name in columns]
    for column, cell in enumerate(header, 1):
        cell.font = Font(name="Calibri", size=11, bold=True)
        is_wide = cell.value in ("question", "references", "answer")
        sheet.column_dimensions[get_column_letter(column)].width = 48 if is_wide else 16
    sheet.append(header)
    return sheet


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _text(sheet: Any, text: str, on_cut: Callable[[], None]) -> Any:
    """Text that fits a cell, and that is taken neither for a formula nor for an error such as #N/A."""
    text = _escaped(text)
    if 2 * len(text) > CELL_CHARACTERS and len(units := text.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
        text = units[: 2 * (CELL_CHARACTERS - len(CUT))].decode("utf-16-le", "ignore") + CUT
        on_cut()
    if not FORMULA.match(text) and not text.startswith("#"):
        return text or None
    cell = WriteOnlyCell(sheet, text)
    cell.data_type, cell.quotePrefix = "s", True  # the prefix keeps it text after it has been edited
    return cell
