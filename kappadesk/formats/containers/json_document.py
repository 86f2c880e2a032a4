"""A JSON file. A top-level list is decoded an item at a time, and a top-level object whole, in memory.

Both use Python's decoder: ijson refuses the NaN that Python writes, and loses lone surrogates.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from kappadesk.errors import InputError
from kappadesk.formats import cells, limits
from kappadesk.formats.containers.base import Container, Entries, Entry, storable_entry
from kappadesk.formats.containers.encoding import open_text
from kappadesk.formats.containers.json_lines import Decoder, is_storable, json_problem
from kappadesk.formats.headers import kind_of
from kappadesk.formats.nested import nested_answers
from kappadesk.formats.notices import Warn, items_of, lines_of, sentence
from kappadesk.text.language import gettext as _

ROW_LISTS = {"data", "results", "rows", "items", "records", "tasks", "testCases", "scores"}
ROW_LISTS |= {"event_summary", "continuing_writing", "hallu_modified"}  # CRUD-RAG's rows that name no question
PARTS_OF_A_ROW = {"observations", "annotations", "predictions", "fields", "conversationalTestCases"}
CHUNK = 2**16
NEXT_VALUE = re.compile(r"[^\s,\ufeff\x1a]")
STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]++|\\.)*+")|,(?=\s*[\]}])', re.DOTALL)


class JsonDocument(Container):
    kind = "JSON"

    def entries(self, warn: Warn) -> Entries:
        file = self.file
        with open_text(file, self.encoding.name) as stream:
            for entry, in_list, is_clean in self._values(stream, Decoder(warn)):
                try:
                    found = [entry] if in_list else self._entries_of(entry.cells, entry.where)
                except cells.CellError as error:
                    raise InputError(sentence(entry.where, error)) from None
                position, unpacked = file.position, file.unpacked
                for number, row in enumerate(found, 1):
                    file.position, file.unpacked = position * number // len(found), unpacked * number // len(found)
                    yield row if is_clean and type(row.cells) is dict else storable_entry(row, warn)

    def _values(self, stream: TextIO, decoder: Decoder) -> Iterator[tuple[Entry, bool, bool]]:
        """Each value, whether it is an item of a top-level list, and whether it is storable as it is."""
        lines, items = lines_of(self.file.name), items_of(self.file.name, "")
        text, start, end, line, item = "", 0, 0, 1, 0  # `item` counts from 1, and is 0 outside a list
        while True:
            at = found.start() if (found := NEXT_VALUE.search(text, end)) else len(text)
            line, start = line + text.count("\n", start, at), at
            if text.startswith("]" if item else "[", start):
                end, item = start + 1, 0 if item else 1
                continue
            where = items(item) if item else lines(line)
            try:
                value, end = decoder.decode(text, start, where)
            except json.JSONDecodeError as error:
                if (retry := self._retry_text(stream, error, start, bool(item), where)) is not None:
                    text, start, end = retry, 0, 0
                    continue
                if start == len(text) and not item:
                    return
                raise InputError(
                    sentence(lines(line + text.count("\n", start, error.pos)), json_problem(error))
                ) from None
            except (ValueError, RecursionError) as error:
                raise InputError(sentence(where, json_problem(error))) from None
            yield Entry(where, value), bool(item), is_storable(text[start:end])
            item += bool(item)

    def _retry_text(
        self, stream: TextIO, error: json.JSONDecodeError, start: int, in_list: bool, where: str
    ) -> str | None:
        """The text to try next: with more of the file, or without trailing commas. None if it is invalid."""
        text, limit = error.doc[start:], limits.ROW_CHARACTERS if in_list else limits.JSON_CHARACTERS
        if len(text) > limit:
            raise InputError(sentence(where, limits.row_too_long() if in_list else limits.object_too_long()))
        if in_list and not error.msg.startswith("Unterminated") and error.pos < len(error.doc) - 16:
            return None
        if more := stream.read(min(max(CHUNK, 7 * len(text)), limit + 1 - len(text))):
            return text + more
        mended = STRING_OR_TRAILING_COMMA.sub(r"\1", text)
        return None if mended == text else mended

    def _entries_of(self, document: Any, where: str) -> list[Entry]:
        if type(document) is not dict or _is_one_row(document):
            return [Entry(where, document)]
        found: list[Entry] = []
        before: dict[str, Any] = {}
        for key, value, holder in _members(document, before):
            if type(value) is list and value and _holds_rows(key, value[0], before):
                found += self._listed(value, cells.storable(key), cells.storable(before))
            else:
                holder[key] = value
        if found:
            return found
        rows = _rows_within(document)
        return [Entry(where, document)] if rows is None else self._listed(rows)

    def _listed(self, items: Iterable[Any], section: str = "", envelope: dict[str, Any] | None = None) -> list[Entry]:
        place = items_of(self.file.name, section)
        return [Entry(place(number), item, section, envelope) for number, item in enumerate(items, 1)]


def _is_one_row(document: dict[str, Any]) -> bool:
    """Its lists are a Langfuse trace's steps, a chat's messages, or the answers of several systems to its question."""
    for key, mark in (("observations", "traceId"), ("messages", "role")):
        if type(items := document.get(key)) is list and items and type(items[0]) is dict and mark in items[0]:
            return True
    if not any(kind_of(key) == "question" and type(value) is str for key, value in document.items()):
        return False
    systems = [cells.text(row.get("system") or row.get("model")) for row in nested_answers(document)]
    return len(set(systems)) == len(systems) > 0  # or else `prompt` is a setting, and the list has the rows


def _members(document: dict[str, Any], copy: dict[str, Any]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each key and value, with its place in the copy. It goes one level down into promptfoo's and DeepEval's runs."""
    for key, value in document.items():
        if key in ("results", "testRunData") and type(value) is dict:
            copy[key] = {}
            yield from ((inner_key, inner, copy[key]) for inner_key, inner in value.items())
        else:
            yield key, value, copy


