"""A table as an xlsx file, sent while it is made. openpyxl would first write it all to disk, several times slower."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from string import ascii_uppercase

from annotate.exporters.blocks import in_blocks
from annotate.exporters.table import COLUMNS, Cell, looks_like_formula

CELL_CHARACTERS = 32_767  # Excel's limits, the first in UTF-16 units
SHEET_ROWS = 1_048_576
SHEET_CHARACTERS = 400_000_000  # a sheet stays under 2 GB, and so needs no ZIP64
CUT = "… [cut to fit a cell: the CSV and JSON Lines exports have all of it]"

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_LETTERS = [first + second for first in ("", "A") for second in ascii_uppercase][: len(COLUMNS)]
_SPECIAL = re.compile("[&<>\r\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
_HEADING, _QUOTED = ' s="1"', ' s="2"'  # bold; and text that stays text even after it has been edited
_FONT = '<sz val="11"/><name val="Calibri"/>'
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs><cellXfs count="3">'
    '<xf xfId="0"/><xf xfId="0" fontId="1" applyFont="1"/><xf xfId="0" quotePrefix="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_WIDTHS = [48 if name in ("question", "references", "answer") else 16 for name in COLUMNS]
_SHEET_START = (
    f'{_XML}<worksheet xmlns="{_MAIN}"><sheetViews><sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" '
    'activePane="bottomLeft" state="frozen"/></sheetView></sheetViews><cols>'
    + "".join(f'<col min="{n}" max="{n}" width="{width}" customWidth="1"/>' for n, width in enumerate(_WIDTHS, 1))
    + "</cols><sheetData>"
)


class _Outbox:
    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def write(self, piece: bytes) -> int:
        self._pieces.append(piece)
        return len(piece)

    def flush(self) -> None:
        pass

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def workbook_file(lines: Iterable[list[Cell]], on_cut: Callable[[], None]) -> Iterator[bytes]:
    """A table that is too long for one sheet goes on in the next."""
    outbox, remaining, sheets = _Outbox(), iter(lines), 0
    with zipfile.ZipFile(outbox, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:  # type: ignore[call-overload]
        while (first := next(remaining, None)) or not sheets:
            sheets += 1
            with archive.open(f"xl/worksheets/sheet{sheets}.xml", "w") as part:
                for block in in_blocks(_sheet(chain([first] if first else [], remaining), on_cut)):
                    part.write(block.encode())
                    yield outbox.take()
        for name, content in _frame(range(1, sheets + 1)).items():
            archive.writestr(name, _XML + content)
    yield outbox.take()


def _sheet(lines: Iterator[list[Cell]], on_cut: Callable[[], None]) -> Iterator[str]:
    yield _SHEET_START
    header: list[Cell] = [*COLUMNS]
    characters = 0
    for number, line in enumerate(chain([header], lines), 1):
        cells = (
            _cell(f"{letter}{number}", value, _HEADING if number == 1 else "", on_cut)
            for letter, value in zip(_LETTERS, line, strict=True)
            if value is not None and value != ""
        )
        row = f'<row r="{number}">{"".join(cells)}</row>'
        yield row
        characters += len(row)
        if number == SHEET_ROWS or characters > SHEET_CHARACTERS:
            break
    yield "</sheetData></worksheet>"


def _cell(place: str, value: Cell, style: str, on_cut: Callable[[], None]) -> str:
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{int(value)}</v></c>'
    if not isinstance(value, str):
        return f'<c r="{place}"><v>{value!r}</v></c>'
    if 2 * len(value) > CELL_CHARACTERS and len(units := value.encode("utf-16-le")) > 2 * CELL_CHARACTERS:
        value = units[: 2 * (CELL_CHARACTERS - len(CUT))].decode("utf-16-le", "ignore") + CUT
        on_cut()
    text = _SPECIAL.sub(_escape, value)
    style = _QUOTED if looks_like_formula(value) else style
    return f'<c r="{place}"{style} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'


def _escape(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"


def _frame(sheets: range) -> dict[str, str]:
    parts = [("worksheet", f"worksheets/sheet{number}.xml") for number in sheets] + [("styles", "styles.xml")]
    types = "".join(f'<Override PartName="/xl/{path}" ContentType="{_TYPE}.{kind}+xml"/>' for kind, path in parts)
    names = "".join(f'<sheet name="Data{f" {n}" if n > 1 else ""}" sheetId="{n}" r:id="rId{n}"/>' for n in sheets)
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_PACKAGE}/content-types"><Default Extension="xml" ContentType="application/xml"/>'
            '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>{types}</Types>'
        ),
        "_rels/.rels": _relations([("officeDocument", "xl/workbook.xml")]),
        "xl/_rels/workbook.xml.rels": _relations(parts),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATION}"><sheets>{names}</sheets></workbook>',
        "xl/styles.xml": _STYLES,
    }


def _relations(parts: list[tuple[str, str]]) -> str:
    listed = (
        f'<Relationship Id="rId{number}" Type="{_RELATION}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(parts, 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(listed)}</Relationships>'
