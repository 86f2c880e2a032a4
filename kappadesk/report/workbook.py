"""The report as a workbook: a sheet for each part, with its numbers unrounded."""

import io
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from kappadesk.report.blocks import Block, Cell, Chart, Document, Examples, Facts, Group, Matrix, Table, Text
from kappadesk.text.language import gettext as _

LONGEST_TEXT, LONGEST_SHEET_NAME = 32_767, 31
_NOT_XML = re.compile(f"{ILLEGAL_CHARACTERS_RE.pattern}|[\ufffe\uffff]")


class Line(NamedTuple):
    values: list[Any]
    font: Font | None = None


BOLD, TITLE = Font(bold=True), Font(bold=True, size=13)


def as_workbook(document: Document) -> bytes:
    book = Workbook()
    first = book.worksheets[0]
    first.title = _("Summary")
    _fill(first, _summary(document))
    first.column_dimensions["A"].width = 120
    for (cell,) in first.iter_rows():
        cell.alignment = Alignment(wrap_text=True, vertical="top")
    for section in sorted(document.sections, key=lambda section: not section.folded):  # the figures come first
        _fill(book.create_sheet(section.title), list(_lines(section.blocks)))
    return _saved(book)


def all_as_workbook(overview: Table, documents: Sequence[Document]) -> bytes:
    """A sheet for each criterion, numbered, since a sheet's name is short and cannot hold every character."""
    book = Workbook()
    book.worksheets[0].title = _("Summary")
    _fill(book.worksheets[0], [Line([documents[0].title], TITLE), *_table(overview)])
    for number, (document, criterion) in enumerate(zip(documents, overview.head[1:], strict=True), 1):
        lines = _summary(document)
        for section in document.sections:
            lines += [Line([]), Line([section.title], TITLE), *_lines(section.blocks)]
        name = re.sub(r"\W+", " ", f"{number} {criterion.text}")[:LONGEST_SHEET_NAME].strip()
        _fill(book.create_sheet(name), lines)
    return _saved(book)


def _summary(document: Document) -> list[Line]:
    lines = [Line([document.title], TITLE), Line([document.subtitle])]
    for headline in document.opening:
        lines += [Line([]), Line([headline.title], BOLD), *_lines([headline.sentence, *headline.cautions])]
    if document.sections:
        lines += [Line([]), Line([document.topics_title], TITLE)]
        for topic in document.topics:
            lines += [Line([]), Line([topic.title], BOLD), *(Line([each.text]) for each in topic.sentences)]
    return [*lines, Line([]), Line([document.description])]


def _saved(book: Workbook) -> bytes:
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def _lines(blocks: list[Block]) -> Iterator[Line]:
    for block in blocks:
        match block:
            case Text():
                yield Line([block.text])
            case Table():
                yield from _table(block.without_plots())
            case Matrix() | Examples():
                yield from _table(block.as_table())
            case Chart():
                yield from (*_table(block.points), Line([block.note]))
            case Facts():
                yield from _table(Table("", [Cell(), Cell(_("Value"))], [[Cell(name), c] for name, c in block.facts]))
            case Group():
                if block.title:
                    yield Line([block.title, block.badge.text if block.badge else None], TITLE)
                yield from _lines(block.blocks)


def _table(table: Table) -> Iterator[Line]:
    """An estimate takes four columns, and what is unknown stays empty. Reasons and marks go in the last column."""
    wide = [any(row[column].estimate for row in table.rows) for column in range(len(table.head))]
    names = [f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in table.head]
    head = [
        each
        for name, spread in zip(names, wide, strict=True)
        for each in ([name, _("low"), _("high"), "n"] if spread else [name])
    ]
    if table.title:
        yield Line([table.title], BOLD)
    yield Line(head, BOLD)
    for row in table.rows:
        values = [value for cell, spread in zip(row, wide, strict=True) for value in _values(cell, spread)]
        notes = [f"{name}: {note}" for name, cell in zip(names, row, strict=True) for note in _notes(cell)]
        yield Line([*values, "; ".join(notes)])
    if table.note:
        yield Line([table.note])
    yield Line([])


def _values(cell: Cell, spread: bool) -> list[Any]:
    if cell.estimate:
        return [cell.estimate.value, cell.estimate.low, cell.estimate.high, cell.estimate.n]
    return [cell.number if cell.numeric else cell.text, *[None] * (3 if spread else 0)]


def _notes(cell: Cell) -> list[str]:
    in_columns = cell.estimate is not None and cell.estimate.value is not None
    return [note for note in ("" if in_columns else cell.detail, cell.badge) if note]


def _fill(sheet: Any, lines: list[Line]) -> None:
    for row, line in enumerate(lines, 1):
        for column, value in enumerate(line.values, 1):
            if value is None or value == "":
                continue
            cell = sheet.cell(
                row, column, _NOT_XML.sub("\ufffd", value)[:LONGEST_TEXT] if isinstance(value, str) else value
            )
            if isinstance(value, str):
                cell.data_type = "s"  # a name that starts with = is no formula
            elif value % 1:
                cell.number_format = "0.000"
            if line.font:
                cell.font = line.font
    for column in range(1, sheet.max_column + 1):
        sheet.column_dimensions[get_column_letter(column)].width = 34 if column == 1 else 15
