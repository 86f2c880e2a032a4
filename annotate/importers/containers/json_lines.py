import json
import re
from typing import Any

from annotate.importers import cells, limits
from annotate.importers.containers.base import Container, Entries, Entry, bounded_lines, without_mark
from annotate.importers.containers.encoding import Encoding, open_text
from annotate.importers.containers.file import File
from annotate.importers.notices import Warn, lines_of
from annotate.importers.records import InvalidRow
from kappadesk.text.language import gettext as _

UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class JsonLines(Container):
    kind = "JSON Lines"

    def __init__(self, file: File, encoding: Encoding) -> None:
        super().__init__(file)
        self.encoding: Encoding = encoding

    def entries(self, warn: Warn) -> Entries:
        name, decoder = self.file.name, Decoder(warn)
        place = lines_of(name)
        with open_text(self.file, self.encoding.name) as stream:
            for number, line in enumerate(bounded_lines(stream, name), 1):
                if not (line := without_mark(line).strip()) or line == "\x1a":
                    continue
                where = place(number)
                try:
                    value, end = decoder.decode(line)
                    if end < len(line) and line[end:] != ",":
                        raise json.JSONDecodeError("There is more after the first value", line, end)
                    if type(value) is not dict:
                        raise cells.CellError(_("%(value)s is not a JSON object") % {"value": cells.shown(value)})
                    entry: Entry | InvalidRow = Entry(where, decoder.checked(value, line, where))
                except (ValueError, RecursionError) as error:
                    entry = InvalidRow(where, json_problem(error))
                yield entry


class Decoder:
    """Reads the values of one file, and tells of whatever is lost on the way."""

    def __init__(self, warn: Warn) -> None:
        self._warn, self._decode = warn, cells.decoder(self._object).raw_decode
        self._repeated: list[str] = []

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found = dict(pairs)
        if len(found) < len(pairs):
            self._repeated += [key for key, value in pairs if value != found[key]]
        return found

    def decode(self, text: str, start: int = 0) -> tuple[Any, int]:
        self._repeated.clear()
        return self._decode(text, start)

    def checked(self, value: Any, source: str, where: str) -> Any:
        """The last value, storable. It is walked through only where its source text shows that it may need it."""
        for key in self._repeated:
            self._warn(where, repeated_key(key))
        suspect = "\0" in source or ("\\" in source and UNSTORABLE_ESCAPE.search(source))
        if not suspect and source.count("[") + source.count("{") <= limits.NESTING:
            return value
        storable = cells.storable(value)
        if suspect and storable != value:
            self._warn(where, _(cells.REPLACED))
        return storable


def repeated_key(key: str) -> str:
    return _("the key %(value)s is repeated, and only its last value was read") % {
        "value": cells.shown(cells.storable(key))
    }


def json_problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return limits.too_deep()
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20].strip()
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        cause = cause[0].lower() + cause[1:]
        return _("this is not valid JSON (%(cause)s, near %(value)s)") % {
            "cause": cause,
            "value": cells.shown(cells.storable(near)),
        }
    return str(error) if isinstance(error, cells.CellError) else _("a number has too many digits")
