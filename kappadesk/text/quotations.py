"""Finds a quotation in a text, whatever has become of its case, spacing, punctuation and Markdown."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import product

_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_NO_LETTERS = re.compile(r"[\W_]+")
_SHORTEST_PIECE = 6  # letters. Fewer are at the edge of a passage by chance
_SHORTEST_CHUNK = 100  # characters
_LINES_ABOVE = 4
_JSON_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*)"?')  # the last may be cut off


def letters(text: str) -> str:
    """Only the letters and digits that a reader would see, in lower case and without accents."""
    return _NO_LETTERS.sub("", unicodedata.normalize("NFKD", _LINK_TARGET.sub("", text)).casefold())


def find_quotation(quotation: str, text: str) -> str:
    """The stretch of the text that is quoted, as the text spells it. Empty if there is none."""
    seen = _LINK_TARGET.sub(lambda target: " " * len(target[0]), text)
    places = [place for place, character in enumerate(seen) for _letter in letters(character)]
    wanted = letters(quotation)
    start = letters(seen).find(wanted) if wanted else -1
    return text[places[start] : places[start + len(wanted) - 1] + 1] if start >= 0 else ""


def rank_of(quotation: str, contexts: Iterable[str]) -> int | None:
    """How many of the contexts it takes to have the quotation, or half of it where their edges cut it."""
    wanted, covered = letters(quotation), set[int]()
    for rank, context in enumerate(contexts if wanted else (), 1):
        for text in (context, *_json_texts(context)):
            covered.update(_held(wanted, text))
        if 2 * len(covered) >= len(wanted):
            return rank
    return None


def _json_texts(context: str) -> Iterator[str]:
    """The chunks in a tool's result. A short string is a title or an id, unless it has an escape."""
    for string in _JSON_STRING.findall(context) if '{"' in context or '["' in context else ():
        if len(string) >= _SHORTEST_CHUNK or "\\" in string:
            with suppress(ValueError):
                yield json.loads(f'"{string}"')


def _held(wanted: str, text: str) -> Iterator[int]:
    """The places of the wanted letters that the text has: all, or those on its side of an edge."""
    whole = letters(text)
    if wanted in whole:
        yield from range(len(wanted))
        return
    for chunk in _chunks(text):
        if (start := wanted.find(chunk)) >= 0:
            yield from range(start, start + len(chunk))
        # Where the quotation goes on into a line that was left off, the text differs from it, and was not cut.
        if (size := _overlap(chunk, wanted)) and wanted[: size + _SHORTEST_PIECE] not in whole:
            yield from range(size)
        if (size := _overlap(wanted, chunk)) and wanted[-size - _SHORTEST_PIECE :] not in whole:
            yield from range(len(wanted) - size, len(wanted))


def _chunks(text: str) -> Iterator[str]:
    """Its letters, also without the few lines that a service may have put around them, such as a title or a source."""
    lines = list(filter(None, map(letters, text.splitlines())))
    for above, below in product(range(_LINES_ABOVE + 1), (0, 1)):
        chunk = "".join(lines[above : len(lines) - below])
        if len(chunk) >= _SHORTEST_PIECE and 2 * len(chunk) > sum(map(len, lines)):
            yield chunk


def _overlap(first: str, second: str) -> int:
    """The length of the longest end of the first that the second starts with."""
    start = max(len(first) - len(second), 0)
    while (start := first.find(second[:_SHORTEST_PIECE], start)) >= 0:
        if second.startswith(first[start:]):
            return len(first) - start
        start += 1
    return 0
