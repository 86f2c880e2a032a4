"""What delimited files and sheets share: a header somewhere near the top, and rows of text under it."""

from collections import Counter
from collections.abc import Iterable, Sequence

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.containers.base import Entries, Entry
from kappadesk.formats.headers import kind_of, squeezed
from kappadesk.formats.notices import Place, Warn
from kappadesk.formats.options import ReadOptions
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _
from kappadesk.text.language import ngettext
from kappadesk.text.storable import UNSTORABLE

TOP_ROWS = 50

Line = tuple[int, list[str]]  # its number in the file, and its cells


def header_score(row: Sequence[str], options: ReadOptions) -> int:
    """How much a row looks like a header: its known names, with the question's counting double."""
    wanted = {squeezed(header) for _, header in options.columns} - {""}
    names = [cell for cell in row if len(cell) < 200]
    kinds = {kind_of(name) for name in names} - {""}
    return len(kinds) + ("question" in kinds) + 2 * len(wanted & {squeezed(name) for name in names})


def find_header(top: Sequence[Line], options: ReadOptions) -> Line | None:
    filled = [(number, row) for number, row in top if any(cell.strip() for cell in row)]
    if options.header_row or not filled:
        return next((line for line in filled if line[0] >= (options.header_row or 0)), None)
    best = max(filled, key=lambda line: header_score(line[1], options))
    if header_score(best[1], options) > 1:
        return best
    widths = [sum(bool(cell.strip()) for cell in row) for _, row in filled]
    usual = Counter(widths).most_common(1)[0][0]
    return next(line for line, width in zip(filled, widths, strict=True) if width >= usual)


def grid_entries(lines: Iterable[Line | InvalidRow], header_row: int, place: Place, warn: Warn) -> Entries:
    header: list[str] = []
    names: list[str] = []
    needed = 0
    for line in lines:
        if isinstance(line, InvalidRow):
            if names:
                yield line
            continue
        number, row = line
        where, joined = place(number), "".join(row)
        if not joined.strip():
            continue
        if "\0" in joined or (not joined.isascii() and UNSTORABLE.search(joined)):
            row = cells.storable(row)
            warn(where, _(cells.REPLACED))
        if number < header_row:
            warn(where, _("this stands above the header and was left out"))
        elif not names:
            header, names = row, _names(row, where)
            needed = _needed_cells(names)
        elif row == header:
            warn(where, _("the header is repeated here, and was left out"))
        elif len(row) == len(names):
            yield Entry(where, dict(zip(names, row, strict=True)))
        else:
            if needed <= len(row) < len(header) and header[-1].strip():
                warn(where, _("the row has fewer cells than the header, and its last ones were taken to be empty"))
            yield _uneven(where, row, names, needed)


def _names(row: list[str], where: str) -> list[str]:
    if len(row) > limits.COLUMNS:
        raise InputError(
            _("%(where)s: there are more columns than the limit of %(limit)s.")
            % {"where": where, "limit": f"{limits.COLUMNS:,}"}
        )
    names: list[str] = []
    for place, cell in enumerate(row, 1):
        name = cell.strip() or f"column {place}"
        if name in names and kind_of(name) in ("id", "question", "answer", "system", "label", "annotator", "verdict"):
            raise InputError(
                _("%(where)s: two columns are called “%(name)s”. Give each a name of its own.")
                % {"where": where, "name": name}
            )
        names.append(f"{name} {place}" if name in names else name)
    return names


def _needed_cells(names: list[str]) -> int:
    """Editors drop empty cells at the end of a row. A row that ends before its answer is more likely broken."""
    places = [place for place, name in enumerate(names, 1) if kind_of(name) in ("question", "answer")]
    return max(places, default=min(2, len(names)))


def _uneven(where: str, row: list[str], names: list[str], needed: int) -> Entry | InvalidRow:
    if len(row) < needed or "".join(row[len(names) :]).strip():
        cause = _("separator") if len(row) > len(names) else _("line break")
        message = ngettext(
            "the row has %(cells)s cell and the header has %(wanted)s; "
            "a cell that holds a %(cause)s needs quotes around it",
            "the row has %(cells)s cells and the header has %(wanted)s; "
            "a cell that holds a %(cause)s needs quotes around it",
            len(row),
        )
        return InvalidRow(where, message % {"cells": len(row), "wanted": len(names), "cause": cause})
    return Entry(where, dict(zip(names, row + [""] * len(names), strict=False)))
