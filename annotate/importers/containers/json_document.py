"""A JSON file that is one document. Its list of rows is streamed, wherever in the document it stands."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from annotate.importers import cells, limits
from annotate.importers.containers.base import Container, Entries, Entry
from annotate.importers.containers.encoding import Encoding, open_text
from annotate.importers.containers.file import File
from annotate.importers.containers.json_lines import Decoder, json_problem, repeated_key
from annotate.importers.headers import kind_of
from annotate.importers.notices import Warn, items_of, lines_of, sentence
from annotate.importers.records import InvalidRow
from kappadesk.errors import InputError
from kappadesk.text.language import gettext

ROW_LISTS = {"data", "results", "rows", "items", "records", "tasks", "testCases", "scores"}
ROW_LISTS |= {"event_summary", "continuing_writing", "hallu_modified"}  # CRUD-RAG's rows that name no question
PARTS_OF_A_ROW = {"observations", "annotations", "predictions", "fields", "conversationalTestCases"}
CHUNK = 2**16
MARKS = frozenset('{}[],:"')
SOMETHING = re.compile(r"[^\s\ufeff\x1a]")


class JsonDocument(Container):
    kind = "JSON"

    def __init__(self, file: File, encoding: Encoding) -> None:
        super().__init__(file)
        self.encoding: Encoding = encoding

    def entries(self, warn: Warn) -> Entries:
        with open_text(self.file, self.encoding.name) as stream:
            cursor = _Cursor(stream, self.file.name, warn)
            while start := cursor.peek():  # documents may follow one another
                if start == "[":
                    yield from self._listed(cursor.items(), "", None)
                else:
                    yield from self._object(cursor)

    def _listed(self, items: Iterator[Any], section: str, envelope: dict[str, Any] | None) -> Entries:
        place = items_of(self.file.name, section)
        for number, item in enumerate(items, 1):
            where = place(number)
            if type(item) is dict:
                yield Entry(where, item, section, envelope)
            elif isinstance(item, cells.CellError):
                yield InvalidRow(where, str(item))
            else:
                yield InvalidRow(where, gettext("%(value)s is not a JSON object") % {"value": cells.shown(item)})

    def _object(self, cursor: "_Cursor") -> Entries:
        where, whole, streamed = cursor.where(), dict[str, Any](), False
        for key, holder in _members(cursor, whole):
            if key in holder:
                cursor.warn(cursor.where(), repeated_key(key))
            if cursor.peek() != "[":
                holder[key] = cursor.value()
                continue
            items = cursor.items()
            first = [item for item in [next(items, _END)] if item is not _END]
            if first and _holds_rows(key, first[0], whole):
                streamed = True
                yield from self._listed(chain(first, items), key, whole)
            else:
                holder[key] = _gathered(cursor, chain(first, items))
        if not streamed:
            rows = _rows_within(whole)
            yield from [Entry(where, whole)] if rows is None else self._listed(rows, "", None)


_END = object()


def _members(cursor: "_Cursor", whole: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each key with the object that holds it, going one level down into promptfoo's `results`."""
    for key in cursor.keys():  # noqa: SIM118
        if key == "results" and cursor.peek() == "{":
            inner = whole[key] = {}
            yield from ((inner_key, inner) for inner_key in cursor.keys())  # noqa: SIM118
        else:
            yield key, whole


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


def _gathered(cursor: "_Cursor", items: Iterator[Any]) -> list[Any]:
    start, result = cursor.consumed, []
    for item in items:
        if isinstance(item, cells.CellError) or cursor.consumed - start > limits.ROW_CHARACTERS:
            raise InputError(
                sentence(cursor.where(), item if isinstance(item, cells.CellError) else limits.row_too_long())
            )
        result.append(item)
    return result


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
                gettext("“%(key)s” has %(length)s") % {"key": key, "length": len(value)} for key, value in whole.items()
            )
            return iter([cells.CellError(gettext("the columns differ in length: %(lengths)s") % {"lengths": lengths})])
        return (dict(zip(whole, row, strict=True)) for row in zip(*values, strict=False))
    if values and all(type(value) is dict for value in values):
        if by_column and all(value.keys() == values[0].keys() for value in values):
            return ({key: column[index] for key, column in whole.items()} for index in values[0])
        if all(any(kind_of(name) == "question" or name == "fields" for name in value) for value in values):
            return (
                row if any(kind_of(name) == "id" for name in row) else {"id": key} | row for key, row in whole.items()
            )
    return None


class _Cursor:
    """Reads JSON one value at a time. ijson would refuse the NaN and the lone surrogates that Python writes."""

    def __init__(self, stream: TextIO, name: str, warn: Warn) -> None:
        self.stream, self.place, self.warn = stream, lines_of(name), warn
        self.decoder = Decoder(warn)
        self.text, self.at, self.dropped = "", 0, 0
        self.line, self.counted = 1, 0

    @property
    def consumed(self) -> int:
        return self.dropped + self.at

    def where(self) -> str:
        self.line += self.text.count("\n", self.counted, self.at)
        self.counted = self.at
        return self.place(self.line)

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        if (mark := self.text[self.at : self.at + 1]) in MARKS:
            return mark
        while not (found := SOMETHING.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._read_more():
                return ""
        self.at = found.start()
        return found[0]

    def value(self) -> Any:
        found = self._value()
        if isinstance(found, cells.CellError):
            raise InputError(sentence(self.where(), found))
        return found

    def items(self) -> Iterator[Any]:
        """The values of a list. One that cannot be stored comes as its CellError."""
        for _ in self._members("[", "]"):
            yield self._value()

    def keys(self) -> Iterator[str]:
        """The keys of an object. The caller reads each one's value."""
        for _ in self._members("{", "}"):
            key = cells.text(self.value())
            self._expect(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if (mark := self.peek()) == ",":
                self.at += 1
            elif mark != closing:
                self._expect(",")
        self.at += 1

    def _expect(self, mark: str) -> None:
        if (found := self.peek()) != mark:
            cause = (
                gettext("“%(mark)s” was expected, not “%(found)s”") % {"mark": mark, "found": found}
                if found
                else gettext("the file ends too early")
            )
            raise InputError(
                gettext("%(where)s: this is not valid JSON (%(cause)s).") % {"where": self.where(), "cause": cause}
            )
        self.at += 1

    def _value(self) -> Any:
        self.peek()
        while True:
            try:
                found, end = self.decoder.decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if cut_short and self._read_more():
                    continue
                self.at = error.pos
                raise InputError(sentence(self.where(), json_problem(error))) from None
            except (ValueError, RecursionError) as error:
                raise InputError(sentence(self.where(), json_problem(error))) from None
            if end < len(self.text) - 2 or not self._read_more():  # a number may go on in the next chunk
                break
        where, source, self.at = self.where(), self.text[self.at : end], end
        try:
            return self.decoder.checked(found, source, where)
        except cells.CellError as error:
            return error

    def _read_more(self) -> bool:
        where, waiting = self.where(), len(self.text) - self.at
        if waiting > limits.ROW_CHARACTERS:
            raise InputError(sentence(where, limits.row_too_long()))
        more = self.stream.read(max(CHUNK, min(waiting, limits.ROW_CHARACTERS + 1 - waiting)))
        if more:
            self.dropped += self.at
            self.text, self.at, self.counted = self.text[self.at :] + more, 0, 0
        return bool(more)
