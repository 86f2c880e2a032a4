"""Finds a quotation in a text, whatever has become of its case, spacing, punctuation and Markdown."""

import re
import unicodedata
from collections.abc import Iterable

_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_NO_LETTERS = re.compile(r"[\W_]+")
_SHORTEST_PIECE = 6  # letters. Fewer are at the edge of a passage by chance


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


def rank_of(quotation: str, passages: Iterable[str]) -> int | None:
    """How many of the passages it takes to have the quotation, or half of it where their edges cut it."""
    wanted, covered = letters(quotation), set[int]()
    for rank, passage in enumerate(map(letters, passages) if wanted else (), 1):
        if wanted in passage:
            return rank
        if len(passage) >= _SHORTEST_PIECE and (start := wanted.find(passage)) >= 0:
            covered.update(range(start, start + len(passage)))
        for size in range(_SHORTEST_PIECE, len(wanted)):
            if passage.endswith(wanted[:size]):
                covered.update(range(size))
            if passage.startswith(wanted[-size:]):
                covered.update(range(len(wanted) - size, len(wanted)))
        if 2 * len(covered) >= len(wanted):
            return rank
    return None
