import json
import re
from typing import Any

from annotate.importers import cells, limits
from annotate.importers.containers.base import Container, Entries, Entry, bounded_lines, without_mark
from annotate.importers.containers.encoding import Encoding, open_text
from annotate.importers.containers.file import File
from annotate.importers.notices import Warn
from annotate.importers.records import InvalidRow

UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")


class JsonLines(Container):
    kind = "JSON Lines"

    def __init__(self, file: File, encoding: Encoding) -> None:
        super().__init__(file)
        self.encoding: Encoding = encoding

    def entries(self, warn: Warn) -> Entries:
        name, decode = self.file.name, cells.DECODER.raw_decode
        with open_text(self.file, self.encoding.name) as stream:
            for number, line in enumerate(bounded_lines(stream, name), 1):
                if not (line := without_mark(line).strip()) or line == "\x1a":
                    continue
                where = f"{name}, line {number}"
                try:
                    value, end = decode(line)
                    if end < len(line) and line[end:] != ",":
                        raise json.JSONDecodeError("There is more after the first value", line, end)
                    if type(value) is not dict:
                        raise cells.CellError(f"{cells.shown(value)} is not a JSON object")
                    entry: Entry | InvalidRow = Entry(where, made_storable(value, line, where, warn))
                except (ValueError, RecursionError) as error:
                    entry = InvalidRow(where, json_problem(error))
                yield entry


def made_storable(value: Any, source: str, where: str, warn: Warn) -> Any:
    """Walks through the value only where its source text shows that it may need it."""
    suspect = "\0" in source or ("\\" in source and UNSTORABLE_ESCAPE.search(source))
    if not suspect and source.count("[") + source.count("{") <= limits.NESTING:
        return value
    storable = cells.storable(value)
    if suspect and storable != value:
        warn(where, cells.REPLACED)
    return storable


def json_problem(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return limits.too_deep()
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20].strip()
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"this is not valid JSON ({cause[0].lower()}{cause[1:]}, near {cells.shown(cells.storable(near))})"
    return str(error) if isinstance(error, cells.CellError) else "a number has too many digits"
