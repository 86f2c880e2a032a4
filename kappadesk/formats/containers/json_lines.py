import json
import re
from typing import Any

from kappadesk.formats import cells, limits
from kappadesk.formats.containers.base import Container, Entries, Entry, bounded_lines, storable_entry, without_bom
from kappadesk.formats.containers.encoding import open_text
from kappadesk.formats.notices import Warn, lines_of
from kappadesk.formats.records import InvalidRow
from kappadesk.text.language import gettext as _

UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class JsonLines(Container):
    kind = "JSON Lines"

    def entries(self, warn: Warn) -> Entries:
        name, decoder = self.file.name, Decoder(warn)
        place = lines_of(name)
        with open_text(self.file, self.encoding.name) as stream:
            for number, line in enumerate(bounded_lines(stream, name), 1):
                if not (line := without_bom(line).strip()) or line == "\x1a":
                    continue
                where = place(number)
                try:
                    value, end = decoder.decode(line, 0, where)
                    if end < len(line) and line[end:] != ",":
                        raise json.JSONDecodeError("There is more after the first value", line, end)
                except (ValueError, RecursionError) as error:
                    yield InvalidRow(where, json_problem(error))
                    continue
                entry = Entry(where, value)
                yield entry if type(value) is dict and is_storable(line) else storable_entry(entry, warn)


def is_storable(line: str) -> bool:
    """A quick check of the source text, which saves most rows a walk through their values."""
    suspect = "\0" in line or ("\\" in line and UNSTORABLE_ESCAPE.search(line))
    return not suspect and line.count("[") + line.count("{") <= limits.NESTING


class Decoder:
    """Python's JSON decoder, with a warning where a repeated key hides a value."""

    def __init__(self, warn: Warn) -> None:
        self._warn, self._decode, self._where = warn, cells.decoder(self._object).raw_decode, ""

    def decode(self, text: str, start: int, where: str) -> tuple[Any, int]:
        self._where = where
        return self._decode(text, start)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            message = _("the key %(value)s is repeated, and only its last value was read")
            for key in (key for key, value in pairs if value != found[key]):
                self._warn(self._where, message % {"value": cells.shown(cells.storable(key))})
        return found


def json_problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return limits.too_deep()
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20].strip()
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        cause = cause[0].lower() + cause[1:] if error.pos < len(error.doc) else _("the text ends too early")
        return _("this is not valid JSON (%(cause)s, near %(value)s)") % {
            "cause": cause,
            "value": cells.shown(cells.storable(near)),
        }
    return _("a number has too many digits")
