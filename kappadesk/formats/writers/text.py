"""Exports as JSON Lines and as CSV, streamed in blocks."""

import csv
import json
from collections.abc import Iterable, Iterator
from typing import Any

from kappadesk.formats.writers.table import COLUMNS, FORMULA, Cell

BLOCK_CHARACTERS = 128 * 1024
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode


def json_lines(rows: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    for block in _in_blocks(f"{_encode(row)}\n" for row in rows):
        # JSON allows these raw, but many programs that read lines would break a row at them.
        yield block.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085").encode()


class _Echo:
    """A file for `csv.writer`, which then returns each line."""

    def write(self, line: str) -> str:
        return line


def csv_file(lines: Iterable[list[Cell]], columns: Iterable[str] = COLUMNS) -> Iterator[bytes]:
    """UTF-8 with the mark that Excel needs. An apostrophe keeps a spreadsheet from running text as a formula."""
    write, formula = csv.writer(_Echo()).writerow, FORMULA.match
    yield write(columns).encode("utf-8-sig")
    guarded = ([f"'{cell}" if type(cell) is str and formula(cell) else cell for cell in line] for line in lines)
    for block in _in_blocks(map(write, guarded)):
        yield block.encode()


def _in_blocks(lines: Iterable[str]) -> Iterator[str]:
    """A web server pays for each piece that it sends, so short lines are joined."""
    block, length = [], 0
    for line in lines:
        block.append(line)
        length += len(line)
        if length >= BLOCK_CHARACTERS:
            yield "".join(block)
            block, length = [], 0
    if block:
        yield "".join(block)