def _holds_rows(key: str, first: Any, before: dict[str, Any]) -> bool:
    is_a_row_or_columns = any(
        kind_of(name) == "question" or (kind_of(name) == "id" and type(value) is list)
        for name, value in before.items()
        if name != "prompt" and type(value) is not dict  # a prompt may be a setting of the whole run
    )
    if type(first) is not dict or key in PARTS_OF_A_ROW or is_a_row_or_columns:
        return False
    if kind_of(key) in ("contexts", "passages", "history", "meta", "labels", "verdicts"):
        return False
    return key in ROW_LISTS or any(kind_of(name) == "question" for name in first)


def _rows_within(whole: dict[str, Any]) -> Iterator[Any] | None:
    """The rows of a table that is stored by column or by id, as pandas, Ragas and Argilla do. None for one row."""
    values = list(whole.values())
    if type(whole.get("columns")) is list and type(whole.get("data")) is list:
        names = [cells.text(name) for name in whole["columns"]]
        fits = lambda row: type(row) is list and len(row) == len(names)  # noqa: E731
        return (dict(zip(names, row, strict=True)) if fits(row) else row for row in whole["data"])
    by_column = any(kind_of(key) == "question" for key in whole)
    if (by_column or len(values) > 1) and all(type(value) is list for value in values):
        if len({len(value) for value in values}) > 1 and by_column:
            lengths = ", ".join(
                _("“%(key)s” has %(length)s") % {"key": key, "length": len(value)} for key, value in whole.items()
            )
            raise cells.CellError(_("the columns differ in length: %(lengths)s") % {"lengths": lengths})
        return (dict(zip(whole, row, strict=True)) for row in zip(*values, strict=False))
    if values and all(type(value) is dict for value in values):
        if by_column and all(value.keys() == values[0].keys() for value in values):
            return ({key: column[index] for key, column in whole.items()} for index in values[0])
        if all(any(kind_of(name) == "question" or name == "fields" for name in value) for value in values):
            return (
                row if any(kind_of(name) == "id" for name in row) else {"id": key} | row for key, row in whole.items()
            )
    return None
