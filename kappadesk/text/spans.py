"""Places in an answer's text, counted in code points, with the end left out as in a slice."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import TypedDict

from kappadesk.text.reasoning import final_stretches

_IGNORED = "*_`"  # a model quotes what it read, without the emphasis
_PLAIN = str.maketrans("‘’“”–—", "''\"\"--")
_INSIDE_A_WORD = re.compile("[A-Za-z0-9]{2}")


class Span(TypedDict):
    start: int
    end: int
    value: str  # its kind


def markable(text: str) -> list[int]:
    """The places that are compared: those of the final answer, other than white space."""
    return [at for start, end in final_stretches(text) for at in range(start, end) if not text[at].isspace()]


def covered(spans: Iterable[Span]) -> set[int]:
    return {at for span in spans for at in range(span["start"], span["end"])}


def carried_over(spans: Sequence[Span], source: str, target: str) -> list[Span]:
    """The same words in another spelling of one answer, which may be trimmed, or compose its accents otherwise."""
    if source == target or not spans:
        return list(spans)
    theirs, ours = _decomposed_places(source), _decomposed_places(target)
    moved = (
        (max(bisect_right(ours, theirs[span["start"]]) - 1, 0), bisect_left(ours, theirs[span["end"]]), span["value"])
        for span in spans
    )
    # A mark on nothing but trimmed white space keeps one character, so that the answer stays marked.
    return [
        Span(start=min(start, len(target) - 1), end=min(max(end, start + 1), len(target)), value=value)
        for start, end, value in moved
        if target
    ]


def _decomposed_places(text: str) -> list[int]:
    """Each boundary between characters, as its place in the trimmed and decomposed text."""
    lengths = (len(unicodedata.normalize("NFD", character)) for character in text)
    return list(accumulate(lengths, initial=len(text.lstrip()) - len(text)))


def in_whole_text(spans: Iterable[Span], text: str) -> list[Span]:
    """From places in the final answer to places in the text with its reasoning."""
    places = [at for start, end in final_stretches(text) for at in range(start, end)]
    return [Span(start=places[span["start"]], end=places[span["end"] - 1] + 1, value=span["value"]) for span in spans]


def locate(text: str, quotation: str, before: str = "", taken: Iterable[Span] = ()) -> tuple[int, int] | None:
    """Where the quotation is, whatever its case, spacing, emphasis and style of quotation marks. None: nowhere.

    Of several places it prefers one that follows the words `before`, one that is not `taken`, whole words, the exact
    spelling, and then the first.
    """
    folded, places = _folded(text)
    lead, used = _folded(html.unescape(before))[0], covered(taken)
    found = []
    for wanted in filter(None, {_folded(each)[0] for each in (quotation, html.unescape(quotation))}):
        for match in re.finditer(f"(?={re.escape(wanted)})", folded):
            start, end = places[match.start()], places[match.start() + len(wanted) - 1] + 1
            cuts = any(_INSIDE_A_WORD.match(text, edge - 1) for edge in (start, end) if edge)
            follows, exact = folded.endswith(lead, 0, match.start()), text[start:end] == quotation.strip()
            found.append((not follows, start in used, cuts, not exact, start, end))
    return min(found)[-2:] if found else None


def _folded(text: str) -> tuple[str, list[int]]:
    """The text as it is matched, and where each of its characters came from."""
    pieces = [
        (part, at)
        for at, character in enumerate(text)
        for part in unicodedata.normalize("NFKD", character.translate(_PLAIN)).casefold()
        if not (part.isspace() or part in _IGNORED)
    ]
    return "".join(part for part, _at in pieces), [at for _part, at in pieces]
